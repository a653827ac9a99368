// The ranks and dtypes of an op's results, from its declaration. That was written for symbols which stand for usual
// sizes, so its refusal voids a case only if no other value could mend it.
#pragma once

#include <graft/eval/proving/scene.hpp>
#include <graft/graph/infer/draft.hpp>

namespace graft::detail::proof {

/// Those of the results, or the dim map's complaint.
inline Result<Ints> ranks_of(const OpInfo& op, const Call& call) {
  DimMap map(call);
  op.def->dim_rule(call, map);
  if (map.failed()) return failure(map.complaint());
  Ints ranks;
  for (const DimMap::Output& result : map.results()) ranks.push_back(std::ssize(result.axes));
  return ranks;
}

/// Numbers that stand in for the unknowns of a call.
struct Probe {
  /// The first unknown attribute is `number`, and each next one `step` more.
  Long number;
  Long step = 0;
  /// Each size of a tensor; nothing leaves the sizes unknown.
  std::optional<Long> size{};
};

/// With one number for all unknowns, those that must be equal are.
inline constexpr Probe uniform_probe{.number = 2, .size = 2};

inline Call in_numbers(Scene& scene, Call call, Probe probe) {
  const auto concrete = [&](const Arg& leaf) -> Arg {
    if (is_unknown_number(leaf)) return std::exchange(probe.number, probe.number + probe.step);
    if (!leaf.is_tensor() || !probe.size) return leaf;
    return Arg::operand(scene.shop.store.intern({.dtype = leaf.dtype(), .shape = Shape(leaf.rank(), *probe.size)}),
                        id_of(leaf));
  };
  call.args = map_leaves(Arg::list(call.args), scene.arena, concrete).items();
  return call;
}

/// A dim map may read an unknown attribute as 0, or let an empty tensor have any rank. Its refusal counts only if no
/// probe mends it, and the uniform one meets the same complaint.
inline void check_ranks(Scene& scene, const OpInfo& op, const Call& call) {
  constexpr Probe probes[] = {{1}, {2}, {1, 0, 0}, {1, 0, 3}, {1, 1}, {16, -1}, uniform_probe};
  const Result<Ints> on_symbols = ranks_of(op, call);
  for (const Probe& probe : probes) {
    const Result<Ints> ranks = ranks_of(op, in_numbers(scene, call, probe));
    if (ranks && (!on_symbols || *ranks != *on_symbols))
      give_up("the ranks of ", op.name, " depend on sizes or attributes");
  }
  if (on_symbols) return;
  if (ranks_of(op, in_numbers(scene, call, uniform_probe)).error().message != on_symbols.error().message)
    give_up("the dim map of ", op.name, " takes no symbols");
  throw Void{op.def->width_rule == nullptr};
}

inline ResultTypes inferred_on_symbols(Scene& scene, const OpInfo& op, const Call& call) {
  if (op.def->dim_rule != nullptr) check_ranks(scene, op, call);
  const Result<ResultTypes> types = infer_types(scene.shop.store, op, call.args);
  if (!types && op.def->is_typed_by_definition()) give_up("the definition of ", op.name, " takes no symbols");
  if (!types) throw Void{};
  return *types;
}

/// Whether a definition fails for the call's ranks and lengths, and not for want of numbers: it then says the same of
/// the uniform probe.
inline bool is_refused_in_numbers(Scene& scene, const OpInfo& op, const Call& call, const Error& on_symbols) {
  const Result<ResultTypes> types = infer_types(scene.shop.store, op, in_numbers(scene, call, uniform_probe).args);
  return !types && types.error().message == on_symbols.message;
}

} // namespace graft::detail::proof
