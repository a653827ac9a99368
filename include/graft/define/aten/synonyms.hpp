// Ops that are other names for another, and the copying forms of views.
#pragma once

#include <array>
#include <graft/define/expand/algebra.hpp>
#include <vector>

namespace graft::detail::defined {

/// Calls `op` with the arguments of `call`, and defaults for any further ones.
inline Value with_same_arguments(const OpDef& op, const Composite& call) {
  static constexpr std::array<std::size_t, 5> positions{0, 1, 2, 3, 4};
  return call.build.call(op, positions, call.call.args);
}

constexpr bool has_original(const OpDef& op) { return !is_null(op.original); }

inline Value as_original(const Composite& call) { return with_same_arguments(*call.op.def->original, call); }

inline Value copies_of(const Value& views) {
  if (!views.is_list()) return aten::clone(views, "memory_format"_a = MemoryFormat::contiguous);
  std::vector<Value> copies;
  for (std::size_t i = 0; i < views.items().size(); ++i) copies.push_back(copies_of(views[i]));
  return views.builder().value(copies);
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
  using namespace aten;
  // A later entry replaces an earlier one.
  table.add(aten::detail::OpsWhere<has_original>{}, as_original);
  table.add(view_copy_ops, [](const Composite& call) { return copies_of(as_original(call)); });
  table.add(detach_copy, [](const Composite& call) { return copies_of(alias(call[0])); });
  table.add(view_copy, [](const Composite& call) { return copies_of(reshape(call[0], call[1])); });

  // PyTorch spells these by the overload for tensors.
  table.add(subtract_scalar, synonym_of(sub));
  table.add(multiply_scalar, synonym_of(mul));
  table.add(ops(divide_scalar, true_divide_scalar), synonym_of(aten::div));
  table.add(divide_scalar_mode, synonym_of(div_tensor_mode));

  // These take a number for `other`, for which PyTorch has another overload.
  table.add(not_equal, synonym_of(ne, ne_scalar));
  table.add(less, synonym_of(lt, lt_scalar));
  table.add(less_equal, synonym_of(le, le_scalar));
  table.add(greater, synonym_of(gt, gt_scalar));
  table.add(greater_equal, synonym_of(ge, ge_scalar));
  table.add(operator_and, synonym_of(bitwise_and, bitwise_and_scalar));
  table.add(operator_or, synonym_of(bitwise_or, bitwise_or_scalar));
  table.add(operator_xor, synonym_of(bitwise_xor, bitwise_xor_scalar));
  table.add(operator_lshift, synonym_of(bitwise_left_shift, bitwise_left_shift_tensor_scalar));
  table.add(operator_rshift, synonym_of(bitwise_right_shift, bitwise_right_shift_tensor_scalar));

  table.add(clamp_min, synonym_of(clamp));
  table.add(clamp_min_tensor, synonym_of(clamp_tensor));
}

} // namespace graft::detail::defined
