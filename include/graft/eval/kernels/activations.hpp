// The activations that are Core ATen or common enough to deserve a single pass.
#pragma once

#include <algorithm>
#include <cmath>
#include <graft/aten/activations.hpp>
#include <graft/eval/kernels/lane_math.hpp>
#include <graft/eval/kernels/pointwise.hpp>
#include <numbers>

namespace graft::detail::kernels {

inline void gelu_elements(KernelCall& call) {
  const auto exact = []<class T>(const T& x) -> T {
    return 0.5 * x * (1.0 + erf_of(T(x * (std::numbers::sqrt2 / 2))));
  };
  const auto by_tanh = []<class T>(const T& x) -> T {
    constexpr double slope = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
    return 0.5 * x * (1.0 + tanh_of(T(slope * (x + 0.044715 * x * x * x))));
  };
  if (call["approximate"].as_string() == "tanh") map_promoted(on_floats, call, on_lanes(by_tanh), call.tensor(0));
  else map_promoted(on_floats, call, on_lanes(exact), call.tensor(0));
}

inline void leaky_relu_elements(KernelCall& call) {
  const auto leak = [](auto x, auto slope) { return blended(x > 0, x, x * slope); };
  map_in(on_floats, call[0].dtype(), call.result(), leak, call.tensor(0), call.tensor("negative_slope"));
}

inline void elu_elements(KernelCall& call) {
  const auto elu = [](auto x, auto alpha, auto scale, auto input_scale) {
    return x > 0 ? x * scale : std::expm1(x * input_scale) * (alpha * scale);
  };
  map_in(on_floats, call[0].dtype(), call.result(), elu, call.tensor(0), call.tensor("alpha"), call.tensor("scale"),
         call.tensor("input_scale"));
}

inline void add_activations(Backend& backend) {
  backend.add(aten::relu, unary_kernel(on_reals, []<class T>(T x) { return x < 0 ? T{0} : x; }));
  backend.add(aten::sigmoid, unary_kernel(on_inexact, on_lanes([](const auto& x) { return sigmoid_of(x); })));
  backend.add(aten::silu,
              unary_kernel(on_inexact, on_lanes([]<class T>(const T& x) -> T { return x / (1.0 + exp_of(T(-x))); })));
  backend.add(aten::hardswish,
              unary_kernel(on_floats, []<class T>(T x) { return x * std::clamp(x + 3, T{0}, T{6}) / 6; }));
  backend.add(aten::gelu, gelu_elements);
  backend.add(aten::leaky_relu, leaky_relu_elements);
  backend.add(aten::elu, elu_elements);
}

} // namespace graft::detail::kernels
