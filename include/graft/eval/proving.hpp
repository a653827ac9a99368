// Proves rules, with a back end of the caller's. proved.hpp brings the built-in one.
#pragma once

#include <graft/eval/proving/report.hpp>
#include <graft/eval/rule_testing.hpp>
#include <graft/rules.hpp>

namespace graft {
namespace detail {

/// `named` are as for `test_rules`.
GRAFT_ENTRY ProofReport prove_rules(RuleSpan set, Span<const OpDef* const> named, const Backend& backend,
                                    const ProofOptions& options);

} // namespace detail

/// Tests each rule as `holds` does, and then proves with Z3 that its sides have the same element at every index, for
/// all sizes and attributes. The back end runs the tests, and has the definitions.
template <RuleSet Set>
ProofReport proved(const Set& set, const Backend& backend, const ProofOptions& options = {}) {
  using detail::span_of;
  return detail::prove_rules(span_of(set), detail::ops_in<Set, aten::detail::AllOps>(), backend, options);
}

} // namespace graft

#ifndef GRAFT_COMPILED
#include <graft/eval/proving/rule_sets.hpp>
#endif
