// Lowers the case of ASCII letters, whatever the locale.
#pragma once

#include <string>

namespace graft::detail {

inline std::string lower_case(std::string text) {
  for (char& c : text) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return text;
}

} // namespace graft::detail
