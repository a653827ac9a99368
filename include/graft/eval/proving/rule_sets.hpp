// Gives each rule of a set its verdict.
#pragma once

#include <graft/eval/proving/prover.hpp>
#include <graft/eval/rule_testing/rule_sets.hpp>

namespace graft::detail {

/// The rule is tested first, so one that is proved has passed `holds` too.
inline ProofReport::OfRule prove_rule(const Result<Context>& context, proof::Semantics& semantics, RuleSpan one,
                                      const ProofOptions& options, bool& has_solver) {
  std::string scope;
  std::string obstacle;
  const Verdict::OfRule tested = test_rule(context, semantics.backend, one, options.holds, [&](RuleTester& tester) {
    proof::Prover prover(*context, semantics, tester, one, options);
    prover.run();
    has_solver = has_solver && prover.has_solver();
    scope = prover.scope();
    obstacle = prover.obstacle();
    return prover.counterexample();
  });
  if (tested.finding != Verdict::Finding::holds) {
    const bool is_refuted = tested.finding == Verdict::Finding::refuted;
    const std::string text = tested.text.substr(0, tested.text.size() - 1);
    if (is_refuted) return {tested.name, ProofReport::Finding::refuted, "", text};
    return {tested.name, ProofReport::Finding::untested, "",
            obstacle.empty() ? text : concat(text, ". It has no proof: ", obstacle)};
  }
  if (!scope.empty()) return {tested.name, ProofReport::Finding::proved, scope};
  return {tested.name, ProofReport::Finding::tested, concat(tested.instances, " instances"), obstacle};
}

#ifdef GRAFT_DEFINES_EVAL
GRAFT_ENTRY ProofReport prove_rules(RuleSpan set, Span<const OpDef* const> named, const Backend& backend,
                                    const ProofOptions& options) {
  const Result<Context> context = context_for(named, options.holds);
  const Backend extended = with_edge_kernels(backend);
  proof::Semantics semantics(extended);
  ProofReport proofs;
  set.for_each(
      [&](RuleSpan one) { proofs.rules.push_back(prove_rule(context, semantics, one, options, proofs.has_solver)); });
  return proofs;
}
#endif

} // namespace graft::detail
