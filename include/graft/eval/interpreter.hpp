// Runs a model, with its weights and its state.
#pragma once

#include <graft/eval/run.hpp>
#include <graft/eval/run/guard_check.hpp>
#include <graft/eval/run/runtime.hpp>
#include <graft/eval/run/weights.hpp>
#include <memory>
#include <vector>

namespace graft {
namespace detail {
class SteppedCall;
} // namespace detail

/// As a module that PyTorch has loaded: what one call writes to a buffer, the next one reads. The model's own weights
/// and its file never change.
class Interpreter {
public:
  /// Fails with the names of all ops that cannot be run. The model and the back end must outlive it, unchanged.
  static Result<Interpreter> make(const Model& model, const Backend& backend, RunOptions options = {}) {
    if (Status runnable = check_runnable(model.graph(), backend); !runnable) return runnable.error();
    return detail::catching([&]() -> Result<Interpreter> { return Interpreter(model, backend, std::move(options)); });
  }

  /// Takes a datum for each input of the kind `user`, and writes it if the model does. Those of the kind `constant`
  /// may all be given too, in their places, and must then be what the model is specialised to. It refuses inputs that
  /// fail a guard of the archive. Gives the outputs that go to the caller; one that is a view of a buffer changes with
  /// it.
  Result<RunResult> operator()(Span<const Datum> given) {
    const Result<std::vector<Datum>> inputs = all_inputs(given);
    if (!inputs) return inputs.error();
    Result<RunResult> run = runtime_->run(model_->graph(), *backend_, *inputs);
    if (!run) return run;
    return detail::catching(
        [&]() -> Result<RunResult> { return RunResult{deliver(run->outputs, *inputs), run->peak_bytes}; });
  }
  Result<RunResult> operator()(std::initializer_list<Datum> given) {
    return (*this)(Span(given.begin(), given.size()));
  }

private:
  friend detail::SteppedCall;

  Interpreter(const Model& model, const Backend& backend, RunOptions options)
      : model_(&model), backend_(&backend), runtime_(std::make_unique<detail::Runtime>(std::move(options))),
        arguments_(detail::arguments_of(model)), guards_(model, arguments_) {
    detail::WeightTensors weights;
    for (const InputSpec& spec : model.inputs()) {
      const ValueId input = model.graph().inputs()[held_.size()];
      const Type& type = model.graph().type(input);
      if (spec.kind == InputKind::user) ++user_inputs_;
      held_.emplace_back();
      if (spec.weight) held_.back() = weights(*spec.weight);
      else if (spec.kind == InputKind::constant && type.kind == TypeKind::integer) held_.back() = Arg(type.value);
      else if (spec.kind != InputKind::user && spec.kind != InputKind::token && detail::is_used(model.graph(), input)) {
        detail::refuse('`', spec.fqn.empty() ? model.graph().name(input) : spec.fqn,
                       type.device == "meta" ? "` was exported on the meta device, and has no values"
                                             : "` has no values, as under FakeTensorMode, or is no plain tensor");
      }
    }
  }

  /// One for each input of the graph, if those that are given fit.
  Result<std::vector<Datum>> all_inputs(Span<const Datum> given) const {
    const Graph& graph = model_->graph();
    const bool has_constants = given.size() == arguments_.size();
    if (given.size() != user_inputs_ && !has_constants) {
      return detail::failure("the model takes ", user_inputs_, " inputs, but is given ", given.size());
    }
    return detail::catching([&]() -> Result<std::vector<Datum>> {
      std::vector<Datum> inputs = held_;
      detail::InputCheck check;
      std::size_t next = 0;
      for (const detail::ModelArgument& argument : arguments_) {
        const bool is_passed = model_->inputs()[argument.input].kind == InputKind::user;
        if (!is_passed && !has_constants) continue;
        const ValueId input = graph.inputs()[argument.input];
        const std::string label = detail::input_label(graph, input, next);
        const Datum& datum = given[next++];
        if (is_passed) check.add(label, graph.type(input), inputs[argument.input] = datum);
        else if (argument.fixed) detail::or_refuse(detail::check_fixed(label, *argument.fixed, datum));
      }
      detail::or_refuse(check.finish());
      detail::or_refuse(detail::check_guards(guards_, arguments_, inputs));
      return inputs;
    });
  }

  /// Carries out the mutations of the signature, and gives the other outputs.
  std::vector<Datum> deliver(Span<const Datum> outputs, Span<const Datum> inputs) const {
    std::vector<Datum> delivered;
    std::vector<std::pair<Tensor, Tensor>> writes;
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      const std::optional<std::size_t> target = model_->mutated_input(i);
      if (target && (!inputs[*target].tensor || !outputs[i].tensor)) detail::refuse("output ", i, " mutates no tensor");
      if (target) writes.emplace_back(inputs[*target].tensor, outputs[i].tensor);
      else if (model_->outputs()[i].kind != OutputKind::token) delivered.push_back(outputs[i]);
    }
    for (const auto& [target, value] : writes) detail::copy_into(target, value);
    return delivered;
  }

  const Model* model_;
  const Backend* backend_;
  std::unique_ptr<detail::Runtime> runtime_;
  std::vector<detail::ModelArgument> arguments_;
  detail::InputGuards guards_;
  /// One for each input of the graph; empty for those that are passed.
  std::vector<Datum> held_;
  std::size_t user_inputs_ = 0;
};

} // namespace graft
