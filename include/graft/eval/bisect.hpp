// Checks passes by running a model before and after them, and finds the rewrite that is to blame.
#pragma once

#include <graft/eval/difference.hpp>
#include <graft/eval/interpreter.hpp>
#include <graft/eval/model_pass.hpp>
#include <graft/eval/tensor_files.hpp>
#include <limits>
#include <vector>

namespace graft {

/// The first rewrite after which a model computes something else.
struct BadRewrite {
  /// Empty if the passes did no harm when they were repeated.
  std::string pass{};
  /// Empty if the pass does not ask `Graph::allows` before the change.
  std::string rule{};
  /// The node that was replaced, with its module and source line.
  std::string node{};
  /// Its number among the rewrites of the pass, from 1.
  std::size_t number = 0;
  /// What differs after it.
  std::string difference{};
};

/// For people, in one line.
inline std::string to_string(const BadRewrite& bad) {
  if (bad.pass.empty()) return detail::concat("after the passes, but not when they are repeated, ", bad.difference);
  if (bad.rule.empty()) return detail::concat("after the pass ", bad.pass, ", ", bad.difference);
  return detail::concat("after the rule ", bad.rule, " at ", bad.node, ", which is rewrite ", bad.number,
                        " of the pass ", bad.pass, ", ", bad.difference);
}

namespace detail {

/// All that a caller can see of a model: its outputs, its inputs afterwards and, since it may have state, the outputs
/// of a second call.
inline Result<std::vector<NamedDatum>> observe(const Model& model, const Backend& backend, Span<const Datum> inputs) {
  Result<Interpreter> interpreter = Interpreter::make(model, backend);
  if (!interpreter) return interpreter.error();
  return catching([&]() -> Result<std::vector<NamedDatum>> {
    Store store(model.graph().store().context());
    const auto copied = [&](const Datum& datum) {
      return datum.tensor ? Datum(copy_ordered_like(datum.tensor, *type_of(store, datum.tensor))) : datum;
    };
    std::vector<NamedDatum> seen;
    for (const std::string_view call : {"", " of a second call"}) {
      std::vector<Datum> own;
      for (const Datum& input : inputs) own.push_back(copied(input));
      const RunResult run = or_refuse((*interpreter)(own));
      for (std::size_t i = 0; i < run.outputs.size(); ++i)
        seen.push_back({concat("output ", i, call), copied(run.outputs[i])});
      for (std::size_t i = 0; i < own.size() && call.empty(); ++i)
        seen.push_back({concat("input ", i, " after the call"), own[i]});
    }
    return seen;
  });
}

class Bisection {
public:
  Bisection(std::vector<NamedDatum> expected, Span<const Datum> inputs, const PassOptions& options)
      : expected_(std::move(expected)), inputs_(inputs), options_(&options) {}

  std::optional<std::string> difference_of(const Model& model) const {
    const Result<std::vector<NamedDatum>> seen = observe(model, options_->backend, inputs_);
    if (!seen) return concat("the model fails: ", seen.error().message);
    if (seen->size() != expected_.size()) return "the model has another number of outputs";
    for (std::size_t i = 0; i < expected_.size(); ++i) {
      if (const auto found = difference(expected_[i].datum, (*seen)[i].datum, {.rounding = true}))
        return concat(expected_[i].name, ' ', *found);
    }
    return std::nullopt;
  }

  /// Nothing if no pass makes a difference.
  Result<std::optional<BadRewrite>> find(Model model, Span<const ModelPass> passes) const {
    for (const ModelPass& pass : passes) {
      Model after = model;
      Result<BadRewrite> bad = attempt(after, pass, std::numeric_limits<std::size_t>::max());
      if (!bad) return bad.error();
      if (bad->difference.empty()) {
        model = std::move(after);
        continue;
      }
      // No run with fewer than `low` rewrites is known to be bad.
      for (std::size_t low = 0; low < bad->number;) {
        const std::size_t middle = low + (bad->number - low) / 2;
        after = model;
        Result<BadRewrite> partial = attempt(after, pass, middle);
        if (!partial) return partial.error();
        if (partial->difference.empty()) low = middle + 1;
        else bad = std::move(partial);
      }
      return std::optional(*bad);
    }
    return std::optional<BadRewrite>();
  }

private:
  /// Runs the pass up to that many rewrites, and describes the last.
  Result<BadRewrite> attempt(Model& model, const ModelPass& pass, std::size_t most) const {
    BadRewrite last{.pass = pass.name};
    std::size_t to_describe = most;
    const auto run = [&](Model& changed) {
      last.number = 0;
      const Gate gate(changed.graph().store().gate(),
                      [&](const Graph& graph, std::string_view rule, auto nodes) -> std::string_view {
                        if (last.number == most) return "the search for a bad rewrite stops before it";
                        if (++last.number == to_describe)
                          last.rule = rule, last.node = describe_node(graph, nodes.front());
                        return {};
                      });
      return pass.run(changed, *options_);
    };
    // Naming a node takes time in proportion to its graph, so a first run finds the number of the last.
    if (most == std::numeric_limits<std::size_t>::max()) {
      Model counted = model;
      static_cast<void>(run(counted));
      to_describe = last.number;
    }
    if (const Result<Report> report = run(model); !report) return failure(pass.name, ": ", report.error().message);
    last.difference = difference_of(model).value_or("");
    return last;
  }

  std::vector<NamedDatum> expected_;
  Span<const Datum> inputs_;
  const PassOptions* options_;
};

} // namespace detail

/// Compares `after`, which `passes` have made of `before`, with that on the inputs: the outputs of two calls and the
/// writes, floats within the rounding of their dtype. If they differ it runs the passes again, in part, to find a
/// rewrite that turns a good model into a bad one. An error means that `before` cannot be run.
inline Result<std::optional<BadRewrite>> find_bad_rewrite(const Model& before, const Model& after,
                                                          Span<const ModelPass> passes, const PassOptions& options,
                                                          Span<const Datum> inputs) {
  Result<std::vector<NamedDatum>> expected = detail::observe(before, options.backend, inputs);
  if (!expected) return expected.error();
  const detail::Bisection bisection(*std::move(expected), inputs, options);
  const std::optional<std::string> difference = bisection.difference_of(after);
  if (!difference) return std::optional<BadRewrite>();
  Result<std::optional<BadRewrite>> found = bisection.find(before, passes);
  if (!found || *found) return found;
  return std::optional(BadRewrite{.difference = *difference});
}

} // namespace graft
