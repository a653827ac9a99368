// The tests that an adapter of another IR must pass.
#pragma once

#include <algorithm>
#include <graft/graph/concept.hpp>
#include <graft/graph/infer/draft.hpp>
#include <graft/graph/side_table.hpp>
#include <vector>

namespace graft {
namespace detail {

/// Each stage relies on those before it, so the first that finds a fault is the last.
template <RewritableGraph G>
class Conformance {
public:
  explicit Conformance(G& graph) : graph_(&graph) {}

  std::vector<Error> run() && {
    if (reads_conform()) edit_every_node();
    stage_ = "after the edits, ";
    if (faults_.empty()) reads_conform();
    return std::move(faults_);
  }

private:
  using Node = typename G::NodeRef;
  using Val = typename G::ValueRef;

  /// More than halving a gap of 64 bits allows.
  static constexpr std::size_t crowd = 100;

  bool require(bool holds, Node node, std::string_view promise) {
    if (!holds) faults_.push_back(failure(stage_, "at ", graph_->form(node).op->name, ": ", promise));
    return holds;
  }

  std::size_t uses_by(Val value, Node user) const {
    std::size_t count = 0;
    for (const Node one : graph_->users(value)) count += one == user ? 1U : 0U;
    return count;
  }
  std::vector<Node> users(Val value) const {
    std::vector<Node> all;
    for (const Node user : graph_->users(value)) all.insert(all.end(), user);
    return all;
  }
  std::vector<Val> operands(Node node) const {
    std::vector<Val> all(graph_->form(node).operand_count);
    for (std::size_t i = 0; i < all.size(); ++i) all[i] = graph_->operand(node, i);
    return all;
  }
  std::vector<const Type*> result_types(Node node) const {
    std::vector<const Type*> all(graph_->form(node).result_count);
    for (std::size_t i = 0; i < all.size(); ++i) all[i] = &graph_->type(graph_->result(node, i));
    return all;
  }

  // Reads.

  bool reads_conform() {
    nodes_.clear();
    places_ = {};
    for (Node node = graph_->first(); node != Node{}; node = graph_->next(node)) {
      if (!require(places_[node] == 0, node, "`next` must reach each node once")) return false;
      nodes_.push_back(node);
      places_[node] = nodes_.size();
    }
    for (const auto stage : {&Conformance::check_order, &Conformance::check_values, &Conformance::check_types}) {
      for (const Node node : nodes_) (this->*stage)(node);
      if (!faults_.empty()) return false;
    }
    return true;
  }

  void check_order(Node node) {
    bool agrees = !graph_->comes_before(node, node);
    for (std::size_t step = 1; step < places_[node]; step *= 2) {
      const Node earlier = nodes_[places_[node] - 1 - step];
      agrees = agrees && graph_->comes_before(earlier, node) && !graph_->comes_before(node, earlier);
    }
    require(agrees, node, "`comes_before` must be strict, and agree with `next`");
  }

  void check_values(Node node) {
    const Form& form = graph_->form(node);
    require(&graph_->store().form(*form.op, form.args(), form.result_count) == &form, node,
            "its form must be the one that `store()` interns");
    const std::vector<Val> used = operands(node);
    for (const Val operand : used) {
      if (!require(operand != Val{}, node, "it must have an operand for each hole of its form")) return;
      const Node producer = graph_->producer(operand);
      const std::size_t place = places_[node];
      require(producer == Node{} || (places_[producer] != 0 && places_[producer] < place), node,
              "the producer of an operand must be null, or an earlier node");
      require(std::cmp_equal(uses_by(operand, node), lean::count(used, operand)), node,
              "`users` must give it once for each use of an operand");
      check_value(operand, node);
    }
    for (std::size_t i = 0; i < form.result_count; ++i) {
      const Val result = graph_->result(node, i);
      if (require(result != Val{} && graph_->producer(result) == node, node, "it must be the producer of its results"))
        check_value(result, node);
      require(i == 0 || result != graph_->result(node, i - 1), node, "its results must be distinct");
    }
  }

  void check_value(Val value, Node node) {
    require(graph_->store().intern(graph_->type(value)) == &graph_->type(value), node,
            "the type of each value must be the one that `store()` interns");
    for (const Node user : graph_->users(value)) {
      require(user == Node{} || (places_[user] != 0 && lean::contains(operands(user), value)), node,
              "`users` must give only null, or nodes of the graph that have the value as an operand");
    }
  }

  void check_types(Node node) {
    const Form& form = graph_->form(node);
    if (form.op->def == nullptr) return;
    if (!require(graph_->store().context().find(*form.op->def) == form.op, node, "its op must be the context's"))
      return;
    Arena arena;
    const Result<ResultTypes> inferred = infer_types(graph_->store(), *form.op, arguments(*graph_, node, arena));
    if (!require(static_cast<bool>(inferred), node, "its declaration must allow it, but " + inferred.error().message))
      return;
    const auto agree = [](const Type* a, const Type* b) {
      return a->kind == b->kind && (!a->is_tensor() || (a->dtype == b->dtype && may_be_same_shape(a->shape, b->shape)));
    };
    require(lean::equal(result_types(node), *inferred, agree), node,
            "its results must have the types that its declaration gives");
  }

  // Edits.

  void edit_every_node() {
    stage_ = "in an edit ";
    std::size_t copied = 0;
    bool feeds_output = false;
    // An adapter may erase helpers of its own with a node, but those come before it.
    for (const Node node : nodes_) {
      const Form& form = graph_->form(node);
      if (form.op->def == nullptr || form.has_subgraphs || form.result_count == 0) continue;
      feeds_output = feeds_output || uses_by(graph_->result(node, 0), {}) > 0;
      if (copied++ == 0) crowd_before(node);
      if (faults_.empty()) replace_by_copy(node);
      if (!faults_.empty()) return;
    }
    if (copied < 2 || !feeds_output)
      faults_.push_back(failure("the sample needs two nodes of declared ops, and an output that one of them makes"));
  }

  Node insert_copy(Node node, Node before) {
    const std::vector<Val> used = operands(node);
    const std::vector<const Type*> types = result_types(node);
    const Form& form = graph_->form(node);
    const Node copy = graph_->insert(before, form, Span<const Val>(used), Span<const Type* const>(types),
                                     graph_->derive("conformance", Span<const Node>(&node, 1)));
    require(graph_->next(copy) == before && graph_->comes_before(copy, before), node,
            "`insert` must put the new node just before the given one");
    require(&graph_->form(copy) == &form && operands(copy) == used && result_types(copy) == types, node,
            "`insert` must give the new node its form, operands and types");
    require(!any_result_used(*graph_, copy), node, "the results of a new node must be unused");
    return copy;
  }

  void crowd_before(Node node) {
    std::vector<Node> copies{node};
    while (copies.size() <= crowd && faults_.empty()) copies.push_back(insert_copy(node, copies.back()));
    for (std::size_t i = 1; i < copies.size() && faults_.empty(); ++i) {
      require(graph_->comes_before(copies[i], copies[i - 1]), node,
              "`comes_before` must hold after many insertions at one place");
    }
    if (!faults_.empty()) return;
    if constexpr (CanMove<G>) {
      graph_->move(copies.back(), node);
      require(graph_->next(copies.back()) == node && graph_->comes_before(copies[1], copies.back()), node,
              "`move` must put a node just before the given one");
    }
    for (; copies.size() > 1; copies.pop_back()) graph_->erase(copies.back());
  }

  void replace_by_copy(Node node) {
    const Node copy = insert_copy(node, node);
    for (std::size_t i = 0; i < graph_->form(node).result_count && faults_.empty(); ++i) {
      const Val old_value = graph_->result(node, i);
      const Val new_value = graph_->result(copy, i);
      const std::vector<Node> before = users(old_value);
      graph_->replace_uses(old_value, new_value);
      require(!is_used(*graph_, old_value) && std::ranges::is_permutation(before, users(new_value)), node,
              "`replace_uses` must move every use, those as an output too");
      if constexpr (HasStrides<G>) check_set_type(new_value, copy);
    }
    if (!faults_.empty()) return;
    const Node after = graph_->next(node);
    graph_->erase(node);
    require(graph_->next(copy) == after, copy, "`erase` must take the node out of the list");
  }

  void check_set_type(Val value, Node node) {
    const Type* const type = &graph_->type(value);
    for (const Type* other : {graph_->store().intern(without_strides(*type)), type}) {
      graph_->set_type(value, other);
      require(&graph_->type(value) == other, node, "`type` must give what `set_type` has set");
    }
  }

  G* graph_;
  std::vector<Node> nodes_;
  /// From 1; 0 for a node that is not in the list.
  SideTable<Node, std::size_t> places_;
  std::string_view stage_;
  std::vector<Error> faults_;
};

} // namespace detail

/// The promises of `RewritableGraph` that `G` breaks on this sample; none if it conforms. The sample should have each
/// op that is bound, a value that is used twice, and an output. Each node of a declared op is replaced by a copy.
template <RewritableGraph G>
std::vector<Error> check_conformance(G& sample) {
  return detail::Conformance<G>(sample).run();
}

} // namespace graft
