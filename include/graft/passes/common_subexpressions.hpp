// Computes each thing once.
#pragma once

#include <cstddef>
#include <cstdint>
#include <graft/graph/graph.hpp>
#include <graft/rewrite/editor.hpp>
#include <graft/rewrite/site.hpp>
#include <graft/support/hash_index.hpp>
#include <span>
#include <utility>

namespace graft {
namespace detail {

/// Each merge is a rewrite that replaces the later node by the results of the earlier, with all the guarantees of one.
class Merger {
public:
  explicit Merger(Graph& graph) : graph_(&graph), editor_(graph) {}

  /// Whether the node was merged into an earlier one.
  bool merge(NodeId node) {
    const Form& form = graph_->form(node);
    if (!form.effects.removable() || form.has_subgraphs || form.result_count == 0) return false;
    const std::uint64_t hash = hash_of(node);
    NodeId* earlier =
        seen_.find(hash, [&](NodeId other) { return !graph_->is_erased(other) && are_equal(other, node); });
    if (earlier == nullptr) seen_.insert(hash, arena_.make(node));
    else if (replace(node, *earlier)) return true;
    else *earlier = node;
    return false;
  }

private:
  /// Sizes are equal if their expressions are, whichever tensor they were read from.
  bool is_size(NodeId node) const {
    return graph_->form(node).result_count == 1 && graph_->type(graph_->result(node)).kind == TypeKind::integer;
  }

  std::uint64_t hash_of(NodeId node) const {
    Hasher hasher;
    if (is_size(node)) return hasher.add_address(&graph_->type(graph_->result(node))).value();
    hasher.add_address(&graph_->form(node));
    for (std::size_t i = 0; i < graph_->form(node).operand_count; ++i) hasher.add(graph_->operand(node, i).index);
    return hasher.value();
  }

  bool are_equal(NodeId a, NodeId b) const {
    if (is_size(a) && is_size(b)) return &graph_->type(graph_->result(a)) == &graph_->type(graph_->result(b));
    if (&graph_->form(a) != &graph_->form(b)) return false;
    for (std::size_t i = 0; i < graph_->form(a).operand_count; ++i) {
      if (graph_->operand(a, i) != graph_->operand(b, i)) return false;
    }
    return true;
  }

  bool replace(NodeId node, NodeId earlier) {
    const std::uint32_t count = graph_->form(node).result_count;
    SmallVector<ValueId, 4> inputs;
    SmallVector<std::uint32_t, 4> numbers;
    SmallVector<Plan::Outcome, 4> outcomes;
    for (std::uint32_t i = 0; i < count; ++i) numbers.push_back(i);
    for (std::uint32_t i = 0; i < count; ++i) {
      inputs.push_back(graph_->result(earlier, i));
      const Type& replaced = graph_->type(graph_->result(node, i));
      const Type& type = graph_->type(inputs.back());
      if (!interchangeable(replaced, type)) return false;
      // The same call gives the same strides, known or not.
      outcomes.push_back(
          {i, i, &type, {&numbers[i], 1}, true, true, &replaced == &type || same_placement(replaced, type)});
    }
    const NodeId matched[] = {node, earlier};
    const Plan plan{.outcomes = outcomes};
    const Proposal<Graph> proposal{"cse", std::span(matched, is_size(node) ? 1 : 2), inputs, plan};
    if (!editor_.check(proposal).empty()) return false;
    NoListener listener;
    editor_.apply(proposal, listener);
    return true;
  }

  Graph* graph_;
  Editor<Graph> editor_;
  Arena arena_;
  HashIndex<NodeId> seen_;
};

} // namespace detail

/// Replaces each node that repeats an earlier one by that one, in subgraphs too, and returns their number.
/// A repeat stays where a write, an output or a random op could tell the two apart.
inline std::size_t merge_common_subexpressions(Graph& graph) {
  std::size_t count = 0;
  for (const NodeId node : graph.nodes()) {
    if (graph.op(node).def == nullptr) continue;
    detail::for_each_subgraph(graph, node, [&](Graph& body) { count += merge_common_subexpressions(body); });
  }
  detail::Merger merger(graph);
  for (NodeId next = graph.first(); next;) count += merger.merge(std::exchange(next, graph.next(next))) ? 1U : 0U;
  return count;
}

} // namespace graft
