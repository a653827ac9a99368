// A test for null that also works at compile time under g++'s UBSan.
#pragma once

#include <type_traits>

namespace graft::detail {

/// With `-fsanitize=null`, g++ cannot compare the address of an inline variable or function with null in a constant
/// expression. A null pointer it can.
template <class T>
constexpr bool is_null(T* pointer) {
  if (!__builtin_is_constant_evaluated()) return pointer == nullptr;
  return __builtin_constant_p(pointer == nullptr) != 0 && pointer == nullptr;
}

} // namespace graft::detail
