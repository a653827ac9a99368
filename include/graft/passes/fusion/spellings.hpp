// The several ways in which exports spell one step, and what the fusions share besides.
#pragma once

#include <graft/aten/aten.hpp>
#include <graft/define/factories.hpp>
#include <graft/passes/lower/captures.hpp>

namespace graft::stock::fused {

using namespace aten;

// With a tensor or a number as the second argument.
inline constexpr auto plus = one_of(add, add_scalar);
inline constexpr auto times = one_of(mul, mul_scalar);
inline constexpr auto over = one_of(div, div_scalar);

inline constexpr auto casting = one_of(to_copy, to_dtype, to_device, to_dtype_layout, to_other, type_as);
inline constexpr auto permuting = one_of(permute, transpose, swapaxes, swapdims, t, mT);
/// They keep the order of the elements.
inline constexpr auto reshaping = any_op(Having<OpProperty::reshapes>{});

/// A tensor that holds nothing but the number, cast to `held_as` unless that is `None`.
constexpr auto constant(const AnyPattern auto& number, const AnyPattern auto& held_as) {
  return maybe(detach(maybe(
      lift_fresh_copy(scalar_tensor(number, "dtype"_a = held_as, etc) | full(_, number, "dtype"_a = held_as, etc)))));
}

constexpr auto is_float(const AnyPattern auto& tensor) { return has_dtype(tensor, dtypes::floats); }

/// A fused op may give other strides, on which a later view would fail. The copy that this may add goes again wherever
/// nobody can tell.
constexpr auto in_place_of(const AnyPattern auto& fused, const AnyPattern auto& replaced) {
  return laid_out_like(cast(fused, dtype(replaced)), replaced);
}

} // namespace graft::stock::fused
