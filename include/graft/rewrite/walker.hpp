// Applies a set of rules to a graph until none applies.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <graft/rewrite/decision_tree.hpp>
#include <graft/rewrite/editor.hpp>
#include <graft/rewrite/matcher.hpp>
#include <graft/rewrite/planner.hpp>
#include <graft/rewrite/report.hpp>
#include <graft/rewrite/worklist.hpp>
#include <span>
#include <string_view>
#include <vector>

namespace graft::detail {

using Clock = std::chrono::steady_clock;
inline double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

template <RewritableGraph G>
class Walker {
public:
  using Node = typename G::NodeRef;

  Walker(std::span<const BoundRule> rules, const DecisionTree& tree, RewriteOptions options)
      : rules_(rules), tree_(&tree), options_(options), tallies_(rules.size()), limit_(options.spare_rewrites) {
    for (const BoundRule& rule : rules) {
      depth_ = std::max(depth_, rule.depth);
      most_tests_ = std::max(most_tests_, rule.tests.size());
    }
  }

  Report run(G& graph) {
    walk(graph);
    Report report{.stop = stopped_ ? Stop::limit : Stop::fixed_point};
    report.rules.resize(rules_.size());
    for (std::size_t i = 0; i < rules_.size(); ++i) {
      const Tally& tally = tallies_[i];
      report.rules[rules_[i].number] = {rules_[i].table.name, tally.count, tally.seconds, std::string(tally.refusal)};
      // New nodes are visited first, so a loop has the end of the run to itself.
      const bool recent = tally.count > 0 && total_ - tally.last < std::min(loop_window, total_ / 2 + 1);
      if (stopped_ && (recent || i == unapplied_)) report.looping.push_back(rules_[i].table.name);
    }
    return report;
  }

private:
  struct Tally {
    std::size_t count = 0;
    /// The number of its latest rewrite among all.
    std::size_t last = 0;
    double seconds = 0;
    std::string_view refusal;
  };

  /// The state for one graph or subgraph.
  struct Scope {
    G& graph;
    Editor<G> editor;
    Worklist<G> worklist;
    Matcher<G> matcher;
  };

  static constexpr std::size_t loop_window = 256;

  void walk(G& graph) {
    if constexpr (HasSubgraphs<G>) walk_subgraphs(graph);
    Scope scope{graph, Editor<G>(graph), {graph, *tree_, depth_}, {graph, most_tests_, shapes_}};
    limit_ += options_.rewrites_per_node * scope.editor.order().node_count();
    for (;;) {
      const std::size_t before = total_;
      for (Node node = scope.worklist.pop(); node != Node{} && !stopped_; node = scope.worklist.pop())
        visit(scope, node);
      if (stopped_ || total_ == before || !scope.worklist.retry_deferred()) return;
      scope.editor.order().rebuild();
    }
  }

  /// Those of an unknown op are left alone, since it may change what the ops in them mean.
  void walk_subgraphs(G& graph) {
    if (graph.subgraph_count() == 0) return;
    for (Node node = graph.first(); node != Node{}; node = graph.next(node)) {
      if (graph.form(node).op->def != nullptr) for_each_subgraph(graph, node, [&](G& body) { walk(body); });
    }
  }

  // One function for the common path; what is rare is marked noinline.
  [[gnu::flatten]] void visit(Scope& scope, Node node) {
    bool blocked = false;
    for (const std::uint32_t rule : tree_->candidates(scope.graph, node, candidates_)) {
      const Clock::time_point start = options_.timed ? Clock::now() : Clock::time_point();
      const bool done = scope.matcher.match(rules_[rule], node,
                                            [&](const auto& match) { return attempt(scope, rule, match, blocked); });
      if (options_.timed) tallies_[rule].seconds += seconds_since(start);
      blocked |= scope.matcher.take_blocked();
      if (done) return;
      if (scope.matcher.take_gave_up()) tallies_[rule].refusal = "it matches in too many ways to try them all";
    }
    if (blocked) scope.worklist.defer(node);
  }

  /// Whether the search at this node is over.
  bool attempt(Scope& scope, std::uint32_t index, const Match<G>& match, bool& blocked) {
    const BoundRule& rule = rules_[index];
    Tally& tally = tallies_[index];
    const Plan& plan = planner_.plan(scope.graph, rule, match, inputs_);
    const Proposal<G> proposal = propose(rule, match, inputs_, plan);
    std::string_view refusal = plan.refusal.empty() ? scope.editor.check(proposal) : plan.refusal;
    if (refusal.empty() && total_ == limit_) {
      unapplied_ = index;
      return stopped_ = true;
    }
    if (refusal.empty()) refusal = scope.editor.objection(proposal);
    if (!refusal.empty()) {
      blocked |= plan.refusal.empty();
      tally.refusal = refusal;
      return false;
    }
    scope.editor.apply(proposal, scope.worklist);
    ++tally.count;
    tally.last = ++total_;
    return true;
  }

  std::span<const BoundRule> rules_;
  const DecisionTree* tree_;
  RewriteOptions options_;
  std::size_t depth_ = 0;
  std::size_t most_tests_ = 0;
  std::vector<Tally> tallies_;
  std::size_t total_ = 0;
  std::size_t limit_;
  bool stopped_ = false;
  std::size_t unapplied_ = 0;
  ShapeLists shapes_;
  Planner<G> planner_;
  typename Planner<G>::Values inputs_;
  DecisionTree::Candidates candidates_;
};

} // namespace graft::detail
