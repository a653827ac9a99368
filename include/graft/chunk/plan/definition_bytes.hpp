// What an op allocates while it runs: by its definition, if it is a composite.
#pragma once

#include <cstddef>
#include <functional>
#include <graft/chunk/plan/kernel_ops.hpp>
#include <graft/chunk/plan/operand_copies.hpp>
#include <graft/chunk/plan/timeline.hpp>
#include <graft/define/expand/sizing_builder.hpp>
#include <graft/define/expand/spell_out.hpp>
#include <graft/graph/node_memo.hpp>
#include <vector>

namespace graft::detail::chunker {

/// Serves as `InnerBytes` for the graphs of one store.
class DefinitionBytes {
public:
  explicit DefinitionBytes(const Definitions& definitions) : definitions_(&definitions) {}

  const Definitions& definitions() const { return *definitions_; }
  Tasks tasks_of(const Graph& graph) { return {graph, std::ref(*this)}; }

  std::size_t operator()(const Graph& graph, NodeId node) {
    const Form& form = graph.form(node);
    if (form.op->def == nullptr || form.has_subgraphs || depth_ == deepest_nesting) return 0;
    ++depth_;
    const std::size_t bytes = known_.get(graph, node, [&] {
      const bool is_composite = definitions_->has(form.op->def) && !runs_as_one_kernel(graph, node);
      return is_composite ? measure(graph, node) : kernel_bytes(graph, node);
    });
    --depth_;
    return bytes;
  }

private:
  static constexpr int deepest_nesting = 16;

  /// The results together with the copies of the operands, or 0 if there are no copies.
  static std::size_t kernel_bytes(const Graph& graph, NodeId node) {
    std::size_t bytes = OperandCopies(graph, node).bytes();
    for (std::size_t i = 0; bytes > 0 && i < graph.form(node).result_count; ++i)
      bytes += bytes_of(graph.type(graph.result(node, i))).value_or(0);
    return bytes;
  }

  /// Spells the call out in a graph of its own. Gives 0 if its definition does not apply.
  std::size_t measure(const Graph& graph, NodeId node) {
    Graph body = graph.empty_sibling();
    for (std::size_t i = 0; i < graph.form(node).operand_count; ++i)
      body.add_input(&graph.type(graph.operand(node, i)));
    SizingBuilder build(body);
    Arena arena;
    const auto operand = [&](std::size_t i) -> Arg { return build.value(body.inputs()[i]); };
    const OpInfo& op = graph.op(node);
    const Result<std::vector<Value>> results =
        spell_out(build, *definitions_, op, arguments(graph, node, arena, operand));
    if (!results) return 0;
    for (const Value& result : *results) build.output(result);
    // PyTorch's attention holds on to its scores and masks until it returns.
    const bool holds_all = op.is(aten::scaled_dot_product_attention) || op.is(aten::safe_softmax);
    for (std::size_t i = body.inputs().size(); holds_all && i < body.value_limit(); ++i)
      body.add_output(ValueId::at(i));
    return tasks_of(body).peak_above_inputs();
  }

  const Definitions* definitions_;
  NodeMemo<std::size_t> known_;
  int depth_ = 0;
};

} // namespace graft::detail::chunker
