// Tests each rule of a set.
#pragma once

#include <graft/aten/aten.hpp>
#include <graft/eval/rule_testing/tester.hpp>
#include <graft/eval/rule_testing/verdict.hpp>
#include <vector>

namespace graft::detail {

inline Result<Context> context_for(Span<const OpDef* const> named, const HoldsOptions& options) {
  constexpr auto always = ops(aten::all_ops, given, seen);
  std::vector<const OpDef*> defs(always.begin(), always.end());
  defs.insert(defs.end(), named.begin(), named.end());
  for (const OpInfo& op : options.context ? options.context->ops() : Span<const OpInfo>()) defs.push_back(op.def);
  return Context::make(defs);
}

inline Result<std::vector<Instance>> examples_for(std::string_view rule, const Context& context,
                                                  const HoldsOptions& options, Arena& arena) {
  std::vector<Instance> instances;
  for (const Example& example : options.examples) {
    if (example.rule != rule) continue;
    Graph graph(context);
    GraphBuilder build(graph);
    example.build(build);
    Result<Instance> instance = build.status() ? instance_of(graph, arena) : build.status().error();
    if (!instance) return failure("an example is of no use: ", instance.error().message);
    instances.push_back(*std::move(instance));
  }
  return instances;
}

/// Gives the text of a counterexample, if it finds one.
using FurtherSearch = FunctionRef<std::optional<std::string>(RuleTester&)>;

/// `further` runs if the random search finds nothing.
inline Verdict::OfRule test_rule(const Result<Context>& context, const Backend& backend, RuleSpan one,
                                 const HoldsOptions& options, FurtherSearch further) {
  const RuleTable& rule = one.tables.front();
  const auto untested = [&](const auto&... why) {
    return Verdict::OfRule{rule.name, Verdict::Finding::untested, 0,
                           concat("the rule ", rule.name, " is untested: ", why..., '\n')};
  };
  if (!context) return untested(context.error().message);
  for (const Span<const Step>& side : {rule.left, rule.right, rule.guard}) {
    for (const Step& step : side) {
      for (const Callee& callee : step.head->callees) {
        if (context->find(*callee.op) == nullptr) return untested("give the options a context with ", callee.op->name);
      }
    }
  }
  const Result<Rewriter> rewriter = rewriter_of(*context, one);
  if (!rewriter) return untested(rewriter.error().message);
  RuleTester tester(*context, backend, *rewriter, rule, one.literals, options.seed);
  for (const Precondition& precondition : options.preconditions) {
    if (precondition.rule != rule.name) continue;
    const auto is_its_capture = [&](const Step& step) {
      return step.action == Action::capture && step.size == 1 && step.head->name == precondition.capture;
    };
    if (lean::none_of(rule.left, is_its_capture))
      return untested("a precondition names `", precondition.capture, "`, which is no input of its left side");
    tester.assume(precondition);
  }
  const Result<std::vector<Instance>> examples = examples_for(rule.name, *context, options, tester.arena());
  if (!examples) return untested(examples.error().message);

  std::optional<std::string> counterexample = tester.search(*examples, options.instances);
  if (!counterexample) counterexample = further(tester);
  if (counterexample) {
    return {rule.name, Verdict::Finding::refuted, tester.fired(),
            concat("the rule ", rule.name, " does not hold (seed ", options.seed, "):\n", *counterexample)};
  }
  if (tester.fired() > 0) return {rule.name, Verdict::Finding::holds, tester.fired()};
  return untested("it fired on no instance (seed ", options.seed, "), mostly because ", tester.main_obstacle(),
                  "; give it an example");
}

#ifdef GRAFT_DEFINES_EVAL
GRAFT_ENTRY Verdict test_rules(RuleSpan set, Span<const OpDef* const> named, const Backend& backend,
                               const HoldsOptions& options) {
  const Result<Context> context = context_for(named, options);
  const Backend extended = with_edge_kernels(backend);
  Verdict verdict;
  const auto no_further = [](RuleTester&) { return std::optional<std::string>(); };
  set.for_each([&](RuleSpan one) { verdict.rules.push_back(test_rule(context, extended, one, options, no_further)); });
  return verdict;
}
#endif

} // namespace graft::detail
