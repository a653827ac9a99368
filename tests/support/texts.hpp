// Makes and searches texts for the tests.
#pragma once

#include <cstddef>
#include <doctest/doctest.h>
#include <ostream>
#include <string>
#include <string_view>

namespace graft::test {

inline bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

/// A failure shows both texts; the part identifies the check.
inline void check_contains(std::string_view text, std::string_view part) {
  CHECK_MESSAGE(contains(text, part), '`', part, "` is not in: ", text);
}

/// Replaces the first occurrence, which must exist.
inline std::string replaced(std::string text, std::string_view from, std::string_view to) {
  const std::size_t position = text.find(from);
  REQUIRE_MESSAGE(position != std::string::npos, std::string(from));
  return text.replace(position, from.size(), to);
}

inline std::string repeated(std::string_view part, std::size_t count) {
  std::string text;
  for (std::size_t i = 0; i < count; ++i) text += part;
  return text;
}

} // namespace graft::test
