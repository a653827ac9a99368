// Tests rules on random instances, with a back end of the caller's. holds.hpp brings the built-in one.
#pragma once

#include <graft/aten/aten.hpp>
#include <graft/eval/backend.hpp>
#include <graft/eval/rule_testing/verdict.hpp>
#include <graft/eval/run.hpp>
#include <graft/graph/text.hpp>
#include <graft/pattern/table/ops_in.hpp>
#include <graft/rewrite/rewrite.hpp>

namespace graft {
namespace detail {

/// `named` are the ops that the rules name; PyTorch's may be left out.
GRAFT_ENTRY Verdict test_rules(RuleSpan set, Span<const OpDef* const> named, const Backend& backend,
                               const HoldsOptions& options);

} // namespace detail

/// Builds random instances of each rule's left side, applies the rule, runs both sides and compares: exactly, unless
/// the rule has said otherwise. A rule that fires on no instance is untested, which is a failure too.
template <RuleSet Set>
Verdict holds(const Set& set, const Backend& backend, const HoldsOptions& options = {}) {
  using detail::span_of;
  return detail::test_rules(span_of(set), detail::ops_in<Set, aten::detail::AllOps>(), backend, options);
}

} // namespace graft

#ifndef GRAFT_COMPILED
#include <graft/eval/rule_testing/rule_sets.hpp>
#endif
