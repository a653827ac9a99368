// Finds the slots of a call whose dtypes PyTorch or a target refuses.
#pragma once

#include <algorithm>
#include <cstddef>
#include <graft/graph/draft.hpp>
#include <graft/passes/targets/any_target.hpp>
#include <graft/passes/targets/slots.hpp>
#include <optional>
#include <vector>

namespace graft::detail {

/// Each slot once, in the order of the call.
class Blames {
public:
  void operator()(const Blame& blame) {
    const auto before = [](const Blame& a, const Blame& b) {
      return std::pair(a.argument, a.item) < std::pair(b.argument, b.item);
    };
    const auto place = std::ranges::lower_bound(all_, blame, before);
    if (place == all_.end() || !place->is_at(blame)) all_.insert(place, blame);
  }

  bool empty() const { return all_.empty(); }
  std::size_t size() const { return all_.size(); }
  auto begin() const { return all_.begin(); }
  auto end() const { return all_.end(); }

private:
  std::vector<Blame> all_;
};

inline void blame_by_terms(const Terms& terms, const Slots& slots, Blames& blames) {
  const Call call = slots.call();
  const Dtype result = slots.first_result_dtype();
  for (std::size_t i = 0; i < terms.condition_count; ++i) check_dtypes(terms.conditions[i], call, result, blames);
  if (!terms.has_result) return;
  const std::optional<Dtype> wanted = result_dtype(terms.result, call);
  if (!wanted) return blame_promotion(call, terms.result.names, dtypes::all, blames);
  for_each_given(call, "result", [&](const Arg& given, std::size_t position, auto item) {
    if (given.dtype() != *wanted) blames({position, item, given.dtype()});
  });
}

/// By the terms that come nearest.
inline Blames blame_by_nearest(Alternatives alternatives, const Slots& slots) {
  std::optional<Blames> fewest;
  for (const Terms* terms : alternatives) {
    Blames blames;
    blame_by_terms(*terms, slots, blames);
    if (!fewest || blames.size() < fewest->size()) fewest = std::move(blames);
  }
  return fewest.value_or(Blames());
}

/// Whether the target, or one that it is within, says anything of the op's dtypes.
inline bool has_dtype_terms(const TargetTable& target, const OpInfo& op) {
  const auto speaks = [](const Terms* terms) { return terms->condition_count > 0 || terms->has_result; };
  return std::ranges::any_of(target.terms_of(op), speaks) || (target.within && has_dtype_terms(*target.within, op));
}

inline Blames blame_by_target(const TargetTable& target, const Slots& slots) {
  Blames blames = target.within ? blame_by_target(*target.within, slots) : Blames();
  for (const Blame& blame : blame_by_nearest(target.terms_of(slots.op()), slots)) blames(blame);
  return blames;
}

/// The constraint of `def`, which is the op's or its twin's, on a call whose first result is computed as `result`.
inline void blame_by_constraint(const OpDef& def, const Slots& slots, Dtype result, Blames& blames) {
  const Call call{slots.op().parameters, slots.arguments()};
  for (const DtypeCondition& condition : def.conditions) {
    const bool is_alike = condition.test == DtypeCondition::Test::alike;
    check_dtypes(condition, call, is_alike ? slots.first_result_dtype() : result, blames);
  }
}

inline Blames blame_by_declaration(const Slots& slots) {
  const OpDef& def = *slots.op().def;
  const OpDef& source = def.dim_rule == nullptr && def.twin != nullptr ? *def.twin : def;
  const Call call{slots.op().parameters, slots.arguments()};
  const bool by_definition = def.definition != nullptr && (def.dim_rule == nullptr || def.stride_rule == nullptr);
  const std::optional<Dtype> result = by_definition ? slots.first_result_dtype() : dtype_of_result(source, call, 0);
  Blames blames;
  if (!result) {
    blame_promotion(call, source.result_dtypes[0].names, dtypes::all, blames);
    return blames;
  }
  blame_by_constraint(source, slots, *result, blames);
  if (&source == &def || !call[0].is_tensor()) return blames;
  blame_by_constraint(def, slots, call[0].dtype(), blames);
  if (can_cast(*result, call[0].dtype())) return blames;
  // The operands that make the result too wide for the tensor that is written; if there are none, that tensor.
  const std::size_t before = blames.size();
  for_each_given(call, source.result_dtypes[0].names != nullptr ? source.result_dtypes[0].names : "",
                 [&](const Arg& arg, std::size_t position, auto item) {
                   if (arg.is_tensor() && !can_cast(arg.dtype(), call[0].dtype()))
                     blames({position, item, arg.dtype()});
                 });
  if (blames.size() == before) blames({0, {}, call[0].dtype()});
  return blames;
}

/// PyTorch's rules: an op's declaration and, for a call on the CPU, the kernels that it has there.
class PytorchJudge {
public:
  PytorchJudge(Store& store, const TargetTable& cpu_kernels) : store_(&store), cpu_kernels_(&cpu_kernels) {}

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
  /// An in-place op that is not listed has the kernels of its twin, which computes in the dtype that it would return.
  Blames blame_by_kernels(const Slots& slots) const {
    const OpDef& def = *slots.op().def;
    const auto of_twin = cpu_kernels_->listed.find(def.twin);
    if (of_twin == cpu_kernels_->listed.end() || cpu_kernels_->listed.contains(&def))
      return blame_by_target(*cpu_kernels_, slots);
    const Dtype computed = dtype_of_result(*def.twin, slots.call(), 0).value_or(slots.first_result_dtype());
    return blame_by_nearest(of_twin->second, slots.with({slots.arguments().size()}, computed));
  }

  static bool is_on_cpu(const Slots& slots) {
    bool on_cpu = true;
    Arg::list(slots.call().args).for_each_operand([&](const Arg& value) {
      on_cpu &= value.type()->device == Type{}.device;
    });
    return on_cpu;
  }

  Store* store_;
  const TargetTable* cpu_kernels_;
};

} // namespace graft::detail
