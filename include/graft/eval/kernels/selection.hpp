// Ops that pick each element from one of their arguments.
#pragma once

#include <cmath>
#include <graft/aten/activations.hpp>
#include <graft/aten/selection.hpp>
#include <graft/eval/kernels/pointwise.hpp>

namespace graft::detail::kernels {

// NaN wins, and of two zeros the first.
inline constexpr auto pick_larger = [](auto a, auto b) { return a < b || std::isnan(b) ? b : a; };
inline constexpr auto pick_smaller = [](auto a, auto b) { return b < a || std::isnan(b) ? b : a; };

/// Either bound may be absent.
inline void clamp_elements(KernelCall& call) {
  const Tensor x = call.tensor(0);
  const Tensor low = call.tensor(1);
  const Tensor high = call.tensor(2);
  const auto between = [](auto y, auto a, auto b) { return pick_smaller(pick_larger(y, a), b); };
  if (low && high) map_promoted(on_reals, call, between, x, low, high);
  else if (low) map_promoted(on_reals, call, pick_larger, x, low);
  else map_promoted(on_reals, call, pick_smaller, x, high);
}

inline void choose_elements(const Tensor& out, const Tensor& condition, const Tensor& chosen, const Tensor& otherwise) {
  const auto choose = []<class T>(T holds, T a, T b) { return holds != T{} ? a : b; };
  map_in(on_numbers, out.dtype(), out, choose, condition, chosen, otherwise);
}

inline void add_selection(Backend& backend) {
  backend.add(aten::maximum, binary_kernel(on_reals, pick_larger));
  backend.add(aten::minimum, binary_kernel(on_reals, pick_smaller));
  backend.add(ops(aten::clamp, aten::clamp_tensor, aten::hardtanh), clamp_elements);
  backend.add(aten::where, [](KernelCall& call) {
    choose_elements(call.result(), call.tensor("condition"), call.tensor("self"), call.tensor("other"));
  });
  backend.add(ops(aten::masked_fill, aten::masked_fill_tensor), [](KernelCall& call) {
    const Tensor value = promoted_to(call.result_type().dtype, call.tensor("value"));
    choose_elements(call.result(), call.tensor("mask"), value, call.tensor("self"));
  });
  backend.add(aten::fill, [](KernelCall& call) {
    copy_into(call.result(), dense(call.tensor("value"), call.result_type().dtype));
  });
}

} // namespace graft::detail::kernels
