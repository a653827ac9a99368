// Python writes integers of any length into JSON, and simdjson reads those of 64 bits. Longer ones pass as strings.
#pragma once

#include <algorithm>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <graft/support/real_number.hpp>
#include <string>
#include <string_view>
#include <system_error>

namespace graft::detail {

inline bool is_long_integer(std::string_view token) {
  const std::size_t start = token.starts_with('-') ? 1 : 0;
  if (token.size() == start || token[start] == '0' || end_of_digits(token, start) != token.size()) return false;
  const auto overflows = [&](auto number) {
    return std::from_chars(token.data(), token.data() + token.size(), number).ec != std::errc{};
  };
  return overflows(std::int64_t{}) && overflows(std::uint64_t{});
}

/// The JSON with each long integer as a string of a NUL and its digits.
inline std::string with_long_integers_quoted(std::string_view json) {
  std::string quoted;
  while (!json.empty()) {
    std::size_t length = std::max<std::size_t>(std::min(json.find_first_not_of("0123456789+-.eE"), json.size()), 1);
    if (json[0] == '"') {
      while (length < json.size() && json[length] != '"') length += json[length] == '\\' ? 2U : 1U;
      ++length;
    }
    const std::string_view token = json.substr(0, length);
    if (is_long_integer(token)) quoted.append("\"\\u0000").append(token).append("\"");
    else quoted += token;
    json.remove_prefix(token.size());
  }
  return quoted;
}

/// The digits that a parsed string stands for; empty for any other string.
inline std::string_view long_integer_in(std::string_view text) {
  return text.starts_with('\0') && is_long_integer(text.substr(1)) ? text.substr(1) : std::string_view();
}

} // namespace graft::detail
