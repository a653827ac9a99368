// Tests rules on random instances, with a back end of the caller's. holds.hpp brings the built-in one.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <graft/aten/aten.hpp>
#include <graft/eval/rule_testing/tester.hpp>
#include <graft/pattern/rules.hpp>
#include <graft/pattern/table/ops_in.hpp>
#include <optional>
#include <ostream>
#include <span>
#include <string>
#include <vector>

namespace graft {

/// A graph on which a rule fires, for one whose instances are too rare to be found at random.
struct Example {
  /// The rule's name.
  std::string rule;
  /// Adds tensor inputs, nodes and outputs. The values are drawn, and the sizes, dtypes, strides and attributes varied.
  std::function<void(GraphBuilder&)> build;
};

/// How `holds` searches.
struct HoldsOptions {
  std::uint64_t seed = 0;
  /// The number of instances on which each rule is to fire. The search for them gives up after 40 times as many.
  std::size_t instances = 200;
  std::vector<Example> examples{};
  /// Further ops: those that only callbacks or definitions build, and those of a `RuleList`. PyTorch's need not be in
  /// it.
  std::optional<Context> context{};
};

/// What `holds` has found. As a condition it is true if every rule holds, and it prints as those that do not.
struct Verdict {
  enum class Finding : std::uint8_t { holds, refuted, untested };
  struct OfRule {
    std::string_view name;
    Finding finding = Finding::holds;
    /// The number of instances on which it fired and held.
    std::size_t instances = 0;
    /// The seed and a counterexample, or why it is untested; empty if it holds.
    std::string text{};
  };

  /// In the order of the set.
  std::vector<OfRule> rules{};

  explicit operator bool() const {
    return std::ranges::count(rules, Finding::holds, &OfRule::finding) == std::ssize(rules);
  }

  friend std::ostream& operator<<(std::ostream& out, const Verdict& verdict) {
    if (verdict) return out << "every rule holds";
    for (const OfRule& rule : verdict.rules) out << (rule.text.empty() ? "" : "\n") << rule.text;
    return out;
  }
};

namespace detail {

inline Result<Context> context_for(std::span<const OpDef* const> named, const HoldsOptions& options) {
  constexpr auto always = ops(aten::all_ops, given, seen);
  std::vector<const OpDef*> defs(always.begin(), always.end());
  defs.insert(defs.end(), named.begin(), named.end());
  for (const OpInfo& op : options.context ? options.context->ops() : std::span<const OpInfo>()) defs.push_back(op.def);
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

inline Verdict::OfRule test_rule(const Result<Context>& context, const Backend& backend, RuleSpan one,
                                 const HoldsOptions& options) {
  const RuleTable& rule = one.tables.front();
  const auto untested = [&](const auto&... why) {
    return Verdict::OfRule{rule.name, Verdict::Finding::untested, 0,
                           concat("the rule ", rule.name, " is untested: ", why..., '\n')};
  };
  if (!context) return untested(context.error().message);
  for (const std::span<const Step> side : {rule.left, rule.right, rule.guard}) {
    for (const Step& step : side) {
      for (const Callee& callee : step.callees) {
        if (find_op(*context, *callee.op) == nullptr)
          return untested("give the options a context with ", callee.op->name);
      }
    }
  }
  const Result<Rewriter> rewriter = rewriter_of(*context, one);
  if (!rewriter) return untested(rewriter.error().message);
  RuleTester tester(*context, backend, *rewriter, rule, one.literals, options.seed);
  const Result<std::vector<Instance>> examples = examples_for(rule.name, *context, options, tester.arena());
  if (!examples) return untested(examples.error().message);

  if (const std::optional<std::string> counterexample = tester.search(*examples, options.instances)) {
    return {rule.name, Verdict::Finding::refuted, tester.fired(),
            concat("the rule ", rule.name, " does not hold (seed ", options.seed, "):\n", *counterexample)};
  }
  if (tester.fired() > 0) return {rule.name, Verdict::Finding::holds, tester.fired()};
  return untested("it fired on no instance (seed ", options.seed, "), mostly because ", tester.main_obstacle(),
                  "; give it an example");
}

inline Verdict test_rules(RuleSpan set, const Result<Context>& context, const Backend& backend,
                          const HoldsOptions& options) {
  const Backend extended = with_edge_kernels(backend);
  Verdict verdict;
  set.for_each([&](RuleSpan one) { verdict.rules.push_back(test_rule(context, extended, one, options)); });
  return verdict;
}

} // namespace detail

/// Builds random instances of each rule's left side, applies the rule, runs both sides and compares: exactly, unless
/// the rule has said otherwise. A rule that fires on no instance is untested, which is a failure too.
template <RuleSet Set>
Verdict holds(const Set& set, const Backend& backend, const HoldsOptions& options = {}) {
  using detail::span_of;
  return detail::test_rules(span_of(set), detail::context_for(detail::ops_in<Set>(), options), backend, options);
}

} // namespace graft
