// The words, numbers and strings of a graph's text, and errors that point into it.
#pragma once

#include <algorithm>
#include <charconv>
#include <graft/support/quoting.hpp>
#include <graft/support/real_number.hpp>
#include <graft/support/result.hpp>

namespace graft::detail::text {

inline constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";

constexpr bool starts_character(char byte) { return (static_cast<unsigned char>(byte) & 0xc0) != 0x80; }

/// `3:14: complaint`, then the line, or its part around the place, and a caret under that.
inline Error error_at(std::string_view text, std::size_t place, std::string_view complaint) {
  constexpr std::size_t reach = 60;
  std::size_t line = 1;
  std::size_t start = text.starts_with(byte_order_mark) ? std::min(place, byte_order_mark.size()) : 0;
  for (std::size_t i = 0; i < place; ++i) {
    if (text[i] != '\n' && (text[i] != '\r' || text.substr(i + 1).starts_with('\n'))) continue;
    ++line;
    start = i + 1;
  }
  const auto width = [&](std::size_t from) {
    return static_cast<std::size_t>(lean::count_if(text.substr(from, place - from), starts_character));
  };
  const std::size_t line_end = std::min(text.find_first_of("\r\n", place), text.size());
  std::size_t from = place - std::min(place - start, reach);
  std::size_t end = std::min(line_end, place + reach);
  while (from < place && !starts_character(text[from])) ++from;
  while (end > place && end < line_end && !starts_character(text[end])) --end;
  const std::string shown = with_controls_as(text.substr(from, end - from), [](char32_t) { return ' '; });
  const std::string_view margin = from > start ? "  ..." : "  ";
  return failure(line, ':', width(start) + 1, ": ", complaint, '\n', margin, shown, end < line_end ? "..." : "", '\n',
                 std::string(margin.size() + width(from), ' '), '^');
}

/// Every step passes over the spaces and comments after what it takes. After the first failure the text has ended, so
/// every loop does too.
class Scanner {
public:
  /// For lists, sizes and subgraphs together.
  static constexpr std::size_t deepest = 128;

  explicit Scanner(std::string_view text) : text_(text) { take(0); }

  const std::optional<Error>& error() const { return error_; }
  std::size_t place() const { return at_; }
  std::string_view rest() const { return text_.substr(at_); }
  bool at_end() const { return at_ == text_.size(); }
  void go_back(std::size_t place) { at_ = error_ ? at_ : place; }

  void fail_at(std::size_t place, const auto&... complaint) {
    if (!error_) error_ = error_at(text_, place, concat(complaint...));
    at_ = text_.size();
  }
  /// At the end of the text it points behind the last token.
  void expected(std::string_view what) {
    if (at_end()) fail_at(token_end_, "the text ends where it needs ", what);
    else fail_at(at_, "expected ", what);
  }

  bool accept(std::string_view token) {
    const bool found = is_letter(token[0]) ? next_word() == token : rest().starts_with(token);
    if (found) take(token.size());
    return found;
  }
  void expect(std::string_view token) {
    if (!accept(token)) expected(concat('`', token, '`'));
  }

  /// The word that comes next, with any `further` characters in it; empty if there is none.
  std::string_view next_word(std::string_view further = ".") const {
    return rest().substr(0, word_length(rest(), further));
  }
  bool at_string() const { return rest().starts_with('"') || rest().starts_with('\''); }

  /// A word or a string.
  std::string name(std::string_view what, std::string_view further = {}) {
    if (at_string()) return string();
    if (next_word(further).empty()) expected(what);
    return std::string(take(next_word(further).size()));
  }

  std::string string() {
    if (!at_string()) return expected("a string"), "";
    const std::size_t start = at_;
    const char quote = text_[at_++];
    std::string value;
    while (!at_end() && text_[at_] != quote && text_[at_] != '\n' && text_[at_] != '\r') {
      const char c = text_[at_++];
      if (c == '\\') value += escape();
      else value += c;
    }
    if (rest().starts_with(quote)) take(1);
    else fail_at(start, "this string does not end on its line");
    return value;
  }

  /// The characters of the number that comes next; empty if there is none.
  std::string_view next_number() const {
    const std::string_view number = rest().substr(0, real_length(rest()));
    return word_length(rest().substr(number.size()), ".") == 0 ? number : std::string_view();
  }
  bool at_integer() const {
    const std::string_view number = next_number();
    return !number.empty() && number.find_first_not_of("-0123456789") == std::string_view::npos;
  }

  template <class Number>
  Number number() {
    constexpr bool whole = std::integral<Number>;
    const std::string_view digits = next_number();
    const std::optional<Number> value = parsed<Number>(digits);
    if (whole ? !at_integer() : digits.empty()) expected(whole ? "an integer" : "a number");
    else if (value) take(digits.size());
    else fail_at(at_, "this number is out of range");
    return error_ ? Number{} : *value;
  }

  /// Calls `item` for each of the items before `close`, which have commas between them and may have one at the end.
  void items(std::string_view close, auto&& item) {
    nested([&] {
      while (!error_ && !accept(close)) {
        item();
        if (!accept(",") && !rest().starts_with(close)) expected(concat("`,` or `", close, '`'));
      }
    });
  }

  void nested(auto&& read) {
    if (depth_ == deepest) return fail_at(at_, "this is nested deeper than the limit of ", deepest, " levels");
    ++depth_;
    read();
    --depth_;
  }

private:
  template <class Number>
  static std::optional<Number> parsed(std::string_view digits, [[maybe_unused]] int base = 10) {
    if constexpr (std::integral<Number>) {
      Number value{};
      const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value, base);
      return error == std::errc{} && end == digits.data() + digits.size() ? std::optional(value) : std::nullopt;
    } else {
      return parse_real(digits);
    }
  }

  std::string_view take(std::size_t length) {
    const std::string_view token = rest().substr(0, length);
    token_end_ = at_ += token.size();
    for (std::size_t blank = blank_length(); blank > 0; blank = blank_length()) at_ += blank;
    return token;
  }

  std::size_t blank_length() const {
    if (rest().starts_with('#')) return std::min(rest().find_first_of("\r\n"), rest().size());
    for (const std::string_view wide : {byte_order_mark, std::string_view("\xc2\xa0")}) {
      if (rest().starts_with(wide)) return wide.size();
    }
    return std::min(rest().find_first_not_of(" \t\r\n\f\v"), rest().size());
  }

  /// After a backslash.
  std::string escape() {
    constexpr std::string_view letters = "\\\"'nrt";
    if (const std::size_t index = at_end() ? letters.size() : letters.find(text_[at_]); index < letters.size()) {
      ++at_;
      return {"\\\"'\n\r\t"[index]};
    }
    const bool is_wide = rest().starts_with('u');
    const std::size_t length = is_wide ? 5 : 3;
    const bool is_complete = rest().size() >= length && (is_wide || rest().starts_with('x'));
    const std::optional<unsigned> code =
        is_complete ? parsed<unsigned>(rest().substr(1, length - 1), 16) : std::nullopt;
    if (!code || (is_wide ? *code >= 0xd800 && *code < 0xe000 : *code >= 0x80)) {
      fail_at(at_ - 1, R"(an escape is one of \\ \" \' \n \r \t, \x00 to \x7f, or \u and four digits of a character)");
      return {};
    }
    at_ += length;
    return utf8_of(*code);
  }

  /// The code is below 2^16.
  static std::string utf8_of(unsigned code) {
    const auto byte = [&](unsigned mark, int shift) { return static_cast<char>(mark | ((code >> shift) & 0x3f)); };
    if (code < 0x80) return {static_cast<char>(code)};
    if (code < 0x800) return {byte(0xc0, 6), byte(0x80, 0)};
    return {byte(0xe0, 12), byte(0x80, 6), byte(0x80, 0)};
  }

  std::string_view text_;
  std::size_t at_ = 0;
  std::size_t token_end_ = 0;
  std::size_t depth_ = 0;
  std::optional<Error> error_;
};

} // namespace graft::detail::text
