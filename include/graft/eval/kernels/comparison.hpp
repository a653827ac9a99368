// Pointwise comparisons.
#pragma once

#include <functional>
#include <graft/aten/comparison.hpp>
#include <graft/eval/kernels/pointwise.hpp>

namespace graft::detail::kernels {

inline void add_comparison(Backend& backend) {
  backend.add(ops(aten::eq, aten::eq_scalar), comparing_kernel(on_numbers, std::equal_to{}));
  backend.add(ops(aten::ne, aten::ne_scalar), comparing_kernel(on_numbers, std::not_equal_to{}));
  backend.add(ops(aten::lt, aten::lt_scalar), comparing_kernel(on_reals, std::less{}));
  backend.add(ops(aten::le, aten::le_scalar), comparing_kernel(on_reals, std::less_equal{}));
  backend.add(ops(aten::gt, aten::gt_scalar), comparing_kernel(on_reals, std::greater{}));
  backend.add(ops(aten::ge, aten::ge_scalar), comparing_kernel(on_reals, std::greater_equal{}));
}

} // namespace graft::detail::kernels
