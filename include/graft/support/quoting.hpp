// Text from a model within other text.
#pragma once

#include <graft/support/result.hpp>
#include <string>
#include <string_view>

namespace graft::detail {

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; }

/// The number of ASCII letters, digits and `further` characters at the start of the text.
constexpr std::size_t word_length(std::string_view text, std::string_view further = {}) {
  std::size_t length = 0;
  for (const char c : text) {
    if (!is_letter(c) && !is_digit(c) && further.find(c) == std::string_view::npos) break;
    ++length;
  }
  return length;
}

/// Whether the text is an ASCII name in Python's syntax, which may also have `further` characters after its first.
constexpr bool is_identifier(std::string_view text, std::string_view further = {}) {
  return !text.empty() && is_letter(text[0]) && word_length(text, further) == text.size();
}

/// With control characters, quotes and backslashes escaped.
inline std::string escaped(std::string_view text) {
  std::string out;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (c == '"' || c == '\\') out += '\\';
    if (byte >= 0x20 && byte != 0x7f) out += c;
    else out += concat("\\x", "0123456789abcdef"[byte / 16], "0123456789abcdef"[byte % 16]);
  }
  return out;
}

inline std::string in_quotes(std::string_view text) { return concat('"', escaped(text), '"'); }

/// In quotes unless it is an identifier.
inline std::string name_text(std::string_view name, std::string_view further = {}) {
  return is_identifier(name, further) ? std::string(name) : in_quotes(name);
}

} // namespace graft::detail
