// Takes text apart from its front.
#pragma once

#include <cstddef>
#include <string_view>

namespace graft::detail {

constexpr std::string_view trim(std::string_view text) {
  while (text.starts_with(' ')) text.remove_prefix(1);
  while (text.ends_with(' ')) text.remove_suffix(1);
  return text;
}

/// Removes and returns the text up to the first `stop` outside brackets and quotes, and removes the stop too.
[[gnu::noinline]] constexpr std::string_view take_until(std::string_view& text, char stop) {
  std::size_t end = 0;
  int depth = 0;
  for (bool quoted = false; end < text.size() && (text[end] != stop || depth > 0 || quoted); ++end) {
    const char c = text[end];
    if (c == '"' || c == '\'') quoted = !quoted;
    if (!quoted && (c == '(' || c == '[')) ++depth;
    if (!quoted && (c == ')' || c == ']')) --depth;
  }
  const std::string_view taken = text.substr(0, end);
  text.remove_prefix(end < text.size() ? end + 1 : end);
  return trim(taken);
}

constexpr bool consume(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

} // namespace graft::detail
