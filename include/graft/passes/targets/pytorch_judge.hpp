// Finds the slots of a call whose dtypes PyTorch refuses.
#pragma once

#include <graft/passes/targets/cpu_kernels.hpp>
#include <graft/passes/targets/dtype_faults.hpp>

namespace graft::detail {

/// PyTorch's rules: an op's declaration and, for a call on the CPU, the kernels that it has there.
class PytorchJudge {
public:
  explicit PytorchJudge(Store& store) : store_(&store), cpu_kernels_(table_of(view_of<CpuKernels>())) {}

  Result<ResultTypes> infer(const Slots& slots) const { return infer_types(*store_, slots.op(), slots.arguments()); }

  /// The slots that the constraints blame, and the results that are recorded with another dtype than they get.
  Blames blame(const Slots& slots) const {
    Blames blames = blame_by_declaration(slots);
    const Result<ResultTypes> inferred = blames.empty() ? infer(slots) : Error{};
    if (!inferred) return blames;
    const Slots truly = slots.giving(*inferred);
    if (is_on_cpu(truly)) blames = blame_by_kernels(truly);
    if (!blames.empty() || inferred->size() != slots.results().size()) return blames;
    for_each_given(slots.call(), "*", [&](const Arg& recorded, std::size_t position, auto item) {
      const Blame slot{position, item, recorded.dtype()};
      if (slots.is_result(slot) && recorded.is_tensor() && truly.at(slot).is_tensor() &&
          truly.at(slot).dtype() != slot.found)
        blames(slot);
    });
    return blames;
  }

private:
  /// The terms of the op, or else of its original; empty if neither is listed.
  Alternatives kernels_of(const OpDef* def) const {
    for (; def != nullptr; def = def->original) {
      if (const auto* const listed = cpu_kernels_->listed.find(def->name())) return *listed;
    }
    return {};
  }

  /// An in-place op that is not listed has the kernels of its twin, which computes in the dtype that it would return.
  Blames blame_by_kernels(const Slots& slots) const {
    const OpDef& def = *slots.op().def;
    const Alternatives own = kernels_of(&def);
    const Alternatives of_twin = kernels_of(def.twin);
    if (!own.empty() || of_twin.empty()) return blame_by_nearest(own, slots);
    const Dtype computed = dtype_of_result(*def.twin, slots.call(), 0).value_or(slots.first_result_dtype());
    return blame_by_nearest(of_twin, slots.with({slots.arguments().size()}, computed));
  }

  static bool is_on_cpu(const Slots& slots) {
    bool on_cpu = true;
    Arg::list(slots.call().args).for_each_operand([&](const Arg& value) {
      on_cpu &= value.type()->device == Type{}.device;
    });
    return on_cpu;
  }

  Store* store_;
  Shared<TargetTable> cpu_kernels_;
};

inline DtypeDiagnosis diagnose(const PytorchJudge& pytorch, const Slots& slots) {
  return {slots, [&pytorch](const Slots& call) { return pytorch.blame(call); },
          [&pytorch](const Slots& call) { return static_cast<bool>(pytorch.infer(call)); }};
}

} // namespace graft::detail
