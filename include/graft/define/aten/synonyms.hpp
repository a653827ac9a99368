// Ops that are other names for another.
#pragma once

#include <array>
#include <cstddef>
#include <graft/define/expand/algebra.hpp>

namespace graft::detail::defined {

/// Calls `op` with the arguments of `call`, and defaults for any further ones.
inline Value with_same_arguments(const OpDef& op, const Composite& call) {
  static constexpr std::array<std::size_t, 3> positions{0, 1, 2};
  return call.build.call(op, positions, call.call.args);
}

template <Operator O>
auto synonym_of(O) {
  return +[](const Composite& call) { return with_same_arguments(O::def, call); };
}

/// The overload that suits `other`, as PyTorch takes no number in most tensor slots.
template <Operator OfTensor, Operator OfNumber>
auto synonym_of(OfTensor, OfNumber) {
  return +[](const Composite& call) {
    return with_same_arguments(call["other"].is_tensor() ? OfTensor::def : OfNumber::def, call);
  };
}

inline void define_synonyms(Definitions& table) {
  table.add(aten::absolute, synonym_of(aten::abs));
  table.add(aten::negative, synonym_of(aten::neg));
  table.add(aten::fix, synonym_of(aten::trunc));
  table.add(aten::arccos, synonym_of(aten::acos));
  table.add(aten::arccosh, synonym_of(aten::acosh));
  table.add(aten::arcsin, synonym_of(aten::asin));
  table.add(aten::arcsinh, synonym_of(aten::asinh));
  table.add(aten::arctan, synonym_of(aten::atan));
  table.add(aten::arctanh, synonym_of(aten::atanh));
  table.add(aten::arctan2, synonym_of(aten::atan2));
  table.add(aten::special_expit, synonym_of(aten::sigmoid));
  table.add(aten::special_logit, synonym_of(aten::logit));
  table.add(aten::special_erf, synonym_of(aten::erf));
  table.add(aten::special_erfc, synonym_of(aten::erfc));
  table.add(aten::special_erfinv, synonym_of(aten::erfinv));
  table.add(aten::special_exp2, synonym_of(aten::exp2));
  table.add(aten::special_expm1, synonym_of(aten::expm1));
  table.add(aten::special_log1p, synonym_of(aten::log1p));
  table.add(aten::special_sinc, synonym_of(aten::sinc));
  table.add(aten::special_i0, synonym_of(aten::i0));
  table.add(aten::special_digamma, synonym_of(aten::digamma));
  table.add(aten::special_xlogy, synonym_of(aten::xlogy));
  table.add(aten::special_softmax, synonym_of(aten::softmax));
  table.add(aten::special_log_softmax, synonym_of(aten::log_softmax));
  table.add(aten::special_logsumexp, synonym_of(aten::logsumexp));
  table.add(aten::special_gammaln, synonym_of(aten::lgamma));

  table.add(ops(aten::subtract, aten::subtract_scalar), synonym_of(aten::sub));
  table.add(ops(aten::multiply, aten::multiply_scalar), synonym_of(aten::mul));
  table.add(ops(aten::divide, aten::divide_scalar, aten::true_divide, aten::true_divide_scalar), synonym_of(aten::div));
  table.add(ops(aten::divide_tensor_mode, aten::divide_scalar_mode), synonym_of(aten::div_tensor_mode));

  table.add(ops(aten::not_equal, aten::not_equal_scalar), synonym_of(aten::ne, aten::ne_scalar));
  table.add(ops(aten::less, aten::less_scalar), synonym_of(aten::lt, aten::lt_scalar));
  table.add(ops(aten::less_equal, aten::less_equal_scalar), synonym_of(aten::le, aten::le_scalar));
  table.add(ops(aten::greater, aten::greater_scalar), synonym_of(aten::gt, aten::gt_scalar));
  table.add(ops(aten::greater_equal, aten::greater_equal_scalar), synonym_of(aten::ge, aten::ge_scalar));

  table.add(ops(aten::operator_and, aten::operator_and_scalar),
            synonym_of(aten::bitwise_and, aten::bitwise_and_scalar));
  table.add(ops(aten::operator_or, aten::operator_or_scalar), synonym_of(aten::bitwise_or, aten::bitwise_or_scalar));
  table.add(ops(aten::operator_xor, aten::operator_xor_scalar),
            synonym_of(aten::bitwise_xor, aten::bitwise_xor_scalar));
  table.add(ops(aten::operator_lshift, aten::operator_lshift_scalar),
            synonym_of(aten::bitwise_left_shift, aten::bitwise_left_shift_tensor_scalar));
  table.add(ops(aten::operator_rshift, aten::operator_rshift_scalar),
            synonym_of(aten::bitwise_right_shift, aten::bitwise_right_shift_tensor_scalar));

  table.add(aten::max_other, synonym_of(aten::maximum));
  table.add(aten::min_other, synonym_of(aten::minimum));
  table.add(ops(aten::clip, aten::clamp_min), synonym_of(aten::clamp));
  table.add(ops(aten::clip_tensor, aten::clamp_min_tensor), synonym_of(aten::clamp_tensor));
}

} // namespace graft::detail::defined
