// Finds the place for a replacement of several roots, which must follow its inputs and precede all their users.
#pragma once

#include <graft/graph/alias/write_order.hpp>
#include <graft/rewrite/edit/proposal.hpp>

namespace graft::detail {

/// The replacement goes before the earliest root, and the later nodes that lead to its inputs move up with it.
template <RewritableGraph G>
class Reorder {
public:
  using Node = typename G::NodeRef;
  using Val = typename G::ValueRef;

  Reorder(const G& graph, Storage<G>& storage, WriteOrder<G>& order)
      : graph_(&graph), storage_(&storage), order_(&order) {}

  /// Returns why there is no such place, if so.
  [[gnu::noinline, gnu::cold]] std::string_view find_place(const Proposal<G>& proposal) {
    place_ = proposal.root();
    for (const Root<Node>& root : proposal.roots) place_ = graph_->comes_before(root.node, place_) ? root.node : place_;
    if (const std::string_view refusal = find_late_nodes(proposal); !refusal.empty()) return refusal;
    if (proposal.roots.size() == 1) return {};
    if (!CanMove<G> && !late_.empty()) return "an input comes after a root, and the graph cannot move nodes";
    if (proposal.plan.draws > 0 || !proposal.plan.written.empty()) return effectful;
    for (const Span<const Node>& moved : {proposal.matched, Span<const Node>(late_)}) {
      for (const Node node : moved) {
        if (!storage_->effects(node).removable()) return effectful;
        if (crosses_write(node)) return "a read would move across a write";
      }
    }
    return crosses_assertion(proposal) ? "an op would move ahead of an assertion" : "";
  }

  Node place() const { return place_; }
  /// Those that must move before the place, in order.
  Span<const Node> late_nodes() const { return late_; }

private:
  static constexpr std::string_view effectful = "with several roots, no op that moves may write, draw or assert";
  // Keeps the cost of a rewrite constant.
  static constexpr std::size_t most_nodes = 256;

  [[gnu::cold]] std::string_view find_late_nodes(const Proposal<G>& proposal) {
    late_.clear();
    const auto need = [&](Val value) {
      const Node producer = graph_->producer(value);
      if (producer != Node{} && !graph_->comes_before(producer, place_) && late_.size() <= most_nodes &&
          !lean::contains(late_, producer))
        late_.push_back(producer);
    };
    const auto need_input = [&](std::uint32_t number) {
      if (number < proposal.inputs.size()) need(proposal.inputs[number]);
    };
    for (const Plan::Node& node : proposal.plan.nodes) {
      for (const std::uint32_t operand : node.operands) need_input(operand);
    }
    for (const Plan::Outcome& outcome : proposal.plan.outcomes) need_input(outcome.value);
    for (std::size_t next = 0; next < late_.size(); ++next) {
      const Node node = late_[next];
      if (proposal.is_root(node)) return "the replacement needs a result that it replaces, which would be a cycle";
      for (std::size_t i = 0; i < graph_->form(node).operand_count; ++i) need(graph_->operand(node, i));
    }
    if (late_.size() > most_nodes) return "too many nodes would have to move";
    sort_in_order(*graph_, late_);
    return {};
  }

  [[gnu::cold]] bool crosses_write(Node node) {
    const bool moves_down = graph_->comes_before(node, place_);
    const Form& form = graph_->form(node);
    for (std::size_t i = 0; order_->active() && i < form.operand_count + form.result_count; ++i) {
      const Val value =
          i < form.operand_count ? graph_->operand(node, i) : graph_->result(node, i - form.operand_count);
      if (graph_->type(value).is_tensor() &&
          order_->written_between(value, moves_down ? node : place_, moves_down ? place_ : node))
        return true;
    }
    return false;
  }

  /// A size that depends on data is in range only after the assertions on it, and PyTorch retraces in order.
  [[gnu::cold]] bool crosses_assertion(const Proposal<G>& proposal) const {
    const auto depends_on_data = [&](Node node) {
      for (std::size_t i = 0; i < graph_->form(node).result_count; ++i) {
        const Type& type = graph_->type(graph_->result(node, i));
        if (!hint(type.value) || lean::any_of(type.shape, [](Size size) { return !hint(size); })) return true;
      }
      return false;
    };
    return lean::any_of(late_, depends_on_data) || lean::any_of(proposal.matched, [&](Node node) {
             return graph_->comes_before(place_, node) && depends_on_data(node) && !depends_on_data(place_);
           });
  }

  const G* graph_;
  Storage<G>* storage_;
  WriteOrder<G>* order_;
  Node place_{};
  Vector<Node> late_;
};

} // namespace graft::detail
