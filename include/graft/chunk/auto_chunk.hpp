// Rewrites a graph so that its large intermediates exist only a piece at a time.
#pragma once

#include <algorithm>
#include <cstddef>
#include <graft/chunk/report.hpp>
#include <graft/chunk/respell.hpp>
#include <graft/chunk/round.hpp>
#include <optional>
#include <utility>

namespace graft {
namespace detail::chunker {

inline Status check_chunk_options(const Graph& graph, const ChunkOptions& options) {
  if (options.budget.has_value() == options.pieces.has_value())
    return failure("give either a budget or a number of pieces");
  if (options.pieces == 0U) return failure("the number of pieces must be at least 1");
  if (options.most_pieces < 2) return failure("the most pieces must be at least 2");
  for (const ValueId scale : options.defer_scale_by) {
    if (std::ranges::count(graph.inputs(), scale) == 0) return failure("only the scale by an input can be deferred");
  }
  return {};
}

/// Adds to the report, whose `after` is that of the graph. Returns into how many pieces each of the new ones may be
/// cut again, which is of use where a region has run out of rows.
inline Result<std::size_t> chunk_once(Graph& graph, const ChunkOptions& options, std::size_t most_pieces,
                                      ChunkReport& report) {
  const ChunkRound round(graph, options, most_pieces);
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

inline Result<ChunkReport> chunk_in_rounds(Graph& graph, const ChunkOptions& options, ChunkReport report) {
  remove_dead_code(graph);
  report.after = live_bytes(Tasks(graph));
  if (options.budget && report.after.peak <= *options.budget) return report;
  for (std::size_t most_pieces = options.pieces.value_or(options.most_pieces); most_pieces > 1;) {
    const Result<std::size_t> further = chunk_once(graph, options, most_pieces, report);
    if (!further) return further.error();
    most_pieces = *further;
  }
  return report;
}

/// Chunks a graph or a model and, unless that is enough, also what `respell` makes of it. After an error it is as it
/// was.
template <class Subject>
Result<ChunkReport> better_of_two_spellings(Subject& subject, const ChunkOptions& options, auto respell, auto chunk) {
  Subject chunked = subject;
  Result<ChunkReport> best = chunk(chunked);
  if (!best) return best;
  const bool is_enough = options.pieces == 1U || (options.budget && !best->obstacle);
  Result<ChunkReport> second = !is_enough && respell(subject) ? chunk(subject) : Error{};
  if (second && !second->regions.empty() && second->after.peak < best->after.peak) return second;
  subject = std::move(chunked);
  return best;
}

} // namespace detail::chunker

/// Cuts regions of the graph into pieces, which are unrolled, until its peak of `live_bytes` is within the budget. If
/// that cannot be, the graph is the best that was found, and the report has the obstacle. The peak never rises.
///
/// Ops are cut as their dim maps say. Random ops and writes are not cut, and keep their order; subgraphs stay as they
/// are. Dead code goes. The context needs the stock ops. After an error the graph is as it was.
inline Result<ChunkReport> auto_chunk(Graph& graph, const ChunkOptions& options) {
  if (const Status status = detail::chunker::check_chunk_options(graph, options); !status) return status.error();
  ChunkReport report;
  if (const detail::chunker::Tasks tasks(graph); tasks.is_bounded()) report.before = detail::chunker::live_bytes(tasks);
  else return ChunkReport{.obstacle = detail::chunker::why_unbounded(tasks)};

  return detail::chunker::better_of_two_spellings(
      graph, options, [](Graph& other) { return detail::chunker::Respeller(other).run() > 0; },
      [&](Graph& one) { return detail::chunker::chunk_in_rounds(one, options, report); });
}

} // namespace graft
