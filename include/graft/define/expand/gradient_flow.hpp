// Finds the `detach`s without which a gradient would flow where it does not.
#pragma once

#include <graft/aten/control_flow.hpp>
#include <graft/aten/view_copies.hpp>
#include <graft/graph/alias/storage_classes.hpp>
#include <vector>

namespace graft::detail {

inline bool detaches(const OpInfo& op) {
  return op.is(aten::detach) || op.is(aten::detach_) || op.is(aten::detach_copy);
}

/// Whether the call is a region that runs with gradients turned on, or off.
inline bool sets_gradients(const Form& form, bool enabled) {
  return form.op->is(aten::wrap_with_set_grad_enabled) && form.args()[0].as_bool() == enabled;
}

inline bool can_have_gradient(const Type& type) {
  return type.is_tensor() && category(type.dtype) >= Category::floating;
}

/// Describes the graph as it was when this was made. In doubt, a gradient flows.
class GradientFlow {
public:
  GradientFlow(const Graph& graph, Span<const ValueId> untrained)
      : graph_(&graph), classes_(graph, Inputs::apart), carries_(graph.value_limit()), is_fed_(graph.value_limit()),
        is_idle_(graph.value_limit()) {
    for (const ValueId input : graph.inputs()) carries_[input.index] = true;
    for (const ValueId input : untrained) carries_[input.index] = false;
    Storage storage(graph);
    for (const NodeId node : graph.nodes()) {
      const Form& form = graph.form(node);
      bool any = false;
      for (std::size_t i = 0; i < form.operand_count; ++i) any = any || carries(graph.operand(node, i));
      if (!any || detaches(*form.op)) continue;
      for (std::size_t i = 0; i < form.result_count; ++i) carries_[graph.result(node, i).index] = true;
      if (!sets_gradients(form, false))
        storage.for_each_written(node, [&](ValueId target) { is_fed_[classes_.id(target)] = true; });
    }
    for (const NodeId node : graph.nodes()) {
      if (detaches(graph.op(node))) is_idle_[graph.result(node).index] = !carries(graph.operand(node, 0));
    }
  }

  /// Whether no gradient can reach this `detach`.
  bool is_idle(NodeId node) const {
    const ValueId result = graph_->result(node);
    return result.index < is_idle_.size() ? is_idle_[result.index] : !can_have_gradient(graph_->type(result));
  }

private:
  bool carries(ValueId value) {
    return can_have_gradient(graph_->type(value)) && (carries_[value.index] || is_fed_[classes_.id(value)]);
  }

  const Graph* graph_;
  StorageClasses classes_;
  std::vector<bool> carries_;
  /// By class, whether something with a gradient is written into it.
  std::vector<bool> is_fed_;
  /// By the result of a `detach`.
  std::vector<bool> is_idle_;
};

} // namespace graft::detail
