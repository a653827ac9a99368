// The views of a part of a tensor, and of all its parts.
#pragma once

#include <cstddef>
#include <graft/passes/definitions/algebra.hpp>
#include <optional>
#include <vector>

namespace graft::detail::defined {

inline Value narrowed_view(const Composite& call) {
  const Value x = call["self"];
  const Value dim = call["dim"];
  const std::optional<Size> start = aten::detail::from_front(call["start"].as_size(), x.size(dim.as_dim()));
  if (start) return aten::slice(x, dim, *start, *start + call["length"].as_size());
  return aten::slice(aten::slice(x, dim, call["start"]), dim, 0, call["length"]);
}

inline Value unfolded_view(const Composite& call) {
  if (!call.result().has_strides) return call.build.fail("the strides of its operand are not known");
  return aten::as_strided(call["self"], call.result().shape, call.result().strides);
}

inline Value unbound_views(const Composite& call) {
  std::vector<Value> pieces;
  pieces.reserve(call.results.size());
  for (std::size_t i = 0; i < call.results.size(); ++i) pieces.push_back(aten::select(call["self"], call["dim"], i));
  return call.build.value(pieces);
}

/// Adjoining pieces, of the lengths that the declaration gives.
inline Value split_views(const Composite& call) {
  Shape lengths;
  for (const Type* piece : call.results) lengths.push_back(piece->shape[call["dim"].as_dim()]);
  return aten::split_with_sizes(call["self"], lengths, call["dim"]);
}

/// The pieces overlap if the indices do not ascend.
inline Value views_between_indices(const Composite& call) {
  std::vector<Value> pieces;
  Arg start = 0;
  for (const Arg& end : call["indices"].items()) {
    pieces.push_back(aten::slice(call["self"], call["dim"], start, end));
    start = end;
  }
  pieces.push_back(aten::slice(call["self"], call["dim"], start));
  return call.build.value(pieces);
}

inline void define_slices(Definitions& table) {
  table.add(aten::narrow, narrowed_view);
  table.add(aten::unfold, unfolded_view);
  table.add(aten::unbind, unbound_views);
  table.add(
      ops(aten::split, aten::unsafe_split, aten::split_sizes, aten::chunk, aten::unsafe_chunk, aten::tensor_split),
      split_views);
  table.add(aten::tensor_split_indices, views_between_indices);
}

} // namespace graft::detail::defined
