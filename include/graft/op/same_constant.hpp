// When an argument equals a default or a literal.
#pragma once

#include <graft/op/schema.hpp>
#include <graft/types/arg.hpp>

namespace graft::detail {

/// Whether two constants mean the same for a parameter: `1` and `1.0`, and for an `int[2]` also `[1]` and `[1, 1]`.
constexpr bool same_constant(const Arg& a, const Arg& b, const Parameter& parameter) {
  if (a.is_number() && b.is_number() && a.tag() != b.tag()) {
    constexpr double exact_limit = 0x1p53;
    return Arg(a.as_double()) == Arg(b.as_double()) && a.as_double() < exact_limit && a.as_double() > -exact_limit;
  }
  if (!a.is_list() && !b.is_list()) return a == b && !a.is_operand();
  const auto left = a.is_list() ? a.items() : Span(&a, 1);
  const auto right = b.is_list() ? b.items() : Span(&b, 1);
  if (left.size() != right.size() || a.is_list() != b.is_list()) {
    if (parameter.length == 0 || lean::min(left.size(), right.size()) != 1) return false;
    if (parameter.length == 1 && left.size() != right.size()) return false;
  }
  for (std::size_t i = 0; i < lean::max(left.size(), right.size()); ++i) {
    if (!same_constant(left[i % left.size()], right[i % right.size()], {})) return false;
  }
  return true;
}

} // namespace graft::detail
