// Text made of parts.
#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <type_traits>

namespace graft::detail {

/// Borrowed text, a character or an integer.
class TextPart {
public:
  TextPart(std::string_view text) : text_(text.data()), number_(text.size()) {}
  TextPart(const char* text) : TextPart(std::string_view(text)) {}
  TextPart(const std::string& text) : text_(text.data()), number_(text.size()) {}
  template <std::integral T>
  TextPart(T number)
      : form_(std::is_same_v<T, char> ? character : (std::is_signed_v<T> ? signed_number : natural_number)),
        number_(static_cast<std::uint64_t>(number)) {} // NOLINT(bugprone-signed-char-misuse)

  [[gnu::noinline]] void append_to(std::string& text) const {
    if (form_ == borrowed) text.append(text_ != nullptr ? text_ : "", number_);
    else if (form_ == character) text.append(1, static_cast<char>(number_));
    else if (form_ == natural_number || number_ >> 63 == 0) text.append(std::to_string(number_));
    else TextPart(~number_ + 1).append_to(text.append("-"));
  }

private:
  enum : std::uint8_t { borrowed, character, signed_number, natural_number } form_ = borrowed;
  const char* text_ = nullptr;
  std::uint64_t number_;
};

[[gnu::noinline]] inline std::string text_of_parts(std::initializer_list<TextPart> parts) {
  std::string text;
  for (const TextPart& part : parts) part.append_to(text);
  return text;
}

/// Joins strings, characters and integers.
std::string concat(const auto&... parts) { return text_of_parts({parts...}); }

/// Joins the text that `show` gives for each item.
std::string join(const auto& items, std::string_view separator, auto show) {
  std::string text;
  std::string_view before;
  for (const auto& item : items) {
    TextPart(show(item)).append_to(text.append(before));
    before = separator;
  }
  return text;
}

} // namespace graft::detail
