// Runs a graph within its threads and its limit on memory.
#pragma once

#include <graft/eval/backend.hpp>
#include <graft/eval/run/executor.hpp>
#include <graft/eval/run/input_check.hpp>
#include <graft/eval/run/options.hpp>
#include <graft/eval/run/parallel.hpp>
#include <graft/eval/run/runnable.hpp>
#include <memory>
#include <random>
#include <vector>

namespace graft {
namespace detail {

inline std::string input_label(const Graph& graph, ValueId input, std::size_t number) {
  return concat("input.", number, graph.name(input).empty() ? "" : concat(" (", graph.name(input), ')'));
}

/// What lasts from one run to the next.
struct Runtime {
  explicit Runtime(RunOptions given)
      : options(std::move(given)), workers(options.threads), generator{std::mt19937_64(options.seed)} {}

  /// Checks nothing beforehand. `adjust_result` is the executor's.
  Result<RunResult> run(const Graph& graph, const Backend& backend, std::vector<Datum> inputs,
                        void (*adjust_result)(Datum&) = nullptr) {
    const Setting threads(Workers::current, &workers);
    const Setting meter(Meter::current, std::make_shared<Meter>(options.most_bytes));
    std::size_t done = 0;
    const auto on_node = [&](NodeId) {
      if (options.progress) options.progress(done++, graph.size());
    };
    const auto on_inner_node = [&] {
      if (options.progress) options.progress(done - 1, graph.size());
    };
    return catching([&]() -> Result<RunResult> {
      Executor executor(graph.store().context(), backend, generator, on_inner_node, options.memory);
      executor.adjust_result = adjust_result;
      std::vector<Datum> outputs = executor.run(graph, std::move(inputs), on_node);
      return RunResult{std::move(outputs), Meter::current->peak()};
    });
  }

  RunOptions options;
  Workers workers;
  RandomEngine generator;
};

} // namespace detail

#ifdef GRAFT_DEFINES_EVAL
GRAFT_ENTRY Status check_runnable(const Graph& graph, const Backend& backend) {
  return detail::RunnableCheck(backend).check(graph);
}

GRAFT_ENTRY Result<RunResult> run(const Graph& graph, const Backend& backend, Span<const Datum> inputs,
                                  RunOptions options) {
  if (Status runnable = check_runnable(graph, backend); !runnable) return runnable.error();
  if (inputs.size() != graph.inputs().size()) {
    return detail::failure("the graph takes ", graph.inputs().size(), " inputs, but is given ", inputs.size());
  }
  detail::InputCheck check;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    check.add(detail::input_label(graph, graph.inputs()[i], i), graph.type(graph.inputs()[i]), inputs[i]);
  }
  if (Status fit = check.finish(); !fit) return fit.error();
  return detail::Runtime(std::move(options)).run(graph, backend, {inputs.begin(), inputs.end()});
}
#endif

} // namespace graft
