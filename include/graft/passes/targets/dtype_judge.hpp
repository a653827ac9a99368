// Finds the slots of a call whose dtypes a declaration or a target refuses.
#pragma once

#include <algorithm>
#include <graft/graph/infer/draft.hpp>
#include <graft/passes/targets/any_target.hpp>
#include <graft/passes/targets/slots.hpp>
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
  return lean::any_of(target.terms_of(op), speaks) || (target.within && has_dtype_terms(*target.within, op));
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
  const OpDef& source = def.typing();
  const Call call{slots.op().parameters, slots.arguments()};
  const std::optional<Dtype> result =
      def.is_typed_by_definition() ? slots.first_result_dtype() : dtype_of_result(source, call, 0);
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

} // namespace graft::detail
