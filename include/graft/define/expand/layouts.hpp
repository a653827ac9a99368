// Gives a value the strides of the one that it replaces, so that the views after it stay valid.
#pragma once

#include <algorithm>
#include <graft/aten/copies.hpp>
#include <graft/aten/permutations.hpp>
#include <graft/graph/builder.hpp>
#include <tuple>

namespace graft::detail {

/// The order in which the tensor is known to fill a storage from its start, if there is one.
inline std::optional<DimOrder> packing_order(const Type& type) {
  if (!type.has_strides || type.offset != 0) return std::nullopt;
  DimOrder order = dim_order(type.rank());
  if (is_dense(type, order)) return order;
  const auto guess = [](Size size) { return hint(size).value_or(size.range().low); };
  std::ranges::sort(order, {},
                    [&](std::size_t dim) { return std::tuple(guess(type.strides[dim]), type.shape[dim] != 1, ~dim); });
  return is_dense(type, order) ? std::optional(order) : std::nullopt;
}

inline Ints inverse_permutation(const Ints& dims) {
  Ints inverse(dims.size(), 0);
  for (std::size_t i = 0; i < dims.size(); ++i) {
    inverse[*normalize_dim(dims[i], dims.size())] = static_cast<std::int64_t>(i);
  }
  return inverse;
}

/// A copy whose dims lie in its storage in that order.
inline Value packed_copy(const Value& x, const Ints& outermost_first) {
  const Value packed = aten::clone(aten::permute(x, outermost_first), "memory_format"_a = MemoryFormat::contiguous);
  return aten::permute(packed, inverse_permutation(outermost_first));
}

/// A copy with the strides of `model`, or a contiguous one if those have gaps or are unknown.
inline Value copied_like(const Value& x, const Type& model) {
  const MemoryFormat format = suggested_format(model).value_or(MemoryFormat::contiguous);
  const std::optional<DimOrder> order = packing_order(model);
  if (!order || is_contiguous(model, format)) return aten::clone(x, "memory_format"_a = format);
  Ints outermost_first;
  for (const std::size_t dim : *order) outermost_first.insert(0, static_cast<std::int64_t>(dim));
  return packed_copy(x, outermost_first);
}

/// Whether a view in the shape `to` joins dims, and so does not fit every tensor of the shape `from`.
inline bool merges_dims(Sizes from, Sizes to) {
  std::size_t taken = 0;
  Size covered = 1;
  Size wanted = 1;
  for (const Size size : from) {
    for (wanted = wanted * size; covered != wanted; covered = covered * to[taken++]) {
      if (taken == to.size()) return true;
    }
  }
  return false;
}

/// `x`, or else such a copy if `model` is packed in another way.
inline Value laid_out_like(const Value& x, const Type& model) {
  if (!x.is_tensor() || !packing_order(model) || numel(model.shape) == 0) return x;
  const Type& type = *x.type();
  const bool same_format = !suggested_format(model) || suggested_format(type) == suggested_format(model) ||
                           !is_contiguous(model, *suggested_format(model));
  return same_element_order(type, model) && type.offset == 0 && same_format ? x : copied_like(x, model);
}

} // namespace graft::detail
