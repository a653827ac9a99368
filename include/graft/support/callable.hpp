// Functions without their types.
#pragma once

#include <graft/support/owners.hpp>

namespace graft::detail {

/// Borrows a function, so that what calls it need not be a template.
template <class Signature>
class FunctionRef;

template <class R, class... Args>
class FunctionRef<R(Args...)> {
public:
  template <class Function, class = decltype(std::declval<const Function&>()(std::declval<Args>()...))>
  FunctionRef(const Function& function) : function_(&function), call_(call<Function>) {}
  R operator()(Args... args) const { return call_(function_, args...); }

private:
  template <class Function>
  static R call(const void* function, Args... args) {
    return static_cast<R>((*static_cast<const Function*>(function))(args...));
  }

  const void* function_;
  R (*call_)(const void*, Args...);
};

/// Owns a function as `std::function` does, without the compile time of <functional>.
template <class Signature>
class Callable;

template <class R, class... Args>
class Callable<R(Args...)> {
public:
  Callable() = default;
  template <class Function>
    requires(!std::is_same_v<Function, Callable>) &&
                requires(Function function, Args... args) { static_cast<R>(function(args...)); }
  Callable(Function function) : function_(Box::of(static_cast<Function&&>(function))), call_(call<Function>) {}

  explicit operator bool() const { return function_.get() != nullptr; }
  R operator()(Args... args) const { return call_(function_.get(), args...); }

private:
  template <class Function>
  static R call(void* function, Args... args) {
    return static_cast<R>((*static_cast<Function*>(function))(args...));
  }

  Box function_;
  R (*call_)(void*, Args...) = nullptr;
};

} // namespace graft::detail
