// Over the reals, keeps a proof from erasing a rounding that an op with a jump would magnify.
#pragma once

#include <bit>
#include <graft/aten/aten.hpp>
#include <graft/eval/proving/scene.hpp>

namespace graft::detail::proof {

inline bool is_float_tensor(const Arg& arg) { return arg.is_tensor() && category(arg.dtype()) == Category::floating; }

/// Whether the least change of a float may change the result by much. `dtype` is that of the result.
inline bool has_jumps(const OpInfo& op, const Call& call, Dtype dtype) {
  using namespace aten;
  constexpr auto steps = ops(aten::floor, aten::ceil, aten::round, aten::trunc, sign, aten::remainder, remainder_scalar,
                             aten::fmod, fmod_scalar, aten::copysign);
  const OpDef* const def = op.def->original != nullptr ? op.def->original : op.def;
  return category(dtype) < Category::floating || lean::contains(steps, def) || !call["rounding_mode?"].is_none();
}

/// The call on operands that agree with those of another only if they have been rounded alike.
inline Call on_rounded_operands(Scene& scene, const OpInfo& op, Call call) {
  const auto as_rounded = [&](const Arg& leaf) -> Arg {
    if (!is_float_tensor(leaf) || !scene.tensor(leaf).is_rounded) return leaf;
    scene.blind_spot = concat(op.name, " may jump where its operand is rounded otherwise");
    const SymbolicTensor& exact = scene.tensor(leaf);
    return scene.add_tensor({exact.dtype, exact.shape, [&f = scene.f, &exact](const Index& index) {
                               return f.function(concat("rounded ", exact.history), exact.dtype,
                                                 std::array{exact.at(index)});
                             }});
  };
  call.args = map_leaves(Arg::list(call.args), scene.arena, as_rounded).items();
  return call;
}

/// A view, a copy and a widening cast keep the history of their first operand. Any other call adds its op and the
/// numbers that it computes with.
inline void note_history(Scene& scene, const OpInfo& op, const Call& call, const Arg& result) {
  const bool widens = is_float_tensor(call[0]) && promote_types(call[0].dtype(), result.dtype()) == result.dtype();
  const bool keeps = widens && (op.def->has(OpProperty::moves_elements) || op.def->has(OpProperty::keeps_elements));
  Hasher hasher;
  hasher.add(op.id).add(static_cast<std::uint64_t>(result.dtype()));
  Arg::list(call.args).for_each_operand([&](const Arg& operand) { hasher.add(scene.tensor(operand).history); });
  for (std::size_t i = 0; i < call.args.size(); ++i) {
    const Kind kind = op.parameters[i].kind;
    if (kind != Kind::scalar && kind != Kind::real && kind != Kind::tensor) continue;
    if (call[i].is_number()) hasher.add(std::bit_cast<std::uint64_t>(call[i].as_double()));
    else if (call[i].tag() == ArgTag::symbolic) hasher.add(scene.number(call[i])->id);
  }
  const std::uint64_t history = keeps ? scene.tensor(call[0]).history : hasher.value();
  const bool is_rounded = !keeps || scene.tensor(call[0]).is_rounded;
  scene.tensor(result).history = history;
  scene.tensor(result).is_rounded = is_rounded;
}

} // namespace graft::detail::proof
