// The copies that PyTorch's kernels make of operands which lack the dtype or the strides that they work on.
#pragma once

#include <graft/aten/aten.hpp>
#include <graft/chunk/plan/timeline.hpp>
#include <graft/define/expand/spell_out.hpp>

namespace graft::detail::chunker {

/// Of one call that runs as one kernel.
class OperandCopies {
public:
  OperandCopies(const Graph& graph, NodeId node) : graph_(&graph), node_(node) {}

  std::size_t bytes() const {
    using namespace aten;
    const Form& form = graph_->form(node_);
    if (form.operand_count == 0 || form.result_count == 0 || !operand(0).is_tensor()) return 0;
    const Dtype result = graph_->type(graph_->result(node_)).dtype;
    if (is_among(ops(sum, sum_dim, nansum, prod, prod_dim, mean, mean_dim, cumsum, cumprod))) {
      if (is_on_gpu(operand(0)) && is_narrow_float(operand(0).dtype) && result != Dtype::f64) return 0;
      const bool widens = is_among(ops(mean, mean_dim)) && is_narrow_float(result);
      return converted(operand(0), widens ? Dtype::f32 : result);
    }
    if (is_among(ops(softmax, log_softmax, softmax_kernel, log_softmax_kernel, layer_norm, native_layer_norm)))
      return packed(operand(0)) + converted(operand(0), result);
    // The fourth operand is the mask, which the kernel adds.
    if (is_among(ops(scaled_dot_product_attention))) return form.operand_count > 3 ? converted(operand(3), result) : 0;
    return !is_on_gpu(operand(0)) && is_among(ops(arithmetic_ops, comparison_ops)) ? promoted(result) : 0;
  }

private:
  const Type& operand(std::size_t index) const { return graph_->type(graph_->operand(node_, index)); }
  bool is_among(const auto& listed) const { return lean::contains(listed, graph_->op(node_).def); }

  static std::size_t converted(Type type, Dtype dtype) {
    if (!type.is_tensor() || type.rank() == 0 || std::exchange(type.dtype, dtype) == dtype) return 0;
    return bytes_of(type).value_or(0);
  }
  static std::size_t packed(const Type& type) {
    return type.has_strides && !is_contiguous(type) ? bytes_of(type).value_or(0) : 0;
  }

  /// The CPU brings all operands to their common dtype before it combines them.
  std::size_t promoted(Dtype result) const {
    const std::size_t count = graph_->form(node_).operand_count;
    Dtype common = result;
    for (std::size_t i = 0; i < count; ++i) {
      if (operand(i).is_tensor() && operand(i).rank() > 0)
        common = promote_types(common, operand(i).dtype).value_or(common);
    }
    std::size_t total = 0;
    for (std::size_t i = 0; i < count; ++i) total += converted(operand(i), common);
    return total;
  }

  const Graph* graph_;
  NodeId node_;
};

} // namespace graft::detail::chunker
