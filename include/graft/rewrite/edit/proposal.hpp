// A plan at a place.
#pragma once

#include <graft/rewrite/edit/plan.hpp>
#include <graft/rewrite/match/match.hpp>

namespace graft::detail {

/// The new nodes go where the earliest root is, so they come before every user.
template <RewritableGraph G>
struct Proposal {
  using Node = typename G::NodeRef;

  std::string_view rule;
  /// The first root first.
  Span<const Node> matched;
  Span<const typename G::ValueRef> inputs;
  const Plan& plan;
  /// All roots, if an input may not come before them all; otherwise there is one, and this is empty.
  Span<const Root<Node>> roots{};

  Node root() const { return matched.front(); }
  Node root_of(const Plan::Outcome& outcome) const { return outcome.root == 0 ? root() : roots[outcome.root].node; }
  bool is_root(Node node) const { return node == root() || lean::contains(roots, node, &Root<Node>::node); }
};

template <RewritableGraph G>
Proposal<G> propose(const BoundRule& rule, Span<const typename G::NodeRef> matched,
                    Span<const Root<typename G::NodeRef>> roots, Span<const typename G::ValueRef> inputs,
                    const Plan& plan) {
  return {rule.table.name, matched, inputs, plan, roots.first(rule.may_need_reordering ? roots.size() : 0)};
}

} // namespace graft::detail
