// Text from a model within other text.
#pragma once

#include <graft/support/concat.hpp>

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

/// A character that a terminal obeys, or that changes the order in which text is shown.
struct Control {
  char32_t code = 0;
  /// Its bytes in UTF-8; 0 if there is no such character.
  std::size_t length = 0;
};

/// The one at the start of the text, which is not empty: C0, DEL, C1, a separator of lines or a mark of direction.
constexpr Control leading_control(std::string_view text) {
  const auto byte = [&](std::size_t i) -> char32_t {
    return i < text.size() ? static_cast<unsigned char>(text[i]) : 0;
  };
  if (byte(0) < 0x20 || byte(0) == 0x7f) return {byte(0), 1};
  if (byte(0) == 0xc2 && byte(1) >= 0x80 && byte(1) <= 0x9f) return {byte(1), 2};
  if (byte(0) == 0xd8 && byte(1) == 0x9c) return {0x61c, 2};
  if (byte(0) != 0xe2 || (byte(1) & 0xc0) != 0x80 || (byte(2) & 0xc0) != 0x80) return {};
  const char32_t code = 0x2000 | (byte(1) & 0x3f) << 6 | (byte(2) & 0x3f);
  const bool steers =
      code == 0x200e || code == 0x200f || (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x206f);
  return steers ? Control{code, 3} : Control{};
}

/// The text with what `spell` gives for the code of each `Control` in its place.
std::string with_controls_as(std::string_view text, auto spell) {
  std::string out;
  out.reserve(text.size());
  while (!text.empty()) {
    const Control control = leading_control(text);
    if (control.length > 0) out += spell(control.code);
    else out += text[0];
    text.remove_prefix(control.length > 0 ? control.length : 1);
  }
  return out;
}

/// `prefix` and that many hexadecimal digits of the code.
[[gnu::cold]] inline std::string hex_escape(std::string_view prefix, char32_t code, int digits) {
  std::string out(prefix);
  while (digits-- > 0) out += "0123456789abcdef"[(code >> (4 * digits)) & 0xf];
  return out;
}

/// As the text of a graph spells a character in a string.
[[gnu::cold]] inline std::string character_escape(char32_t code) {
  return code < 0x80 ? hex_escape("\\x", code, 2) : hex_escape("\\u", code, 4);
}

/// With control characters, quotes and backslashes escaped.
[[gnu::cold]] inline std::string escaped(std::string_view text) {
  std::string out;
  for (const char c : text) {
    if (c == '"' || c == '\\') out += '\\';
    out += c;
  }
  return with_controls_as(out, character_escape);
}

[[gnu::cold]] inline std::string in_quotes(std::string_view text) { return concat('"', escaped(text), '"'); }

/// In quotes unless it is an identifier.
[[gnu::cold]] inline std::string name_text(std::string_view name, std::string_view further = {}) {
  return is_identifier(name, further) ? std::string(name) : in_quotes(name);
}

} // namespace graft::detail
