// Applying rules to a graph.
#pragma once

#include <graft/graph/concept.hpp>
#include <graft/pattern/rules.hpp>
#include <graft/rewrite/report.hpp>
#include <graft/rewrite/walker.hpp>
#include <graft/support/result.hpp>
#include <span>
#include <utility>
#include <vector>

namespace graft {

class Rewriter;

namespace detail {
/// `literals` are those of all the tables, in turn.
inline Result<Rewriter> rewriter_of(const Context& context, std::span<const RuleTable> tables,
                                    std::span<const Arg> literals);
} // namespace detail

/// A set of rules made ready for the graphs of one context. It is immutable, so threads can share it.
class Rewriter {
public:
  /// Fails if a rule builds an op that the context lacks.
  template <RuleSet Set>
  static Result<Rewriter> make(const Context& context, const Set& set) {
    return detail::rewriter_of(context, Set::tables, set.literals);
  }

  /// Applies the rules, in subgraphs too, until none applies. Fails only if the graph is of another context.
  template <RewritableGraph G>
  Result<Report> operator()(G& graph, RewriteOptions options = {}) const {
    if (graph.store().context() != context_)
      return detail::failure("the graph and the rules are of different contexts");
    return detail::Walker<G>(rules_, tree_, options).run(graph);
  }

private:
  friend Result<Rewriter> detail::rewriter_of(const Context&, std::span<const detail::RuleTable>, std::span<const Arg>);

  Rewriter(Context context, std::vector<detail::BoundRule> rules)
      : context_(std::move(context)), rules_(std::move(rules)), tree_(context_, rules_) {}

  Context context_;
  std::vector<detail::BoundRule> rules_;
  detail::DecisionTree tree_;
};

inline Result<Rewriter> detail::rewriter_of(const Context& context, std::span<const RuleTable> tables,
                                            std::span<const Arg> literals) {
  std::vector<BoundRule> rules;
  for (const RuleTable& table : tables) {
    const std::size_t count = table.left_literals + table.right_literals + table.guard_literals;
    Result<BoundRule> rule = bind_rule(context, table, literals.first(count));
    if (!rule) return rule.error();
    rules.push_back(*std::move(rule));
    literals = literals.subspan(count);
  }
  return Rewriter(context, std::move(rules));
}

/// Makes a `Rewriter` and runs it once.
template <RewritableGraph G, RuleSet Set>
Result<Report> rewrite(G& graph, const Set& set, RewriteOptions options = {}) {
  const Result<Rewriter> rewriter = Rewriter::make(graph.store().context(), set);
  return rewriter ? (*rewriter)(graph, options) : rewriter.error();
}

} // namespace graft
