// The several ways in which exports spell one step, and what the fusions share besides.
#pragma once

#include <graft/define/expand/algebra.hpp>
#include <graft/define/expand/layouts.hpp>
#include <graft/passes/lower/captures.hpp>

namespace graft::detail::stock::fused {

using namespace aten;

// With a tensor or a number as the second argument.
inline constexpr auto plus = one_of(add, add_scalar);
inline constexpr auto times = one_of(mul, mul_scalar);
inline constexpr auto over = one_of(div, div_scalar);

inline constexpr auto casting = one_of(to_copy, to_dtype, to_device, to_dtype_layout, to_other, type_as);
inline constexpr auto permuting = one_of(permute, transpose, swapaxes, swapdims, t, mT);
/// They keep the order of the elements.
inline constexpr auto reshaping = any_op(Having<OpProperty::reshapes>{});

/// A tensor that holds nothing but the number.
constexpr auto constant(const AnyPattern auto& number) {
  return maybe(detach(maybe(lift_fresh_copy(scalar_tensor(number, etc) | full(_, number, etc)))));
}

struct IsFloat {
  bool operator()(const Type& tensor) const { return dtypes::floats.contains(tensor.dtype); }
};
inline constexpr auto is_float = fn<"is_float">(IsFloat{});

/// Whether a cast from the float `narrow` to the dtype of `wide` loses nothing.
struct Widens {
  bool operator()(const Type& narrow, const Type& wide) const {
    return IsFloat{}(narrow) && IsFloat{}(wide) && promote_types(narrow.dtype, wide.dtype) == wide.dtype;
  }
};
inline constexpr auto widens = fn<"widens">(Widens{});

/// A fused op may give other strides, on which a later view would fail. The copy that this may add goes again wherever
/// nobody can tell.
struct InPlaceOf {
  Value operator()(const Value& fused, const Type& replaced) const {
    return laid_out_like(cast(fused, replaced.dtype), replaced);
  }
};
inline constexpr auto in_place_of = fn<"in_place_of">(InPlaceOf{});

} // namespace graft::detail::stock::fused
