// The softmax and its logarithm.
#pragma once

#include <cmath>
#include <graft/aten/attention.hpp>
#include <graft/eval/backend.hpp>
#include <graft/eval/kernels/eigen.hpp>
#include <graft/eval/kernels/packed_rows.hpp>
#include <limits>

namespace graft::detail::kernels {

template <std::floating_point T>
void softmax_of_row(Span<const T> row, T* results, bool logarithm) {
  const auto x = row_array(row);
  auto out = row_array(results, x.size());
  const T peak = x.template maxCoeff<Eigen::PropagateNaN>();
  if (!std::isfinite(peak)) {
    out.setConstant(std::numeric_limits<T>::quiet_NaN());
    return;
  }
  // Eigen's `exp` ends in slow subnormal numbers, not in the zero that a masked element must get.
  constexpr T lowest = std::same_as<T, float> ? -80 : -700;
  out = ((x - peak).max(lowest).exp() - 2 * std::exp(lowest)).max(T{0});
  // The few shares near that bound, which are tiny but not 0, are computed one by one.
  constexpr T reach = std::same_as<T, float> ? 24 : 46;
  if (!logarithm && (x - peak - lowest).abs().minCoeff() < reach) {
    for (Eigen::Index i = 0; i < x.size(); ++i) {
      if (std::abs(x[i] - peak - lowest) < reach) out[i] = std::exp(x[i] - peak);
    }
  }
  const double total = accurate_sum(out);
  if (logarithm) out = (x - peak) - static_cast<T>(std::log(total));
  else out *= static_cast<T>(1 / total);
}

inline void softmax_along(KernelCall& call) {
  const bool logarithm = call.op().is(aten::log_softmax_kernel);
  const Ints dims = dims_worked_along(call);
  with_floats(call["self"].dtype(), [&]<class T>(T) {
    const PackedRows<T> rows(call.tensor("self"), dims);
    const PackedRows<T> out(rows.tensor.shape(), dims);
    if (rows.length > 0) rows.for_each(4, [&](Long row) { softmax_of_row(rows[row], out.writable(row), logarithm); });
    call.set_result(0, out.tensor);
  });
}

inline void add_softmax(Backend& backend) {
  backend.add(ops(aten::softmax_kernel, aten::log_softmax_kernel), softmax_along);
}

} // namespace graft::detail::kernels
