// Distances between the rows of matrices.
#pragma once

#include <algorithm>
#include <cmath>
#include <graft/aten/losses.hpp>
#include <graft/eval/backend.hpp>
#include <graft/eval/kernels/packed_rows.hpp>

namespace graft::detail::kernels {

inline double distance_between(Span<const double> a, Span<const double> b, double order) {
  if (order == 2) return std::sqrt((row_array(a) - row_array(b)).square().sum());
  double total = 0;
  for (std::size_t i = 0; i < a.size(); ++i) {
    const double gap = std::abs(a[i] - b[i]);
    if (std::isinf(order)) total = std::max(total, gap);
    else total += order == 0 ? std::min(std::ceil(gap), 1.0) : std::pow(gap, order);
  }
  return order == 0 || std::isinf(order) ? total : std::pow(total, 1 / order);
}

/// The rows of a batch of matrices, after the batch has been broadcast to that of `result`.
inline PackedRows<double> points_for(const Tensor& points, const Tensor& result) {
  Ints shape = result.shape();
  shape[shape.size() - 2] = points.size(-2);
  shape.back() = points.size(-1);
  PackedRows<double> rows(shape, {std::ssize(shape) - 1});
  copy_into(rows.tensor, points);
  return rows;
}

inline void distances_across(KernelCall& call) {
  const Tensor result = Tensor::empty(Dtype::f64, as_ints(call.result_type().shape));
  call.set_result(0, result);
  if (result.numel() == 0) return;
  const PackedRows<double> left = points_for(call.tensor("x1"), result);
  const PackedRows<double> right = points_for(call.tensor("x2"), result);
  const double order = call["p"].as_double();
  const Long width = result.size(-1);
  left.for_each(width, [&](Long row) {
    double* const out = result.writable_data<double>() + row * width;
    const Long first = row / result.size(-2) * width;
    for (Long i = 0; i < width; ++i) out[i] = distance_between(left[row], right[first + i], order);
  });
}

inline void distances_within(KernelCall& call) {
  const double order = call["p"].as_double();
  if (!(order >= 0)) call.fail("`p` is negative");
  const Tensor result = Tensor::empty(Dtype::f64, as_ints(call.result_type().shape));
  const PackedRows<double> points(call.tensor("self"), {1});
  double* out = result.writable_data<double>();
  for (Long i = 0; i < points.count; ++i) {
    for (Long j = i + 1; j < points.count; ++j) *out++ = distance_between(points[i], points[j], order);
  }
  call.set_result(0, result);
}

inline void add_distances(Backend& backend) {
  backend.add(aten::cdist_forward, distances_across);
  backend.add(aten::pdist_forward, distances_within);
}

} // namespace graft::detail::kernels
