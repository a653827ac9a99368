// Rewrites a graph so that its large intermediates exist only a piece at a time.
#pragma once

#include <algorithm>
#include <graft/chunk/plan/round.hpp>
#include <graft/chunk/plan/spelling.hpp>
#include <graft/chunk/report.hpp>
#include <vector>

namespace graft {
namespace detail::chunker {

inline Status check_chunk_options(const Graph& graph, const ChunkOptions& options) {
  if (options.budget.has_value() == options.pieces.has_value())
    return failure("give either a budget or a number of pieces");
  if (options.pieces == 0U) return failure("the number of pieces must be at least 1");
  if (options.most_pieces < 2) return failure("the most pieces must be at least 2");
  for (const ValueId scale : options.defer_scale_by) {
    if (!lean::contains(graph.inputs(), scale)) return failure("only the scale by an input can be deferred");
  }
  return {};
}

/// Adds to the report, whose `after` is that of the graph. Returns into how many pieces each of the new ones may be
/// cut again, which is of use where a region has run out of rows.
inline Result<std::size_t> chunk_once(Graph& graph, const ChunkOptions& options, std::size_t most_pieces,
                                      DefinitionBytes& inner, ChunkReport& report) {
  const ChunkRound round(graph, options, most_pieces, inner);
  Result<ChunkRound::Outcome> outcome = round.run();
  if (!outcome) return outcome.error();
  const bool gains = !round.regions().empty() && outcome->live.peak < report.after.peak;
  const bool is_met = gains && (!options.budget || outcome->live.peak <= *options.budget);
  if (is_met) report.obstacle.reset();
  else if (gains || !report.obstacle) report.obstacle = round.obstacle();
  if (!gains) return 0;

  std::size_t exhausted = 0;
  for (std::size_t i = 0; i < outcome->counts.size(); ++i) {
    ChunkedRegion& region = report.regions.emplace_back(round.regions()[i]);
    region.pieces = outcome->counts[i];
    const bool is_at_peak = with_slack(outcome->peaks[i]) >= outcome->live.peak;
    if (is_at_peak && region.pieces == region.rows) exhausted = std::max(exhausted, region.pieces);
  }
  report.after = std::move(outcome->live);
  graph = std::move(outcome->graph);
  return is_met || exhausted == 0 ? 0 : most_pieces / exhausted;
}

/// Finds the regions in a copy in which all is spelled out, and then chunks one in which only they are.
class Chunker {
public:
  Chunker(const ChunkOptions& options, const Definitions& definitions, const InputFacts& inputs)
      : options_(&options), inputs_(&inputs), inner_(definitions) {}

  /// Leaves the graph that it has chosen in `chunked`, if it has chosen one.
  Result<ChunkReport> run(const Graph& graph, std::optional<Graph>& chunked) {
    const Unwatched quiet(graph.store());
    const Tasks tasks = inner_.tasks_of(graph);
    if (!tasks.is_bounded()) return ChunkReport{.obstacle = why_unbounded(tasks)};
    const LiveBytes before = live_bytes(tasks);
    if (options_->pieces == 1U || fits(before)) return ChunkReport{before, before};

    Attempt plain{graph};
    remove_dead_code(plain.graph);
    plain.report.after = live_bytes(inner_.tasks_of(plain.graph));
    std::optional<Attempt> best;
    for (const SpellingDepth depth : {SpellingDepth::shallow, SpellingDepth::deep}) {
      if (fits(plain.report.after) || (best && fits(best->report.after))) break;
      std::optional<Attempt> spelled = with_needed_spellings(plain.graph, depth, true);
      if (!spelled && depth == SpellingDepth::shallow) {
        if (const Status status = chunk_as_it_is(plain, best); !status) return status.error();
      }
      if (spelled && spelled->report.after.peak < (best ? *best : plain).report.after.peak) best = std::move(spelled);
    }
    if (!best || !fits(best->report.after)) {
      if (const Status status = chunk_as_it_is(plain, best); !status) return status.error();
    }
    if (!best && !fits(plain.report.after)) return ChunkReport{before, before, {}, plain.report.obstacle};
    Attempt& chosen = best ? *best : plain;
    chunked = std::move(chosen.graph);
    chosen.report.before = before;
    return std::move(chosen.report);
  }

private:
  struct Attempt {
    Graph graph;
    ChunkReport report{};
  };

  bool fits(const LiveBytes& live) const { return options_->budget && live.peak <= *options_->budget; }

  /// Makes that the best attempt unless it gains nothing or is worse. `plain` only gets the obstacle.
  Status chunk_as_it_is(Attempt& plain, std::optional<Attempt>& best) {
    if (std::exchange(has_tried_as_it_is_, true) || fits(plain.report.after)) return {};
    Graph graph = plain.graph;
    Result<ChunkReport> report = chunk_in_rounds(graph);
    if (!report) return report.error();
    if (report->regions.empty()) plain.report.obstacle = report->obstacle;
    else if (!best || report->after.peak <= best->report.after.peak)
      best = Attempt{std::move(graph), *std::move(report)};
    return {};
  }

  Result<ChunkReport> chunk_in_rounds(Graph& graph) {
    remove_dead_code(graph);
    const Tasks tasks = inner_.tasks_of(graph);
    if (!tasks.is_bounded()) return Error{to_string(why_unbounded(tasks))};
    ChunkReport report{.after = live_bytes(tasks)};
    // A spelling may fit as it is, but nothing is spelled out without a region.
    ChunkOptions options = *options_;
    if (fits(report.after)) options.budget = report.after.peak - 1;
    for (std::size_t most_pieces = options.pieces.value_or(options.most_pieces); most_pieces > 1;) {
      const Result<std::size_t> further = chunk_once(graph, options, most_pieces, inner_, report);
      if (!further) return further.error();
      most_pieces = *further;
    }
    return report;
  }

  /// Gives nothing if no region needs a spelling of that depth.
  std::optional<Attempt> with_needed_spellings(const Graph& graph, SpellingDepth depth, bool may_inline) {
    NodeChoice all;
    for (const NodeId node : graph.nodes()) all.push_back(may_inline || !graph.form(node).has_subgraphs);
    Spelling full(graph, *inputs_, inner_);
    if (!full.spell(all, depth) || !lean::contains(full.changed(), true)) return std::nullopt;
    Result<ChunkReport> lowest = chunk_in_rounds(full.graph());
    if (!lowest || lowest->regions.empty()) return std::nullopt;

    NodeChoice needed = full.needed_by_regions();
    bool needs_all = true;
    bool needs_a_block = false;
    std::size_t place = 0;
    for (const NodeId node : graph.nodes()) {
      needs_all = needs_all && (needed[place] || !full.changed()[place]);
      needs_a_block = needs_a_block || (needed[place] && full.changed()[place] && graph.form(node).has_subgraphs);
      ++place;
    }
    if (needs_a_block) {
      // The nodes of its body are then chosen one by one.
      Spelling opened(graph, *inputs_, inner_);
      opened.inline_blocks(needed);
      if (std::optional<Attempt> found = with_needed_spellings(opened.graph(), depth, false)) return found;
    }
    const std::size_t enough = fits(lowest->after) ? *options_->budget : with_slack(lowest->after.peak);
    for (int attempt = 0; attempt < most_attempts && !needs_all; ++attempt) {
      Spelling partial(graph, *inputs_, inner_);
      Result<ChunkReport> report = partial.spell(needed, depth) ? chunk_in_rounds(partial.graph()) : Error{};
      if (!report) break;
      if (!report->regions.empty() && report->after.peak <= enough)
        return Attempt{std::move(partial.graph()), *std::move(report)};
      partial.choose_above(report->after.at_nodes, enough, needed);
    }
    return Attempt{std::move(full.graph()), *std::move(lowest)};
  }

  static constexpr int most_attempts = 3;

  const ChunkOptions* options_;
  const InputFacts* inputs_;
  DefinitionBytes inner_;
  bool has_tried_as_it_is_ = false;
};

inline Result<ChunkReport> chunk(Graph& graph, const Definitions& definitions, const ChunkOptions& options,
                                 const InputFacts& inputs) {
  if (const Status status = check_chunk_options(graph, options); !status) return status.error();
  std::optional<Graph> chunked;
  Result<ChunkReport> report = Chunker(options, definitions, inputs).run(graph, chunked);
  if (!chunked) return report;
  // The search works on copies, so all of it is one change.
  std::vector<NodeId> replaced;
  for (const NodeId node : graph.nodes()) {
    if (chunked->is_erased(node)) replaced.push_back(node);
  }
  if (!replaced.empty() && !Edit(graph, "chunk").allows(replaced)) return ChunkReport{report->before, report->before};
  graph = *std::move(chunked);
  return report;
}

} // namespace detail::chunker

/// Cuts regions of the graph into pieces, which are unrolled, until its peak of `live_bytes` is within the budget. If
/// that cannot be, the graph is the best that was found, and the report has the obstacle. The peak never rises.
///
/// Ops are cut as their dim maps say, and spelled out only where a region needs that. Random ops and the writes to
/// inputs are not cut, and keep their order. Dead code goes with the first region, or if that alone meets the budget;
/// otherwise a graph without regions is as it was, as it is after an error. The context needs the stock ops.
inline Result<ChunkReport> auto_chunk(Graph& graph, const Definitions& definitions, const ChunkOptions& options) {
  return detail::chunker::chunk(graph, definitions, options, {});
}

/// The same for a graph of Core ATen and of ops that are declared with their definitions.
inline Result<ChunkReport> auto_chunk(Graph& graph, const ChunkOptions& options) {
  return auto_chunk(graph, Definitions(), options);
}

} // namespace graft
