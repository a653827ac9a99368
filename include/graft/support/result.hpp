// Errors as values.
#pragma once

#include <concepts>
#include <cstdio>
#include <cstdlib>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

namespace graft {

/// Why something could not be done, in words for the user.
struct Error {
  std::string message;
};

/// A `T`, or the error that prevented it.
template <class T>
class [[nodiscard]] Result {
public:
  Result()
    requires std::default_initializable<T>
      : value_(T{}) {}
  Result(T value) : value_(std::move(value)) {}
  Result(Error error) : error_(std::move(error)) {}

  explicit operator bool() const { return value_.has_value(); }

  /// The error; its message is empty on success.
  const Error& error() const { return error_; }

  /// The value. Reading it from a failed result prints the error and aborts.
  T& operator*() & { return checked(*this); }
  const T& operator*() const& { return checked(*this); }
  T operator*() && { return std::move(checked(*this)); }
  T* operator->() { return &checked(*this); }
  const T* operator->() const { return &checked(*this); }

private:
  static auto& checked(auto& self) {
    if (!self.value_) {
      std::fprintf(stderr, "graft: unchecked error: %s\n", self.error_.message.c_str());
      std::abort();
    }
    return *self.value_;
  }

  std::optional<T> value_;
  Error error_;
};

/// The value of work that returns nothing.
struct Done {};
/// Success (`return {};`) or an error.
using Status = Result<Done>;

namespace detail {

inline void append(std::string& text, std::string_view part) { text += part; }
inline void append(std::string& text, char part) { text += part; }
inline void append(std::string& text, std::integral auto part) { text += std::to_string(part); }

/// Joins strings and integers.
std::string concat(const auto&... parts) {
  std::string text;
  (append(text, parts), ...);
  return text;
}

/// Joins the text that `show` gives for each item.
std::string join(const auto& items, std::string_view separator, auto show) {
  std::string text;
  bool first = true;
  for (const auto& item : items) {
    if (!std::exchange(first, false)) text += separator;
    append(text, show(item));
  }
  return text;
}

Error failure(const auto&... parts) { return {concat(parts...)}; }

} // namespace detail
} // namespace graft
