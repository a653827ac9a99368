// The ops that read the elements that the values of another tensor select.
#pragma once

#include <cstddef>
#include <graft/passes/definitions/algebra.hpp>

namespace graft::detail::defined {

inline Value expanded_to(const Value& x, Sizes shape) {
  return same_shape(x.shape(), shape) ? x : aten::expand(x, shape);
}

inline Value at_least_vector(const Value& x) { return x.rank() == 0 ? aten::unsqueeze(x, 0) : x; }

/// Along a dim, PyTorch wraps every index around.
inline Value taken_along(const Composite& call) {
  const Value x = call["self"];
  if (call["dim"].is_none()) return aten::gather(aten::flatten(x), 0, aten::flatten(call["indices"]));
  const std::size_t dim = call["dim"].as_dim();
  Shape shape(call.result().shape);
  const Value index = expanded_to(aten::remainder_scalar(call["indices"], x.size(dim)), shape);
  shape[dim] = x.size(dim);
  return aten::gather(expanded_to(x, shape), dim, index);
}

inline Value selected_by_mask(const Composite& call) {
  const Value x = at_least_vector(call["self"]);
  const Shape shape = broadcast_shapes(x.shape(), call["mask"].shape()).value_or(Shape(x.shape()));
  const Value mask = expanded_to(call["mask"], shape);
  return aten::index(expanded_to(x, shape), list(mask));
}

/// A scatter, unlike a comparison, refuses a class that is out of range.
inline Value one_hot_rows(const Composite& call) {
  const Value x = call["self"];
  const Size classes = call["num_classes"].as_size();
  Shape shape(x.shape());
  shape.push_back(classes == -1 ? aten::item(aten::max(x) + 1).as_size() : classes);
  const Value index = aten::unsqueeze(x, -1);
  return aten::scatter_value(filled(x, shape, 0, Dtype::i64), -1, index, 1);
}

inline void define_indexing(Definitions& table) {
  table.add(aten::take_along_dim, taken_along);
  table.add(aten::unsafe_index, [](const Composite& call) { return aten::index(call["self"], call["indices"]); });
  table.add(aten::masked_select, selected_by_mask);
  table.add(aten::nonzero_numpy,
            [](const Composite& call) { return aten::unbind(aten::nonzero(at_least_vector(call["self"])), 1); });
  table.add(aten::one_hot, one_hot_rows);
}

} // namespace graft::detail::defined
