// Passes, and running several of them.
#pragma once

#include <graft/rewrite/rewrite.hpp>
#include <vector>

namespace graft {

/// A named change to a graph. Its report has an entry for each rule, or for each kind of change that it makes.
struct Pass {
  std::string name;
  /// One line, for a list of passes.
  std::string summary;
  detail::Callable<Result<Report>(Graph&)> run;
  /// Those that it applies, for `graft prove`. `rule_pass` and `pipeline` fill them in.
  RuleList rules{};
};

/// What one pass of `run_passes` did.
struct PassReport {
  std::string name;
  double seconds = 0;
  /// Not counting those in subgraphs.
  std::size_t nodes_before = 0;
  std::size_t nodes_after = 0;
  Report report{};
};

namespace detail {

/// Applies the rules, but those that hold only for finite values only if the graph's store allows fast math.
template <RewritableGraph G>
Result<Report> rewrite_as_pass(G& graph, const RuleList& set) {
  Vector<std::string_view> inexact;
  for (const RuleTable& rule : span_of(set).tables) {
    if (rule.caveats.finite_only) inexact.push_back(rule.name);
  }
  if (inexact.empty() || graph.store().allows_fast_math()) return rewrite(graph, set, {.timed = true});
  Report held_back;
  const Gate gate(graph.store().gate(), [&](const Graph&, std::string_view rule, Span<const NodeId>) {
    if (!lean::contains(inexact, rule)) return std::string_view();
    entry_for(held_back, rule);
    return std::string_view("it holds only for finite values, and so needs --fast-math");
  });
  Result<Report> report = rewrite(graph, set, {.timed = true});
  for (std::size_t i = 0; report && i < held_back.rules.size(); ++i)
    report->notes.push_back(concat("left the matches of ", held_back.rules[i].name, ", which needs --fast-math"));
  return report;
}

/// As a template it compiles the walker only where a pass is made.
template <RewritableGraph G>
Pass pass_of_rules(std::string name, std::string summary, RuleSpan set) {
  return {std::move(name), std::move(summary), [all = RuleList(set)](G& graph) { return rewrite_as_pass(graph, all); },
          RuleList(set)};
}
#ifdef GRAFT_COMPILED
extern template Pass pass_of_rules<Graph>(std::string, std::string, RuleSpan);
#endif

} // namespace detail

/// The pass that applies a set of rules. One that says `for_finite_values` applies only after `Store::allow_fast_math`.
template <RuleSet Set>
Pass rule_pass(std::string name, std::string summary, const Set& set) {
  if constexpr (detail::MistakenSet<Set>) detail::undefined(detail::verdict<"", detail::SetCheck<Set>>());
  using detail::span_of;
  return detail::pass_of_rules<Graph>(std::move(name), std::move(summary), span_of(set));
}

/// Runs each pass once, in order, up to the first that fails or stops at its limit.
inline Result<std::vector<PassReport>> run_passes(Graph& graph, Span<const Pass> passes) {
  std::vector<PassReport> reports;
  for (const Pass& pass : passes) {
    const std::size_t before = graph.size();
    const detail::Stopwatch start;
    Result<Report> report = pass.run(graph);
    if (!report) return detail::failure(pass.name, ": ", report.error().message);
    reports.push_back({pass.name, start.seconds(), before, graph.size(), *std::move(report)});
    if (reports.back().report.stop == Stop::limit) break;
  }
  return reports;
}

namespace detail {

/// A pass that makes one kind of change, and whose function counts them.
inline Pass counting_pass(std::string_view name, std::string summary, Result<std::size_t> (*run)(Graph&)) {
  return {std::string(name), std::move(summary), [name, run](Graph& graph) -> Result<Report> {
            const Stopwatch start;
            const Result<std::size_t> count = run(graph);
            if (!count) return count.error();
            return Report{{{name, *count, start.seconds()}}};
          }};
}

/// Adds the counts and times of `part` to the entries of the same names.
inline void accumulate(Report& sum, const Report& part) {
  for (const RuleReport& rule : part.rules) {
    RuleReport& entry = entry_for(sum, rule.name);
    entry.count += rule.count;
    entry.seconds += rule.seconds;
    entry.refusal = rule.refusal;
  }
  for (const std::string& note : part.notes) {
    if (!lean::contains(sum.notes, note)) sum.notes.push_back(note);
  }
  sum.frozen.insert(sum.frozen.end(), part.frozen.begin(), part.frozen.end());
  sum.stop = part.stop;
  sum.looping = part.looping;
}

inline Result<Report> run_to_fixed_point(Graph& graph, Span<const Pass> passes) {
  constexpr std::size_t most_rounds = 64;
  Report sum;
  std::vector<std::string_view> active;
  std::size_t idle = 0;
  for (std::size_t turn = 0; idle < passes.size() && sum.stop == Stop::fixed_point; ++turn) {
    const Pass& pass = passes[turn % passes.size()];
    const Result<Report> report = pass.run(graph);
    if (!report) return failure(pass.name, ": ", report.error().message);
    accumulate(sum, *report);
    idle = report->total() == 0 ? idle + 1 : 0;
    if (turn < most_rounds * passes.size()) continue;
    for (const RuleReport& rule : report->rules) {
      if (rule.count > 0) active.push_back(rule.name);
    }
    if (turn + 1 == (most_rounds + 1) * passes.size() && !active.empty()) return Report{sum.rules, Stop::limit, active};
  }
  return sum;
}

} // namespace detail

/// The pass that runs `passes` in turn until none of them changes the graph.
inline Pass pipeline(std::string name, std::string summary, std::vector<Pass> passes) {
  RuleList all;
  for (const Pass& pass : passes) all += pass.rules;
  return {std::move(name), std::move(summary),
          [passes = std::move(passes)](Graph& graph) { return detail::run_to_fixed_point(graph, passes); }, all};
}

} // namespace graft
