// Links values by the weights and modules of their nodes, and by what they are made of and used for.
#pragma once

#include <algorithm>
#include <graft/numerics/pair/candidates.hpp>
#include <graft/numerics/pair/weight_names.hpp>
#include <map>
#include <tuple>
#include <unordered_map>
#include <vector>

namespace graft::detail::numerics {

class StructureLinker {
public:
  explicit StructureLinker(Links& links) : links_(&links), a_(&links.a()), b_(&links.b()), candidates_(links) {
    for (const Link& weight : weights_by_name(*a_, *b_)) {
      shared_names_.emplace(weight.b.index, weight.a);
      if (!a_->weight(weight.a) && !b_->weight(weight.b)) links.try_add(weight.a, weight.b);
    }
  }

  void link_equal_calls() { link_forwards(true); }

  /// The surer signs come first, and each is spread as far as it goes.
  void run() {
    link_by(weight_names);
    link_by([](const Side& side, NodeId node) { return std::string(side.graph().location(node).module); });
    link_by([](const Side& side, NodeId node) {
      const SmallVector<ValueId, 4> weights = side.weights(node);
      return weights.empty() ? "" : concat(product(side.shape(weights[0])));
    });
    link_ends_of_modules();
    spread();
    link_insertions();
  }

private:
  static std::string_view kin(const Side& side, NodeId node) { return kin_of(side.graph().op(node)); }

  /// The batch norm that alone uses the node's result, or null.
  static NodeId batch_norm_after(const Side& side, NodeId node) {
    const Span<const NodeId> users = side.consumers(side.graph().result(node));
    return users.size() == 1 && is_batch_norm(side.graph().op(users[0])) ? users[0] : NodeId{};
  }

  void link_nodes(NodeId a, NodeId b) {
    if (are_unrelated_constants(a, b)) return;
    // One that only one side has is folded into the other's weights.
    const NodeId norm_of_a = batch_norm_after(*a_, a);
    const NodeId norm_of_b = batch_norm_after(*b_, b);
    if (norm_of_a && !norm_of_b && !a_->weights(a).empty()) a = norm_of_a;
    if (norm_of_b && !norm_of_a && !b_->weights(b).empty()) b = norm_of_b;
    const std::size_t count = a_->graph().form(a).result_count;
    const std::size_t shared = count == b_->graph().form(b).result_count ? count : 1;
    for (std::size_t i = 0; i < shared; ++i) {
      const ValueId x = a_->graph().result(a, i);
      const ValueId y = b_->graph().result(b, i);
      if (i == 0 || (is_used(a_->graph(), x) && is_used(b_->graph(), y))) links_->try_add(x, y);
    }
  }

  /// Nodes of one kin and one key, in order, if both models have as many. An empty key is none.
  void link_by(auto&& key_of) {
    std::map<std::pair<std::string, std::string_view>, std::pair<std::vector<NodeId>, std::vector<NodeId>>> groups;
    for (const NodeId node : a_->essential_nodes()) groups[{key_of(*a_, node), kin(*a_, node)}].first.push_back(node);
    for (const NodeId node : b_->essential_nodes()) groups[{key_of(*b_, node), kin(*b_, node)}].second.push_back(node);
    for (const auto& [key, nodes] : groups) {
      if (key.first.empty() || nodes.first.size() != nodes.second.size()) continue;
      for (std::size_t i = 0; i < nodes.first.size(); ++i) link_nodes(nodes.first[i], nodes.second[i]);
    }
    spread();
  }

  /// The last node of each stretch in one module, whatever its op.
  void link_ends_of_modules() {
    const auto ends = [](const Side& side) {
      std::map<std::string_view, std::vector<NodeId>> found;
      std::string_view current;
      for (const NodeId node : side.essential_nodes()) {
        const std::string_view module = side.graph().location(node).module;
        if (std::exchange(current, module) == module && !module.empty()) found[module].back() = node;
        else if (!module.empty()) found[module].push_back(node);
      }
      return found;
    };
    auto of_a = ends(*a_);
    for (const auto& [module, nodes] : ends(*b_)) {
      for (std::size_t i = 0; i < nodes.size() && nodes.size() == of_a[module].size(); ++i) {
        link_nodes(of_a[module][i], nodes[i]);
        module_ends_.push_back({a_->graph().result(of_a[module][i]), b_->graph().result(nodes[i])});
      }
    }
  }

  void spread() {
    for (std::size_t before = ~std::size_t{0}; std::exchange(before, links_->count()) != links_->count();) {
      const Span<const NodeId> nodes = b_->essential_nodes();
      // Equal calls on twins come first, so that a node whose operands are swapped cannot cross their links.
      link_equal_calls();
      for (std::size_t i = nodes.size(); i-- > 0;) {
        for (const Link& operands : operand_links(nodes[i])) links_->try_add(operands.a, operands.b);
      }
      link_forwards(false);
    }
  }

  void link_forwards(bool only_equal_calls) {
    for (const NodeId node : b_->essential_nodes()) {
      if (links_->has_b(b_->graph().result(node))) continue;
      if (const NodeId twin = best_twin(node, only_equal_calls)) link_nodes(twin, node);
    }
  }

  bool are_equal_calls(NodeId a, NodeId b, const SmallVector<ValueId, 4>& operands) const {
    const auto are_twins = [&](ValueId x, ValueId y) { return links_->twin_of_b(y) == x; };
    return a_->graph().op(a).name == b_->graph().op(b).name && lean::equal(a_->activations(a), operands, are_twins) &&
           have_like_numbers(a, b) && weight_names(*a_, a) == weight_names(*b_, b);
  }

  static SmallVector<ValueId, 4> without_constants(const Side& side, const SmallVector<ValueId, 4>& values) {
    SmallVector<ValueId, 4> kept;
    for (const ValueId value : values) {
      if (!side.is_constant(value)) kept.push_back(value);
    }
    return kept;
  }

  /// The operands of a node and of its twin side by side, if they are of one kin.
  SmallVector<Link, 4> operand_links(NodeId b) const {
    const ValueId twin = links_->twin_of_b(b_->graph().result(b));
    NodeId a = twin ? a_->graph().producer(twin) : NodeId{};
    if (!a) return {};
    if (kin(*a_, a) != kin(*b_, b)) {
      a = before_batch_norm(*a_, a);
      b = before_batch_norm(*b_, b);
    }
    SmallVector<ValueId, 4> from = a_->activations(a);
    SmallVector<ValueId, 4> to = b_->activations(b);
    // One model may compute a weight that the other stores.
    if (from.size() != to.size()) {
      from = without_constants(*a_, from);
      to = without_constants(*b_, to);
    }
    if (from.size() != to.size() || (kin(*a_, a) != kin(*b_, b) && !is_swapped_op(a, b))) return {};
    if (commutes(b) && to.size() == 2 &&
        likeness(from[0], to[1]) + likeness(from[1], to[0]) > likeness(from[0], to[0]) + likeness(from[1], to[1]))
      std::swap(to[0], to[1]);
    SmallVector<Link, 4> links;
    for (std::size_t i = 0; i < from.size(); ++i) links.push_back({from[i], to[i]});
    return links;
  }

  /// Whether two nodes of different kin have operands that may be twins, as after `relu` became `gelu`. Either they
  /// have one name, or a rule has made the operands and left the nodes.
  bool is_swapped_op(NodeId a, NodeId b) const {
    const SmallVector<ValueId, 4> from = a_->activations(a);
    const SmallVector<ValueId, 4> to = b_->activations(b);
    const auto follows_a_rule = [](const Side& side, const SmallVector<ValueId, 4>& operands) {
      return lean::any_of(operands, [&](ValueId x) { return side.is_rewritten(side.graph().producer(x)); });
    };
    const bool are_left =
        !a_->is_rewritten(a) && !b_->is_rewritten(b) && (follows_a_rule(*a_, from) || follows_a_rule(*b_, to));
    return (are_left || a_->notes().name(a) == b_->notes().name(b)) &&
           lean::equal(from, to, [&](ValueId x, ValueId y) { return likeness(x, y) >= 0 && links_->fit(x, y); });
  }

  static NodeId before_batch_norm(const Side& side, NodeId node) {
    if (!is_batch_norm(side.graph().op(node)) || side.activations(node).empty()) return node;
    const NodeId producer = side.graph().producer(side.activations(node)[0]);
    return producer && batch_norm_after(side, producer) == node ? producer : node;
  }

  bool commutes(NodeId b) const { return b_->graph().op(b).def != nullptr && b_->graph().op(b).def->commutes; }

  /// 2 for twins, 1 for what may be, 0 for what looks different, and less for what is linked elsewhere.
  int likeness(ValueId a, ValueId b) const {
    if (links_->has_a(a) || links_->has_b(b)) return links_->twin_of_b(b) == a ? 2 : -4;
    const NodeId x = a_->graph().producer(a);
    const NodeId y = b_->graph().producer(b);
    return x && y && kin(*a_, x) == kin(*b_, y) && links_->fit(a, b) ? 1 : 0;
  }

  /// Of the nodes of A that use the twins of its operands.
  NodeId best_twin(NodeId b, bool only_equal_calls) {
    const SmallVector<ValueId, 4> operands = b_->activations(b);
    NodeId best;
    std::tuple<bool, bool, bool> best_score;
    for (const NodeId a : candidates_.for_node(b, operands)) {
      const ValueId result = a_->graph().result(a);
      if (links_->has_a(result) || kin(*a_, a) != kin(*b_, b) || !links_->fit(result, b_->graph().result(b))) continue;
      if (!have_like_operands(a, b, operands) || !have_like_weights(a, b)) continue;
      if (only_equal_calls && !are_equal_calls(a, b, operands)) continue;
      if (are_unrelated_constants(a, b)) continue;
      const std::tuple score(a_->graph().location(a).module == b_->graph().location(b).module, have_like_numbers(a, b),
                             a_->notes().name(a) == b_->notes().name(b));
      if (!best || score > best_score) best = a, best_score = score;
    }
    return best;
  }

  bool have_like_operands(NodeId a, NodeId b, SmallVector<ValueId, 4> to) const {
    const SmallVector<ValueId, 4> from = a_->activations(a);
    const auto agree = [&] { return lean::equal(from, to, [&](ValueId x, ValueId y) { return likeness(x, y) >= 0; }); };
    if (agree()) return true;
    std::ranges::reverse(to);
    return commutes(b) && agree();
  }

  /// Whether their numbers differ, and their first users are linked, but not to each other. Nothing else tells one
  /// constant from another.
  bool are_unrelated_constants(NodeId a, NodeId b) const {
    if (!a_->activations(a).empty() || !b_->activations(b).empty() || have_like_numbers(a, b)) return false;
    const Span<const NodeId> from = a_->consumers(a_->graph().result(a));
    const Span<const NodeId> to = b_->consumers(b_->graph().result(b));
    return !from.empty() && !to.empty() && likeness(a_->graph().result(from[0]), b_->graph().result(to[0])) < 0;
  }

  bool have_like_weights(NodeId a, NodeId b) const {
    const SmallVector<ValueId, 4> from = a_->weights(a);
    const SmallVector<ValueId, 4> to = b_->weights(b);
    return from.empty() == to.empty() && lean::all_of(to, [&](ValueId weight) {
             const auto named = shared_names_.find(weight.index);
             return named == shared_names_.end() || from.contains(named->second);
           });
  }

  bool have_like_numbers(NodeId a, NodeId b) const {
    return numbers_in(a_->graph().form(a)) == numbers_in(b_->graph().form(b));
  }

  /// Where B has put a node between two that are neighbours in A, its result is a second twin, so that it gets the
  /// blame.
  void link_insertions() {
    std::ranges::sort(module_ends_, {}, [&](const Link& ends) { return b_->position(b_->graph().producer(ends.b)); });
    for (const Link& ends : module_ends_) {
      link_insertion(ends.a, ends.b, a_->graph().producer(ends.a));
      link_earlier_twin(ends.a, ends.b);
    }
    for (const NodeId node : b_->essential_nodes()) {
      for (const Link& operands : operand_links(node))
        link_insertion(operands.a, operands.b, a_->graph().producer(links_->twin_of_b(b_->graph().result(node))));
    }
    for (std::size_t i = 0; i < a_->outputs().size(); ++i) {
      if (a_->outputs()[i].is_tensor())
        link_insertion(a_->origin(value_id(a_->outputs()[i])), b_->origin(value_id(b_->outputs()[i])), {});
    }
  }

  /// The twin of the end of a module may lie after ops that B has added to its own end of that module.
  void link_earlier_twin(ValueId a, ValueId b) {
    if (links_->has_b(b) || links_->twins_of_a(a).size() != 1 || !links_->fit(a, b)) return;
    const ValueId later = links_->twins_of_a(a)[0];
    if (b_->is_rewritten(b_->graph().producer(later)) || a_->is_rewritten(a_->graph().producer(a))) return;
    links_->add(a, b);
    if (path_from_twin(a, later).empty()) links_->remove(b);
  }

  /// If A writes the value before its `user` gets it, B's node stands for the write.
  void link_insertion(ValueId a, ValueId b, NodeId user) {
    if (links_->has_b(b) || !links_->has_a(a) || !links_->fit(a, b) || !a_->writes_before(user, a).empty()) return;
    const std::vector<ValueId> path = path_from_twin(a, b);
    const auto module = [&](ValueId value) { return b_->graph().location(b_->graph().producer(value)).module; };
    // Each module on the way answers for its own ops.
    for (std::size_t i = 0; i < path.size(); ++i) {
      if (i + 1 == path.size() || (module(path[i]) != module(path[i + 1]) && links_->fit(a, path[i])))
        links_->add(a, path[i]);
    }
  }

  /// The origins without twins that lead from a twin of `a` to `b`, which is the last; none if there is no short way.
  std::vector<ValueId> path_from_twin(ValueId a, ValueId b) const {
    constexpr std::size_t most_visited = 128;
    std::vector<ValueId> visited{b};
    std::vector<std::size_t> reached_from{0};
    for (std::size_t i = 0; i < visited.size(); ++i) {
      const NodeId producer = b_->graph().producer(visited[i]);
      for (const ValueId operand : producer ? b_->activations(producer) : SmallVector<ValueId, 4>()) {
        if (links_->twin_of_b(operand) == a) {
          std::vector<ValueId> path{visited[i]};
          for (std::size_t step = i; step > 0;) path.push_back(visited[step = reached_from[step]]);
          return path;
        }
        if (links_->has_b(operand) || visited.size() == most_visited || lean::contains(visited, operand)) continue;
        visited.push_back(operand);
        reached_from.push_back(i);
      }
    }
    return {};
  }

  Links* links_;
  const Side* a_;
  const Side* b_;
  Candidates candidates_;
  /// By the index of a weight of B, that of A with its name.
  std::unordered_map<std::uint32_t, ValueId> shared_names_;
  std::vector<Link> module_ends_;
};

} // namespace graft::detail::numerics
