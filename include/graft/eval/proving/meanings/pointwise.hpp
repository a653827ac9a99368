// The ops that compute each element from the same elements of their operands.
#pragma once

#include <graft/aten/aten.hpp>
#include <graft/define/algebra.hpp>
#include <graft/eval/proving/meaning.hpp>

namespace graft::detail::proof::meanings {

/// The elements of a call's arguments at one index.
struct Point {
  Formulas& f;
  Call call;
  /// That of the result.
  Dtype dtype;
  /// By position, each in its own dtype; null for an argument that is neither a tensor nor a number.
  SmallVector<Formula, 4> given{};

  Formula in(Dtype wanted, std::size_t position) const { return f.cast(given[position], wanted); }
  Formula promoted(std::size_t position) const { return in(dtype, position); }
  /// Floats of 16 bits are computed in float32.
  Formula widened(Formula a) const { return is_narrow_float(dtype) ? f.cast(a, Dtype::f32) : a; }
  Formula operator[](std::size_t position) const { return widened(promoted(position)); }
  Formula constant(Long value) const { return widened(f.whole(value, dtype)); }
};

/// The element that `compute` gives is cast to the result's dtype.
inline void give_pointwise(MeantCall& call, const std::function<Formula(const Point&)>& compute) {
  const Shape shape = call.broadcast_shape();
  call.give(shape, [&scene = call.scene, args = call.call, dtype = call.dtype, shape, compute](const Index& index) {
    Point point{scene.f, args, dtype};
    for (const Arg& arg : args.args) {
      if (arg.is_tensor()) point.given.push_back(scene.tensor(arg).broadcast_at(shape, index));
      else point.given.push_back(arg.is_number() || is_unknown_number(arg) ? scene.number(arg) : nullptr);
    }
    return scene.f.cast(compute(point), dtype);
  });
}

template <Formula (*Compute)(const Point&)>
void pointwise(MeantCall& call) {
  give_pointwise(call, Compute);
}

/// In IEEE arithmetic these stay unknown functions, since libraries round them as they like.
template <Formula (*Compute)(const Point&)>
void over_reals(MeantCall& call) {
  if (call.f.over_reals()) give_pointwise(call, Compute);
}

/// PyTorch may or may not round `alpha * other` before it adds that.
template <bool Subtracts>
Formula added(const Point& p) {
  const Formula other = Subtracts ? p.f.negative(p[1]) : p[1];
  const Formula plain = p.f.sum(p[0], p.f.product(p[2], other));
  if (p.f.over_reals() || !plain->is_float() || p[2]->is(1) || p[2]->is(-1)) return plain;
  return p.f.choice(p.f.equal(p[2], p.constant(1)), p.f.sum(p[0], other),
                    p.f.function("scaled sum", plain->dtype, std::array{p[0], other, p[2]}));
}

/// A factor or a divisor of one element is not rounded to 16 bits.
inline Formula second_factor(const Point& p) {
  if (!is_narrow_float(p.dtype)) return p[1];
  Formula is_single = p.f.truth(true);
  for (const Size size : p.call[1].shape()) is_single = p.f.both(is_single, p.f.same(size, 1));
  return p.f.choice(is_single, p.in(Dtype::f32, 1), p[1]);
}

inline Formula multiplied(const Point& p) { return p.f.product(p[0], second_factor(p)); }
inline Formula divided(const Point& p) { return p.f.quotient(p[0], second_factor(p)); }
inline Formula inverse(const Point& p, Formula a) { return p.f.quotient(p.constant(1), a); }
inline Formula inverted(const Point& p) { return inverse(p, p[0]); }
inline Formula negated(const Point& p) { return p.f.negative(p.promoted(0)); }
inline Formula magnitude(const Point& p) { return p.f.magnitude(p.promoted(0)); }

inline void divided_by_mode(MeantCall& call) {
  if (call["rounding_mode"].is_none()) give_pointwise(call, divided);
  else if (is_narrow_float(call.dtype)) call.objection = "in 16 bits it rounds by the size of the divisor";
}

inline Formula square_root(Formulas& f, Formula a) { return f.function("sqrt", a->dtype, {&a, 1}); }
inline Formula exponential(Formulas& f, Formula a) { return f.function(exp_name, a->dtype, {&a, 1}); }
inline Formula root(const Point& p) { return square_root(p.f, p[0]); }
inline Formula inverse_root(const Point& p) { return inverse(p, root(p)); }
inline Formula exp(const Point& p) { return exponential(p.f, p[0]); }
inline Formula sigmoid(const Point& p) {
  return inverse(p, p.f.sum(p.constant(1), exponential(p.f, p.f.negative(p[0]))));
}
inline Formula silu(const Point& p) { return p.f.product(p[0], sigmoid(p)); }

inline void raised_to_number(MeantCall& call) {
  const double exponent = call["exponent"].as_double();
  if (exponent == 1) give_pointwise(call, [](const Point& p) { return p[0]; });
  else if (exponent == 2) give_pointwise(call, [](const Point& p) { return p.f.product(p[0], p[0]); });
  else if (!call.f.over_reals() || category(call.dtype) != Category::floating) return;
  else if (exponent == 3)
    give_pointwise(call, [](const Point& p) { return p.f.product(p.f.product(p[0], p[0]), p[0]); });
  else if (exponent == -1) give_pointwise(call, inverted);
  else if (exponent == 0.5 || exponent == -0.5) give_pointwise(call, exponent > 0 ? root : inverse_root);
}

// NaN wins, and of two zeros the first.
inline Formula larger(Formulas& f, Formula a, Formula b) { return f.choice(f.either(f.less(a, b), f.is_nan(b)), b, a); }
inline Formula smaller(Formulas& f, Formula a, Formula b) {
  return f.choice(f.either(f.less(b, a), f.is_nan(b)), b, a);
}
inline Formula maximum(const Point& p) { return larger(p.f, p.promoted(0), p.promoted(1)); }
inline Formula minimum(const Point& p) { return smaller(p.f, p.promoted(0), p.promoted(1)); }

inline Formula clamp(const Point& p) {
  const Formula raised = p.given[1] != nullptr ? maximum(p) : p.promoted(0);
  return p.given[2] != nullptr ? smaller(p.f, raised, p.promoted(2)) : raised;
}

inline Formula relu(const Point& p) { return larger(p.f, p.promoted(0), p.f.whole(0, p.dtype)); }
inline Formula where(const Point& p) { return p.f.choice(p.in(Dtype::boolean, 0), p.promoted(1), p.promoted(2)); }
inline Formula masked_fill(const Point& p) { return p.f.choice(p.in(Dtype::boolean, 1), p.promoted(2), p.promoted(0)); }
inline Formula fill(const Point& p) { return p.promoted(1); }

/// `Relation` of the two operands in their common dtype, or of the second and the first.
template <Formula (Formulas::*Relation)(Formula, Formula), std::size_t First = 0>
Formula compared(const Point& p) {
  const Dtype common = *result_dtype(promote("self other"), p.call);
  return (p.f.*Relation)(p.in(common, First), p.in(common, 1 - First));
}
inline Formula unequal(const Point& p) { return p.f.complement(compared<&Formulas::equal>(p)); }
inline Formula is_nan(const Point& p) { return p.f.is_nan(p.given[0]); }

/// On the operands in the result's dtype, which for the logical ops is bool.
template <Formula (Formulas::*Connective)(Formula, Formula)>
Formula connected(const Point& p) {
  return (p.f.*Connective)(p[0], p[1]);
}
inline Formula complement(const Point& p) { return p.f.complement(p[0]); }
inline Formula exactly_one(const Point& p) {
  return p.f.both(p.f.either(p[0], p[1]), p.f.complement(p.f.both(p[0], p[1])));
}

inline void add_pointwise(Meanings& table) {
  const auto add = [&](const auto& meant, void (*give)(MeantCall&)) { table.add(meant, give, RankCheck::by_meaning); };
  add(ops(aten::add, aten::add_scalar), pointwise<added<false>>);
  add(ops(aten::sub, aten::sub_scalar), pointwise<added<true>>);
  add(ops(aten::mul, aten::mul_scalar), pointwise<multiplied>);
  add(ops(aten::div, aten::div_scalar), pointwise<divided>);
  add(ops(aten::div_tensor_mode, aten::div_scalar_mode), divided_by_mode);
  add(aten::reciprocal, pointwise<inverted>);
  add(aten::neg, pointwise<negated>);
  add(aten::abs, pointwise<magnitude>);
  add(aten::pow_tensor_scalar, raised_to_number);
  add(aten::sqrt, over_reals<root>);
  add(aten::rsqrt, over_reals<inverse_root>);
  add(aten::exp, over_reals<exp>);
  add(aten::sigmoid, over_reals<sigmoid>);
  add(aten::silu, over_reals<silu>);
  add(aten::maximum, pointwise<maximum>);
  add(aten::minimum, pointwise<minimum>);
  add(ops(aten::clamp, aten::clamp_tensor, aten::hardtanh), pointwise<clamp>);
  add(aten::relu, pointwise<relu>);
  add(aten::where, pointwise<where>);
  table.add(ops(aten::masked_fill, aten::masked_fill_tensor), pointwise<masked_fill>);
  add(aten::fill, pointwise<fill>);
  add(ops(aten::eq, aten::eq_scalar), pointwise<compared<&Formulas::equal>>);
  add(ops(aten::ne, aten::ne_scalar), pointwise<unequal>);
  add(ops(aten::lt, aten::lt_scalar), pointwise<compared<&Formulas::less>>);
  add(ops(aten::le, aten::le_scalar), pointwise<compared<&Formulas::less_or_equal>>);
  add(ops(aten::gt, aten::gt_scalar), pointwise<compared<&Formulas::less, 1>>);
  add(ops(aten::ge, aten::ge_scalar), pointwise<compared<&Formulas::less_or_equal, 1>>);
  add(aten::isnan, pointwise<is_nan>);
  add(ops(aten::logical_not, aten::bitwise_not), pointwise<complement>);
  add(ops(aten::logical_and, aten::bitwise_and, aten::bitwise_and_scalar), pointwise<connected<&Formulas::both>>);
  add(ops(aten::logical_or, aten::bitwise_or, aten::bitwise_or_scalar), pointwise<connected<&Formulas::either>>);
  add(ops(aten::logical_xor, aten::bitwise_xor, aten::bitwise_xor_scalar), pointwise<exactly_one>);
}

} // namespace graft::detail::proof::meanings
