// Whether two models take and give the same, and how their symbolic sizes correspond.
#pragma once

#include <functional>
#include <graft/numerics/pair/side.hpp>

namespace graft::detail::numerics {

inline Error unrelated(const auto&... why) { return failure("the models do not belong together: ", why...); }

/// Their dtypes are not compared, since one model may be the other in half precision.
inline Status match_types(std::string_view what, std::size_t index, const Type& a, const Type& b) {
  const auto clash = [](Size x, Size y) { return x.is_constant() && y.is_constant() && x != y; };
  if (a.kind == b.kind && lean::equal(a.shape, b.shape, std::not_fn(clash))) return {};
  return unrelated(what, ' ', index, " is ", to_string(a), " in the first and ", to_string(b), " in the second");
}

/// Has both sides assume the same numbers for the sizes of their inputs.
inline Status match_signatures(Side& a, Side& b) {
  if (a.user_inputs().size() != b.user_inputs().size())
    return unrelated("the first takes ", a.user_inputs().size(), " inputs and the second ", b.user_inputs().size());
  if (a.outputs().size() != b.outputs().size())
    return unrelated("the first gives ", a.outputs().size(), " outputs and the second ", b.outputs().size());
  for (std::size_t i = 0; i < a.user_inputs().size(); ++i) {
    const Type& x = a.graph().type(a.user_inputs()[i]);
    const Type& y = b.graph().type(b.user_inputs()[i]);
    if (Status status = match_types("input", i, x, y); !status) return status;
    const Ints of_b = b.shape(b.user_inputs()[i]);
    for (std::size_t dim = 0; dim < x.rank(); ++dim) {
      const std::int64_t number = x.shape[dim].constant().value_or(of_b[dim]);
      a.assume(x.shape[dim], number);
      b.assume(y.shape[dim], number);
    }
  }
  for (std::size_t i = 0; i < a.outputs().size(); ++i) {
    const Arg& x = a.outputs()[i];
    const Arg& y = b.outputs()[i];
    if (x.is_tensor() != y.is_tensor()) return unrelated("output ", i, " is a tensor in only one");
    if (Status status = x.is_tensor() ? match_types("output", i, *x.type(), *y.type()) : Status(); !status)
      return status;
  }
  return {};
}

} // namespace graft::detail::numerics
