// Look-ups in embedding tables, and their gradient.
#pragma once

#include <graft/passes/definitions/algebra.hpp>

namespace graft::detail::defined {

inline Value embedding_table_gradient(const Composite& call) {
  const Value index = aten::flatten(call["indices"]);
  const Sizes shape = call.result().shape;
  Value rows = aten::reshape(call["grad_output"], Shape{index.size(0), shape[1]});
  if (call["scale_grad_by_freq"].as_bool()) {
    const Value ones = aten::ones_like(index);
    const Value counts = aten::index_add(filled(index, shape.first(1), 0, index.dtype()), 0, index, ones);
    const Value scales = cast(aten::reciprocal(cast(counts, rows.dtype())), rows.dtype());
    rows = rows * aten::unsqueeze(aten::index_select(scales, 0, index), 1);
  }
  const Value is_padding = aten::unsqueeze(aten::eq_scalar(index, call["padding_idx"]), 1);
  rows = aten::where(is_padding, scalar_like(rows, 0), rows);
  return aten::index_add(filled(rows, shape, 0, rows.dtype()), 0, index, rows);
}

/// `_embedding_bag` takes -1 for no padding, where `embedding_bag` counts it from the end.
inline Value bags_by_kernel(const Composite& call) {
  const Value weight = call["weight"];
  Size padding = call["padding_idx"].is_none() ? -1 : call["padding_idx"].as_size();
  if (call.op.is(aten::embedding_bag_padding_idx) && call["padding_idx"].as_int() < 0) {
    padding = padding + weight.size(0);
    if (!padding.is_constant()) return call.build.fail("its padding index depends on a symbolic size");
    if (padding.range().high < 0) return call.build.fail("`padding_idx` is out of range");
  }
  const Value indices = aten::contiguous(call["indices"]);
  const Value offsets = aten::contiguous(call["offsets"]);
  return aten::embedding_bag_kernel(weight, indices, offsets, call["scale_grad_by_freq"], call["mode"], call["sparse"],
                                    call["per_sample_weights"], call["include_last_offset"], padding);
}

inline void define_embeddings(Definitions& table) {
  table.add(aten::embedding_dense_backward, embedding_table_gradient, Precision::widened);
  table.add(ops(aten::embedding_bag, aten::embedding_bag_padding_idx, aten::embedding_bag_forward_only),
            bags_by_kernel);
}

} // namespace graft::detail::defined
