// Checks the indices that ATen's kernels follow blindly: the offsets of bags, and what a backward op takes over from
// its forward one.
#pragma once

#include <ATen/core/dispatch/Dispatcher.h>
#include <ATen/ops/adaptive_max_pool3d_backward_ops.h>
#include <algorithm>
#include <graft/eval/kernel.hpp>

namespace graft::detail::libtorch {

/// `exempt` is an index that stands for no position, or `None`.
inline void check_indices(const Tensor& indices, std::int64_t size, const Arg& exempt = none) {
  if (!indices) return;
  for (const std::int64_t index : elements<std::int64_t>(indices)) {
    if (Arg(index) != exempt) checked_index(index, size);
  }
}

inline void check_offsets(const Tensor& offsets, const Tensor& indices) {
  if (!offsets || !indices) return;
  std::int64_t previous = 0;
  for (const std::int64_t offset : elements<std::int64_t>(offsets)) {
    if (offset < previous || offset > indices.numel()) refuse("the offset ", offset, " is out of order or of range");
    previous = offset;
  }
}

/// Whether it is one of those ops of `at::_ops`.
template <class... Ops>
bool is_one_of(const c10::OperatorHandle& op) {
  return ((op == c10::Dispatcher::singleton().findSchemaOrThrow(Ops::name, Ops::overload_name)) || ...);
}

/// How many of the input's last dims the indices of a pooling range over. An adaptive one has no window to tell.
inline std::size_t pooled_rank(const c10::OperatorHandle& op) {
  if (const std::optional<int> window = op.schema().argumentIndexWithName("kernel_size"))
    return static_cast<std::size_t>(op.schema().arguments()[static_cast<std::size_t>(*window)].N().value_or(2));
  using namespace at::_ops;
  return is_one_of<adaptive_max_pool3d_backward, adaptive_max_pool3d_backward_grad_input>(op) ? 3 : 2;
}

/// For an op of ATen's own, whose schemas name such arguments alike. So it serves ops that graft does not declare too.
inline void check_trusted_indices(const KernelCall& call, const c10::OperatorHandle& op) {
  const auto takes = [&](std::string_view name) { return op.schema().argumentIndexWithName(name).has_value(); };
  const Tensor indices = call.tensor("indices");
  if (takes("mode")) check_offsets(call.tensor("offsets"), indices);
  if (takes("num_weights")) check_indices(indices, call["num_weights"].as_int());
  const Tensor input = call.tensor("self");
  if (!input || !takes("grad_output")) return;
  if (takes("ignore_index"))
    check_indices(call.tensor("target"), input.size(input.rank() > 1 ? 1 : 0), call["ignore_index"]);
  if (indices) check_indices(indices, product(Span(input.shape()).last(std::min(pooled_rank(op), input.rank()))));
}

} // namespace graft::detail::libtorch
