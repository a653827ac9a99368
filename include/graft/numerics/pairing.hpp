// Which nodes of a changed model, B, stand for which of its reference, A.
#pragma once

#include <graft/numerics/pair/twins.hpp>
#include <memory>
#include <vector>

namespace graft {

/// Nodes of both models that compute one value from others that are paired.
struct NodePair {
  /// The node of B that answers for them, without a reason: the layer if there is one, or else the last op.
  NodeNote node{};
  /// The same in A. It is empty where B has an op that A lacks.
  NodeNote reference{};
  /// All of them but casts, copies and reshapes, by name.
  std::vector<std::string> nodes{};
  std::vector<std::string> reference_nodes{};
  /// The number of an output, if the pair is that output of both models, which no other pair compares.
  std::optional<std::size_t> as_output{};
};

/// A weight of B and its counterpart in A.
struct WeightPair {
  std::string name{};
  std::string reference{};
  /// The first node of B that uses it.
  std::string node{};
};

/// What belongs together in two models, and what has no counterpart.
struct Pairing {
  /// In the order of B.
  std::vector<NodePair> nodes{};
  std::vector<WeightPair> weights{};
  /// Their error counts with that of the next pair.
  std::vector<NodeNote> unpaired_in_a{};
  std::vector<NodeNote> unpaired_in_b{};
};

namespace detail::numerics {

inline NodePair describe(const Twins& twins, const Pair& pair) {
  // An output may be an input, which no node makes.
  const auto note = [](const Side& side, NodeId principal, ValueId value) {
    return principal ? side.notes()(principal, "") : NodeNote{std::string(side.notes().name(value))};
  };
  NodePair described{.node = note(twins.b(), pair.b.principal, pair.origins.b), .as_output = pair.output};
  if (pair.a.principal || pair.output) described.reference = note(twins.a(), pair.a.principal, pair.origins.a);
  // A layer that was merged of siblings has the location of just one of them.
  if (twins.b().is_rewritten(pair.b.principal) && twins.b().is_layer(pair.b.principal) && pair.a.principal &&
      !twins.a().is_rewritten(pair.a.principal) && twins.a().is_layer(pair.a.principal)) {
    described.node.module = described.reference.module;
    described.node.line = described.reference.line;
  }
  for (const NodeId node : pair.b.nodes) described.nodes.emplace_back(twins.b().notes().name(node));
  for (const NodeId node : pair.a.nodes) described.reference_nodes.emplace_back(twins.a().notes().name(node));
  return described;
}

inline Pairing describe(const Twins& twins) {
  const Side& a = twins.a();
  const Side& b = twins.b();
  Pairing pairing;
  for (const Pair& pair : twins.pairs()) pairing.nodes.push_back(describe(twins, pair));
  for (const Link& weight : twins.weights()) {
    pairing.weights.push_back({std::string(b.spec(weight.b)->fqn), std::string(a.spec(weight.a)->fqn),
                               std::string(b.notes().name(b.consumers(weight.b)[0]))});
  }
  for (const NodeId node : twins.unpaired(a)) pairing.unpaired_in_a.push_back(a.notes()(node, "it has no counterpart"));
  for (const NodeId node : twins.unpaired(b)) pairing.unpaired_in_b.push_back(b.notes()(node, "it has no counterpart"));
  return pairing;
}

} // namespace detail::numerics

/// By provenance where `b` was made from `a`, and otherwise by weight names, module paths and structure. Nothing runs.
/// An error if the models do not belong together.
inline Result<Pairing> pair_nodes(const Model& a, const Model& b) {
  const Result<std::unique_ptr<detail::numerics::Twins>> twins = detail::numerics::Twins::make(a, b);
  if (!twins) return twins.error();
  return detail::numerics::describe(**twins);
}

} // namespace graft
