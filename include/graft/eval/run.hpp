// Runs a graph.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <graft/eval/backend.hpp>
#include <graft/eval/run/executor.hpp>
#include <graft/eval/run/input_check.hpp>
#include <graft/eval/run/runnable.hpp>
#include <limits>
#include <memory>
#include <random>
#include <span>
#include <vector>

namespace graft {

/// For `run` and an `Interpreter`.
struct RunOptions {
  /// 0 stands for one per core.
  std::size_t threads = 0;
  /// Random ops draw from graft's own generator: the numbers are distributed as PyTorch's, but are not the same.
  std::uint64_t seed = 0;
  /// The run fails rather than let `RunResult::peak_bytes` pass this.
  std::size_t most_bytes = std::numeric_limits<std::size_t>::max();
  /// If given, it is told before each node how many of how many have run.
  std::function<void(std::size_t done, std::size_t total)> progress{};
};

/// What one call of a graph gives.
struct RunResult {
  std::vector<Datum> outputs{};
  /// The most memory that tensors held at one time, not counting inputs and weights.
  std::size_t peak_bytes = 0;
};

/// An error that names every op of the graph which the back end cannot run, if there is any.
inline Status check_runnable(const Graph& graph, const Backend& backend) {
  return detail::RunnableCheck(backend).check(graph);
}

namespace detail {

inline std::string input_label(const Graph& graph, ValueId input, std::size_t number) {
  return concat("input.", number, graph.name(input).empty() ? "" : concat(" (", graph.name(input), ')'));
}

/// What lasts from one run to the next.
struct Runtime {
  explicit Runtime(RunOptions given) : options(std::move(given)), workers(options.threads), generator(options.seed) {}

  /// Checks nothing beforehand.
  Result<RunResult> run(const Graph& graph, const Backend& backend, std::vector<Datum> inputs) {
    const Setting threads(Workers::current, &workers);
    const Setting meter(Meter::current, std::make_shared<Meter>(options.most_bytes));
    std::size_t done = 0;
    const auto on_node = [&](NodeId) {
      if (options.progress) options.progress(done++, graph.size());
    };
    return catching([&]() -> Result<RunResult> {
      std::vector<Datum> outputs =
          Executor(graph.store().context(), backend, generator).run(graph, std::move(inputs), on_node);
      return RunResult{std::move(outputs), Meter::current->peak()};
    });
  }

  RunOptions options;
  Workers workers;
  std::mt19937_64 generator;
};

} // namespace detail

/// Runs the graph on one datum for each of its inputs, which it writes if the graph does. Before any node runs, it
/// names all ops that cannot, or else all inputs that do not fit.
inline Result<RunResult> run(const Graph& graph, const Backend& backend, std::span<const Datum> inputs,
                             RunOptions options = {}) {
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

inline Result<RunResult> run(const Graph& graph, const Backend& backend, std::initializer_list<Datum> inputs,
                             RunOptions options = {}) {
  return run(graph, backend, std::span(inputs.begin(), inputs.size()), std::move(options));
}

} // namespace graft
