// Signs, rounding and the classes of numbers.
#pragma once

#include <cmath>
#include <complex>
#include <graft/aten/unary.hpp>
#include <graft/eval/kernels/pointwise.hpp>

namespace graft::detail::kernels {

template <class T>
auto magnitude_of(T x) {
  if constexpr (std::integral<T>) return x < 0 ? -wrapping(x) : wrapping(x);
  else return std::abs(x);
}

/// Integers are whole already.
template <class Function>
PlainKernel rounding_kernel(Function) {
  return [](KernelCall& call) {
    if (category(call[0].dtype()) < Category::floating) copy_into(call.result(), call.tensor(0));
    else map_promoted(on_floats, call, Function{}, call.tensor(0));
  };
}

inline void add_unary(Backend& backend) {
  backend.add(aten::abs, [](KernelCall& call) {
    map_in(
        on_numbers, call[0].dtype(), call.result(), [](auto x) { return magnitude_of(x); },
        within_long(call.tensor(0)));
  });
  backend.add(aten::neg, unary_kernel(on_numbers, [](auto x) { return -wrapping(x); }));
  backend.add(aten::sign, unary_kernel(on_reals, [](auto x) { return int{x > 0} - int{x < 0}; }));
  backend.add(aten::ceil, rounding_kernel([](auto x) { return std::ceil(x); }));
  backend.add(aten::floor, rounding_kernel([](auto x) { return std::floor(x); }));
  backend.add(aten::trunc, rounding_kernel([](auto x) { return std::trunc(x); }));
  backend.add(aten::round, rounding_kernel([](auto x) { return std::nearbyint(x); }));
  backend.add(aten::isnan, measuring_kernel(on_numbers, [](auto x) {
                return std::isnan(std::real(x)) || std::isnan(std::imag(x));
              }));
  backend.add(aten::isinf, measuring_kernel(on_numbers, [](auto x) {
                return std::isinf(std::real(x)) || std::isinf(std::imag(x));
              }));
  backend.add(aten::signbit, measuring_kernel(on_reals, [](auto x) { return std::signbit(x); }));
}

} // namespace graft::detail::kernels
