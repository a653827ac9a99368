// Errors as values.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <graft/support/concat.hpp>
#include <graft/support/owners.hpp>
#include <new>

namespace graft {

/// Why something could not be done, in words for the user.
struct Error {
  std::string message;
};

namespace detail {

[[noreturn, gnu::noinline, gnu::cold]] inline void stop_with(const Error& error) {
  std::fprintf(stderr, "graft: unchecked error: %s\n", error.message.c_str());
  std::abort();
}

/// The part of a `Result` that is the same for all values. Errors are rare, so their code is kept out of line.
class Fallible {
public:
  Fallible() = default;
  [[gnu::noinline, gnu::cold]] explicit Fallible(const Error& error) : error_(Box::of(error)), failed_(true) {}

  explicit operator bool() const { return !failed_; }
  /// The error; its message is empty on success.
  [[gnu::noinline]] const Error& error() const {
    static const Error no_error;
    return error_.get() != nullptr ? *static_cast<const Error*>(error_.get()) : no_error;
  }

protected:
  void require_value() const {
    if (failed_) stop_with(error());
  }

private:
  Box error_;
  bool failed_ = false;
};

} // namespace detail

/// A `T`, or the `error()` that prevented it. As a condition it is true if it has the value.
template <class T>
class [[nodiscard]] Result : public detail::Fallible {
public:
  Result()
    requires std::is_default_constructible_v<T>
      : value_() {}
  Result(T value) : value_(static_cast<T&&>(value)) {}
  Result(const Error& error) : Fallible(error) {}
  Result(const Result& other)
    requires std::is_copy_constructible_v<T>
      : Fallible(other) {
    if (other) ::new (static_cast<void*>(&value_)) T(other.value_);
  }
  Result(Result&& other) noexcept : Fallible(static_cast<Fallible&&>(other)) {
    if (*this) ::new (static_cast<void*>(&value_)) T(static_cast<T&&>(other.value_));
  }
  Result& operator=(Result other) noexcept {
    this->~Result();
    return *::new (this) Result(static_cast<Result&&>(other));
  }
  ~Result() {
    if (*this) value_.~T();
  }

  /// The value. Reading it from a failed result prints the error and aborts.
  T& operator*() & { return require_value(), value_; }
  const T& operator*() const& { return require_value(), value_; }
  T operator*() && { return require_value(), static_cast<T&&>(value_); }
  T* operator->() { return &**this; }
  const T* operator->() const { return &**this; }

private:
  union {
    T value_;
  };
};

/// The value of work that returns nothing.
struct Done {};

/// Success (`return {};`) or an error.
using Status = Result<Done>;

namespace detail {

[[gnu::cold]] Error failure(const auto&... parts) { return {text_of_parts({parts...})}; }

} // namespace detail
} // namespace graft
