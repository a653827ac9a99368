// The ops that regroup dims, as views where PyTorch gives one.
#pragma once

#include <graft/passes/definitions/algebra.hpp>

namespace graft::detail::defined {

inline Value view_or_copy(const Composite& call) {
  const Value x = call["self"];
  const bool viewable = view_strides(*x.type(), call.result().shape).has_value();
  return aten::view(viewable ? x : aten::clone(x, "memory_format"_a = MemoryFormat::contiguous), call.result().shape);
}

inline void define_reshapes(Definitions& table) {
  table.add(ops(aten::reshape, aten::reshape_as, aten::flatten), view_or_copy);
}

} // namespace graft::detail::defined
