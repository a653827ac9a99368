// Runs a graph.
#pragma once

#include <graft/eval/backend.hpp>
#include <graft/eval/run/options.hpp>
#include <graft/graph/graph.hpp>
#include <initializer_list>

namespace graft {

/// An error that names every op of the graph which the back end cannot run, if there is any.
GRAFT_ENTRY Status check_runnable(const Graph& graph, const Backend& backend);

/// Runs the graph on one datum for each of its inputs, which it writes if the graph does. Before any node runs, it
/// names all ops that cannot, or else all inputs that do not fit.
GRAFT_ENTRY Result<RunResult> run(const Graph& graph, const Backend& backend, Span<const Datum> inputs,
                                  RunOptions options = {});

inline Result<RunResult> run(const Graph& graph, const Backend& backend, std::initializer_list<Datum> inputs,
                             RunOptions options = {}) {
  return run(graph, backend, Span(inputs.begin(), inputs.size()), std::move(options));
}

} // namespace graft

#ifndef GRAFT_COMPILED
#include <graft/eval/run/runtime.hpp>
#endif
