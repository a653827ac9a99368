// Checks the indices that ATen's kernels follow blindly: the offsets of bags, and what a backward op takes over from
// its forward one.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <graft/eval/kernel.hpp>
#include <span>
#include <string_view>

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

inline void check_trusted_indices(const KernelCall& call) {
  const std::string_view name = call.op().name;
  const auto mentions = [&](std::string_view part) { return name.find(part) != std::string_view::npos; };
  if (!name.starts_with("aten.")) return;
  if (mentions("embedding_bag")) return check_offsets(call.tensor("offsets"), call.tensor("indices"));
  if (!mentions("_backward.")) return;
  const Tensor input = call.tensor("self");
  if (mentions(".embedding_")) {
    check_indices(call.tensor("indices"), call["num_weights"].as_int());
  } else if (input && mentions("nll_loss")) {
    check_indices(call.tensor("target"), input.size(input.rank() > 1 ? 1 : 0), call["ignore_index"]);
  } else if (input && mentions("max_pool")) {
    const std::size_t pooled = std::min<std::size_t>(mentions("3d") ? 3 : 2, input.rank());
    check_indices(call.tensor("indices"), product(std::span(input.shape()).last(pooled)));
  }
}

} // namespace graft::detail::libtorch
