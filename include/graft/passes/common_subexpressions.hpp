// Computes each thing once.
#pragma once

#include <graft/rewrite/edit/editor.hpp>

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
    const Seen current{node, is_size(node) && !comes_from_strides(node) && !may_feed_assertion(node)
                                 ? &graph_->type(graph_->result(node))
                                 : nullptr};
    const std::uint64_t hash = hash_of(current);
    Seen* earlier = seen_.find(
        hash, [&](const Seen& other) { return !graph_->is_erased(other.node) && are_equal(other, current); });
    if (earlier == nullptr) seen_.insert(hash, arena_.make(current));
    else if (replace(node, *earlier)) return true;
    else *earlier = current;
    return false;
  }

private:
  struct Seen {
    NodeId node;
    /// Set for a size that is known by its expression, whichever tensor it was read from.
    const Type* size;
  };

  bool is_size(NodeId node) const {
    return graph_->form(node).result_count == 1 && graph_->type(graph_->result(node)).kind == TypeKind::integer;
  }

  /// The type of such a number gives only the value that was traced. The nodes must be asked in order.
  bool comes_from_strides(NodeId size) {
    const Form& form = graph_->form(size);
    bool found = form.effects.stride_use == StrideUse::observes;
    for (std::size_t i = 0; i < form.operand_count; ++i) found = found || from_strides_[graph_->operand(size, i)] != 0;
    if (found) from_strides_[graph_->result(size)] = 1;
    return found;
  }

  /// Two sizes may have one expression only because an assertion checks that they are equal.
  bool may_feed_assertion(NodeId size) const {
    constexpr std::size_t most_nodes = 64;
    SmallVector<NodeId, 8> numbers{size};
    for (std::size_t next = 0; next < numbers.size(); ++next) {
      for (const NodeId user : graph_->users(graph_->result(numbers[next]))) {
        if (!user) continue;
        const Form& form = graph_->form(user);
        if (form.effects.must_stay || form.has_subgraphs || numbers.size() > most_nodes) return true;
        if (form.result_count == 1 && !graph_->type(graph_->result(user)).is_tensor()) numbers.push_back(user);
      }
    }
    return false;
  }

  std::uint64_t hash_of(const Seen& seen) const {
    Hasher hasher;
    if (seen.size != nullptr) return hasher.add_address(seen.size).value();
    const Form& form = graph_->form(seen.node);
    hasher.add_address(&form);
    for (std::size_t i = 0; i < form.operand_count; ++i) hasher.add(graph_->operand(seen.node, i).index);
    return hasher.value();
  }

  bool are_equal(const Seen& a, const Seen& b) const {
    if (a.size != nullptr || b.size != nullptr) return a.size == b.size;
    if (&graph_->form(a.node) != &graph_->form(b.node)) return false;
    for (std::size_t i = 0; i < graph_->form(a.node).operand_count; ++i) {
      if (graph_->operand(a.node, i) != graph_->operand(b.node, i)) return false;
    }
    return true;
  }

  bool replace(NodeId node, const Seen& seen) {
    const NodeId earlier = seen.node;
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
    Plan plan{.outcomes = outcomes};
    plan.summarise();
    const Proposal<Graph> proposal{"cse", Span(matched, seen.size != nullptr ? 1 : 2), inputs, plan};
    if (!editor_.check(proposal).empty() || !editor_.objection(proposal).empty()) return false;
    NoListener listener;
    editor_.apply(proposal, listener);
    return true;
  }

  Graph* graph_;
  Editor<Graph> editor_;
  Arena arena_;
  HashIndex<Seen> seen_;
  SideTable<ValueId, char> from_strides_;
};

} // namespace detail

/// Replaces each node that repeats an earlier one by that one, in subgraphs too, and returns their number.
/// A repeat stays where a write, an output or a random op could tell the two apart.
inline std::size_t merge_common_subexpressions(Graph& graph) {
  std::size_t count = 0;
  detail::TracedShapes shapes(graph);
  for (const NodeId node : graph.nodes()) {
    if (graph.op(node).def == nullptr || shapes.has_unsettled_operand(node)) continue;
    detail::for_each_subgraph(graph, node, [&](Graph& body) { count += merge_common_subexpressions(body); });
  }
  detail::Merger merger(graph);
  for (NodeId next = graph.first(); next;) count += merger.merge(std::exchange(next, graph.next(next))) ? 1U : 0U;
  return count;
}

} // namespace graft
