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

/// The call with `number` for each unknown attribute and, if it is given, `size` for each size of a tensor.
inline Call in_numbers(Scene& scene, Call call, Long number, std::optional<Long> size) {
  const auto concrete = [&](const Arg& leaf) -> Arg {
    if (!leaf.is_tensor() || !size) return is_unknown_number(leaf) ? Arg(number) : leaf;
    return Arg::operand(scene.shop.store.intern({.dtype = leaf.dtype(), .shape = Shape(leaf.rank(), *size)}),
                        id_of(leaf));
  };
  call.args = map_leaves(Arg::list(call.args), scene.arena, concrete).items();
  return call;
}

inline bool is_about_ranks(std::string_view complaint) {
  constexpr std::string_view words[] = {"rank", "dims", "length", "twice"};
  return lean::any_of(words, [&](std::string_view word) { return complaint.find(word) != std::string_view::npos; });
}

/// A dim map may read an unknown attribute as 0, or let an empty tensor have any rank. A refusal counts if it is about
/// ranks, or is the same for other values.
inline void check_ranks(Scene& scene, const OpInfo& op, const Call& call) {
  const Result<Ints> on_symbols = ranks_of(op, call);
  bool is_always_refused_alike = true;
  for (const auto& [number, size] :
       {std::pair<Long, std::optional<Long>>{1, std::nullopt}, {2, std::nullopt}, {1, 0}, {1, 3}}) {
    const Result<Ints> ranks = ranks_of(op, in_numbers(scene, call, number, size));
    if (ranks && (!on_symbols || *ranks != *on_symbols))
      give_up("the ranks of ", op.name, " depend on sizes or attributes");
    is_always_refused_alike = is_always_refused_alike && ranks.error().message == on_symbols.error().message;
  }
  if (on_symbols) return;
  if (!is_always_refused_alike && !is_about_ranks(on_symbols.error().message))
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

/// Whether a definition fails for the call's ranks and lengths, and not for want of numbers: it then says the same when
/// every unknown is 2.
inline bool is_refused_in_numbers(Scene& scene, const OpInfo& op, const Call& call, const Error& on_symbols) {
  const Result<ResultTypes> types = infer_types(scene.shop.store, op, in_numbers(scene, call, 2, 2).args);
  return !types && types.error().message == on_symbols.message;
}

} // namespace graft::detail::proof
