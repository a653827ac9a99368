// The order of the dims of a tensor, from its strides and back.
#pragma once

#include <graft/define/layouts.hpp>
#include <graft/graph/graph.hpp>
#include <graft/passes/layout/network.hpp>

namespace graft::detail::layouts {

using Types = SmallVector<const Type*, 4>;

/// Whether there is more than one way to lay the tensor out.
inline bool has_order(const Type& type) {
  return type.is_tensor() && type.rank() > 1 && type.layout == Layout::strided && !lean::contains(type.shape, Size(0));
}

inline bool is_repeated(const Type& type, std::size_t dim) {
  return type.has_strides && type.strides[dim] == 0 && type.shape[dim] != 1;
}
inline bool has_repeats(const Type& type) {
  return lean::any_of(dim_order(type.rank()), [&](std::size_t dim) { return is_repeated(type, dim); });
}
/// Whether the place of the dim in the order shows in memory.
inline bool matters(const Type& type, std::size_t dim) { return type.shape[dim] != 1 && !is_repeated(type, dim); }

/// As it was traced. One that depends on data is taken for a small one.
inline std::int64_t likely(Size size) {
  constexpr std::int64_t some = 2;
  if (const std::optional<std::int64_t> traced = hint(size)) return *traced;
  return lean::clamp(some, size.range().low, size.range().high);
}

/// It saturates far above any real tensor, and far below where sums overflow.
inline std::int64_t likely_bytes(const Type& type) {
  auto bytes = static_cast<std::int64_t>(byte_size(type.dtype));
  for (const Size size : type.shape) bytes = saturating_mul(bytes, likely(size));
  return lean::min(bytes, std::int64_t{1} << 42);
}

/// By the strides, which may leave gaps. Unknown ones count as contiguous.
inline DimOrder order_of(const Type& type) {
  DimOrder order = dim_order(type.rank());
  if (!type.has_strides) return order;
  Ints strides;
  for (const Size stride : type.strides) strides.push_back(likely(stride));
  lean::sort(order, [&](std::size_t a, std::size_t b) {
    if (strides[a] != strides[b]) return strides[a] < strides[b];
    return (type.shape[a] == 1) != (type.shape[b] == 1) ? type.shape[a] == 1 : a > b;
  });
  return order;
}

/// Of the dims that matter in `like`.
inline OrderKey key_of(const DimOrder& order, const Type& like) {
  OrderKey key = 0;
  for (const std::size_t dim : order) {
    if (matters(like, dim)) key = key * (2 * (like.rank() / 2) + 1) + dim;
  }
  return key;
}
inline OrderKey key_of(const Type& type) { return has_order(type) ? key_of(order_of(type), type) : 0; }

/// Whether a tensor can stand for `model` without a copy, as far as the order goes.
inline bool is_ordered_like(const Type& type, const Type& model) {
  return &type == &model || !has_order(model) || key_of(order_of(type), model) == key_of(model);
}

/// The type without gaps in that order. With `keeps_repeats`, a dim that is expanded stays so.
inline const Type* in_order(Store& store, const Type& type, const DimOrder& order, bool keeps_repeats = false) {
  Shape strides = dense_strides(type.shape, order);
  for (std::size_t dim = 0; keeps_repeats && dim < type.rank(); ++dim) {
    if (is_repeated(type, dim)) strides[dim] = 0;
  }
  Type ordered = type;
  ordered.strides = strides;
  ordered.has_strides = true;
  ordered.offset = 0;
  return store.intern(ordered);
}

/// As `permute` takes them.
inline Ints outermost_first(const DimOrder& order) {
  Ints dims;
  for (const std::size_t dim : order) dims.insert(0, static_cast<std::int64_t>(dim));
  return dims;
}

/// `0 2 3 1`.
inline std::string order_text(const Ints& outermost_first) {
  return join(outermost_first, " ", [](std::int64_t dim) { return concat(dim); });
}

/// The types of a node's operands, and then those of its results. A *slot* is a position among these.
inline Types slot_types(const Graph& graph, NodeId node) {
  Types types;
  for (std::size_t i = 0; i < graph.form(node).operand_count; ++i) types.push_back(&graph.type(graph.operand(node, i)));
  for (std::size_t i = 0; i < graph.form(node).result_count; ++i) types.push_back(&graph.type(graph.result(node, i)));
  return types;
}

inline ValueId value_at(const Graph& graph, NodeId node, std::size_t slot) {
  const std::size_t operands = graph.form(node).operand_count;
  return slot < operands ? graph.operand(node, slot) : graph.result(node, slot - operands);
}

} // namespace graft::detail::layouts
