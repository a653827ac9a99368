// The few nodes of A that are worth trying as the twin of a node of B.
#pragma once

#include <algorithm>
#include <array>
#include <graft/numerics/pair/weight_names.hpp>
#include <unordered_map>
#include <vector>

namespace graft::detail::numerics {

/// The numbers among the arguments of a call.
inline std::vector<double> numbers_in(const Form& form) {
  std::vector<double> all;
  for_each_leaf(form.call, [&](const Arg& leaf) {
    if (leaf.is_number()) all.push_back(leaf.as_double());
  });
  return all;
}

/// A value may have very many users, as the ids of many tables do. Those are looked up by their likeness to the node.
class Candidates {
public:
  explicit Candidates(const Links& links) : links_(&links) {
    for (const NodeId node : links.a().essential_nodes()) {
      if (links.a().activations(node).empty()) sources_.push_back(node);
    }
  }

  /// Nodes that use the twin of one of `operands`, or no activation if there are no operands; in the order of A.
  std::vector<NodeId> for_node(NodeId b, Span<const ValueId> operands) {
    const Side& a = links_->a();
    ValueId least_used;
    for (const ValueId operand : operands) {
      const ValueId twin = links_->twin_of_b(operand);
      if (twin && (!least_used || a.consumers(twin).size() < a.consumers(least_used).size())) least_used = twin;
    }
    if (!least_used && !operands.empty()) return {};
    const Span<const NodeId> users = least_used ? a.consumers(least_used) : sources_;
    if (users.size() <= most_tried) return {users.begin(), users.end()};

    Groups& groups = groups_[least_used.index];
    for (std::size_t i = groups.empty() ? users.size() : 0; i-- > 0;) {
      for (const std::string& key : keys_of(a, users[i])) groups[key].push_back(users[i]);
    }
    std::vector<NodeId> found;
    for (const std::string& key : keys_of(links_->b(), b)) take_first_free(groups[key], found);
    std::ranges::sort(found, {}, [&](NodeId node) { return a.position(node); });
    found.erase(std::unique(found.begin(), found.end()), found.end());
    return found;
  }

private:
  /// The nodes that have each key, the first last.
  using Groups = std::unordered_map<std::string, std::vector<NodeId>>;

  static constexpr std::size_t most_tried = 16;
  static constexpr std::size_t most_of_a_key = 4;

  static std::array<std::string, 4> keys_of(const Side& side, NodeId node) {
    const Graph& graph = side.graph();
    const std::string kind = concat(kin_of(graph.op(node)), ' ', product(side.shape(graph.result(node))), ' ');
    const std::vector<double> numbers = numbers_in(graph.form(node));
    const std::string call = weight_names(side, node) + join(numbers, " ", [](double x) { return std::to_string(x); });
    return {kind, concat(kind, "name ", side.notes().name(node)), concat(kind, "module ", graph.location(node).module),
            concat(kind, "call ", call)};
  }

  /// Drops the linked nodes that it meets from the group.
  void take_first_free(std::vector<NodeId>& group, std::vector<NodeId>& found) const {
    const std::size_t before = found.size();
    for (; !group.empty() && found.size() < before + most_of_a_key; group.pop_back()) {
      if (!links_->has_a(links_->a().graph().result(group.back()))) found.push_back(group.back());
    }
    for (std::size_t i = found.size(); i-- > before;) group.push_back(found[i]);
  }

  const Links* links_;
  /// The nodes that use no activation.
  std::vector<NodeId> sources_;
  /// By the index of the value that they use, which is null for `sources_`.
  std::unordered_map<std::uint32_t, Groups> groups_;
};

} // namespace graft::detail::numerics
