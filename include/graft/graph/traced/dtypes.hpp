// Tells the dtypes that the graph settles from those that follow the caller's. PyTorch takes an input of any dtype, and
// only an assertion in the graph refuses one.
#pragma once

#include <graft/graph/graph.hpp>
#include <graft/graph/side_table.hpp>
#include <graft/op/possible_dtypes.hpp>
#include <unordered_map>
#include <vector>

namespace graft::detail {

/// The dtypes that each value may have in a call that runs to its end.
class TracedDtypes {
public:
  /// `passed` has the dtypes that a subgraph's inputs may have; without it they may have any.
  explicit TracedDtypes(const Graph& graph, Span<const DtypeSet> passed = {})
      : graph_(&graph), value_limit_(graph.value_limit()) {
    for (std::size_t i = 0; i < graph.inputs().size(); ++i) {
      const ValueId input = graph.inputs()[i];
      if (graph.type(input).is_tensor() && !graph.is_weight(input))
        narrow(input, passed.size() == graph.inputs().size() ? passed[i] : dtypes::all);
    }
    for (const NodeId node : graph.nodes()) visit(node);
  }

  /// Whether the value has its recorded dtype in every call. Of one that was made later that is not known.
  bool is_settled(ValueId value) { return value.index < value_limit_ && open_[value].empty(); }
  /// Whether the node is an assertion that settles the dtype of its operand, and so checks the caller's inputs.
  bool checks_inputs(NodeId node) { return checks_[node] != 0; }

  /// Those of the operands that a node passes to its subgraphs, which are its last argument.
  std::vector<DtypeSet> passed_by(NodeId node) {
    const Form& form = graph_->form(node);
    std::vector<DtypeSet> passed;
    form.for_each_operand_of(Effects::bit(form.args().size() - 1),
                             [&](std::size_t i) { passed.push_back(possible(graph_->operand(node, i))); });
    return passed;
  }

private:
  DtypeSet possible(ValueId value) { return is_settled(value) ? graph_->type(value).dtype : open_[value]; }

  void narrow(ValueId value, DtypeSet to) {
    open_[value] = (to - DtypeSet(graph_->type(value).dtype)).empty() ? DtypeSet() : to;
  }

  void visit(NodeId node) {
    const Form& form = graph_->form(node);
    bool is_open = false;
    for (std::size_t i = 0; i < form.operand_count; ++i) is_open = is_open || !is_settled(graph_->operand(node, i));
    if (!is_open) return;
    if (form.op->def != nullptr && form.op->def->proof_rule != nullptr) return visit_assertion(node);
    for (std::size_t i = 0; i < form.result_count; ++i) {
      const ValueId result = graph_->result(node, i);
      if (!graph_->type(result).is_tensor()) continue;
      narrow(result, form.op->def == nullptr || form.has_subgraphs ? dtypes::all : result_dtypes(node, i));
    }
  }

  void visit_assertion(NodeId node) {
    const Span<const Arg> args = graph_->form(node).args();
    checks_[node] = 1;
    if (lean::contains(args, ArgTag::dtype, &Arg::tag)) open_[graph_->operand(node, 0)] = {};
  }

  DtypeSet result_dtypes(NodeId node, std::size_t index) {
    const Form& form = graph_->form(node);
    std::vector<PossibleArgument> args;
    std::size_t next = 0;
    for (std::size_t position = 0; position < form.args().size(); ++position) {
      for_each_leaf(form.args()[position], [&](const Arg& leaf) {
        const ValueId operand = leaf.is_operand() ? graph_->operand(node, next++) : ValueId{};
        const Dtype dtype = operand ? graph_->type(operand).dtype : leaf.dtype();
        if (operand && graph_->type(operand).is_tensor()) args.push_back({position, {possible(operand)}});
        else if (leaf.tag() == ArgTag::dtype) args.push_back({position, {dtype}});
        else if (leaf.is_none()) args.push_back({position, {.absent = true}});
        else args.push_back({position, {{}, dtype == Dtype::f64 ? Dtype::f32 : dtype}});
      });
    }
    const LoweredConstraint& constraint =
        constraints_.try_emplace(form.op, *form.op->def, form.op->parameters).first->second;
    const DtypeSet found = constraint.apply(args, false, index).result.tensors;
    return found.empty() ? dtypes::all : found;
  }

  const Graph* graph_;
  std::size_t value_limit_;
  /// Empty for a value whose dtype is settled.
  SideTable<ValueId, DtypeSet> open_;
  SideTable<NodeId, char> checks_;
  std::unordered_map<const OpInfo*, LoweredConstraint> constraints_;
};

} // namespace graft::detail
