// A call of a model that goes on a node at a time, when it is told to.
#pragma once

#include <graft/eval/interpreter.hpp>
#include <vector>

namespace graft::detail {

class SteppedCall {
public:
  /// Refuses inputs that do not fit.
  SteppedCall(Interpreter& interpreter, Span<const Datum> given)
      : interpreter_(&interpreter), inputs_(or_refuse(interpreter.all_inputs(given))),
        executor_(interpreter.model_->graph().store().context(), *interpreter.backend_,
                  interpreter.runtime_->generator),
        progress_(executor_, interpreter.model_->graph(), inputs_) {}

  /// False at the end, and after an error, which `finish` gives.
  bool step() {
    if (!status_ || !progress_.next()) return false;
    const Setting threads(Workers::current, &interpreter_->runtime_->workers);
    status_ = catching([&]() -> Status { return progress_.step(), Done{}; });
    return static_cast<bool>(status_);
  }

  /// Runs the rest, and gives the outputs that go to the caller.
  Result<std::vector<Datum>> finish() {
    while (step()) {
    }
    if (!status_) return status_.error();
    return catching(
        [&]() -> Result<std::vector<Datum>> { return interpreter_->deliver(progress_.outputs(), inputs_); });
  }

private:
  Interpreter* interpreter_;
  std::vector<Datum> inputs_;
  Executor executor_;
  Executor::Progress progress_;
  Status status_;
};

} // namespace graft::detail
