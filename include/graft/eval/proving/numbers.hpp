// Arithmetic and comparisons on the numbers and sizes that a case leaves unknown, as the engine does them on constants.
#pragma once

#include <graft/aten/sizes.hpp>
#include <graft/eval/proving/scene.hpp>
#include <graft/rewrite/match/builtins.hpp>

namespace graft::detail::proof {

inline bool is_any_number(const Arg& arg) { return arg.is_number() || is_unknown_number(arg); }
/// An unknown `Scalar` is no size, even if it is an integer.
inline bool are_plain_sizes(const Arg& a, const Arg& b) {
  return is_size(a) && is_size(b) && !a.is_operand() && !b.is_operand();
}

/// Both as int64 if they are integers, and otherwise as doubles.
inline std::pair<Formula, Formula> in_one_dtype(Scene& scene, const Arg& a, const Arg& b) {
  const Dtype dtype = is_size(a) && is_size(b) ? Dtype::i64 : Dtype::f64;
  return {scene.f.cast(scene.number(a), dtype), scene.f.cast(scene.number(b), dtype)};
}

/// Null where the engine has no answer.
inline Formula comparison(Scene& scene, Builtin how, const Arg& a, const Arg& b) {
  Formulas& f = scene.f;
  if (how == Builtin::unequal) {
    const Formula same = comparison(scene, Builtin::equal, a, b);
    return same != nullptr ? f.complement(same) : nullptr;
  }
  if (are_plain_sizes(a, b)) {
    if (how == Builtin::equal) return f.same(a.as_size(), b.as_size());
    return f.at_most(a.as_size() + (how == Builtin::less ? 1 : 0), b.as_size());
  }
  if (is_any_number(a) && is_any_number(b)) {
    const auto [x, y] = in_one_dtype(scene, a, b);
    return how == Builtin::equal ? f.equal(x, y) : (how == Builtin::less ? f.less(x, y) : f.less_or_equal(x, y));
  }
  if (how != Builtin::equal) return nullptr;
  if (a.is_list() && b.is_list() && a.items().size() == b.items().size()) {
    Formula all = f.truth(true);
    for (std::size_t i = 0; i < a.items().size(); ++i) {
      const Formula item = comparison(scene, how, a.items()[i], b.items()[i]);
      if (item == nullptr) give_up("it compares lists of tensors");
      all = f.both(all, item);
    }
    return all;
  }
  if (is_unknown_number(a) || is_unknown_number(b)) return a.is_tensor() || b.is_tensor() ? nullptr : f.truth(false);
  const Truth known = are_equal(a, b);
  return known != Truth::unknown ? f.truth(known == Truth::yes) : nullptr;
}

/// The engine's integers saturate, so an unknown `Scalar` that it multiplies is taken to lie within 2^31.
inline Arg arithmetic(Scene& scene, Builtin how, const Arg& a, const Arg& b) {
  Formulas& f = scene.f;
  if (how == Builtin::divide) {
    const Formula divisor = f.cast(scene.number(b), Dtype::f64);
    scene.assume(f.complement(f.equal(divisor, f.whole(0, Dtype::f64))));
    return scene.add_number(f.quotient(f.cast(scene.number(a), Dtype::f64), divisor));
  }
  if (are_plain_sizes(a, b)) {
    const Size x = a.as_size();
    const Size y = b.as_size();
    if (how != Builtin::remainder) return how == Builtin::multiply ? x * y : (how == Builtin::add ? x + y : x - y);
    scene.assume(f.complement(f.same(y, 0)));
    return floor_mod(x, y);
  }
  if (how == Builtin::remainder) give_up("it takes the remainder of a number that is no size");
  const auto [x, y] = in_one_dtype(scene, a, b);
  for (const Formula one : {x, y}) {
    constexpr Long most = Long{1} << 31;
    if (how != Builtin::multiply || one->is_float() || one->tag == Tag::constant) continue;
    scene.assumes_small_numbers = true;
    scene.assume(f.both(f.less(f.integer(-most), one), f.less(one, f.integer(most))));
  }
  return scene.add_number(how == Builtin::multiply ? f.product(x, y)
                                                   : f.sum(x, how == Builtin::add ? y : f.negative(y)));
}

/// The result of an op on sizes and numbers; nothing for any other op.
inline std::optional<Arg> number_op(Scene& scene, const OpInfo& op, const Call& call) {
  if (op.is(aten::sym_size)) return call[0].size(call["dim"].as_dim());
  if (op.is(aten::sym_numel)) return numel(call[0].shape());
  if (!is_any_number(call[0]) || !is_any_number(call[1])) return std::nullopt;
  if (op.is(aten::size_add)) return arithmetic(scene, Builtin::add, call[0], call[1]);
  if (op.is(aten::size_sub)) return arithmetic(scene, Builtin::subtract, call[0], call[1]);
  if (op.is(aten::size_mul)) return arithmetic(scene, Builtin::multiply, call[0], call[1]);
  if (op.is(aten::size_truediv)) return arithmetic(scene, Builtin::divide, call[0], call[1]);
  return std::nullopt;
}

} // namespace graft::detail::proof
