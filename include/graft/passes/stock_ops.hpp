// The ops that the stock passes need in their context.
#pragma once

#include <graft/custom/fused_ops.hpp>
#include <graft/custom/getitem.hpp>
#include <graft/custom/log_op.hpp>
#include <graft/custom/mesh_ops.hpp>
#include <graft/custom/multi_slice.hpp>
#include <graft/graph/graph_builder.hpp>

namespace graft {

namespace detail {

struct StockOps : decltype(ops(aten::all_ops, multi_slice, getitem, fused_ops, log_value, mesh_ops)){};
#ifdef GRAFT_COMPILED
extern template OpDefs defs_of<StockOps>();
#endif

} // namespace detail

/// PyTorch's ops, and graft's own that the stock passes make.
inline constexpr detail::StockOps stock_ops{};

} // namespace graft
