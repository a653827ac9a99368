// The ops that the stock passes need in their context.
#pragma once

#include <graft/aten/aten.hpp>
#include <graft/passes/fused_ops.hpp>
#include <graft/passes/log_op.hpp>
#include <graft/passes/mesh_ops.hpp>
#include <graft/passes/multi_slice.hpp>
#include <graft/passes/projections.hpp>

namespace graft {

/// PyTorch's ops, and graft's own that the stock passes make.
inline constexpr auto stock_ops = ops(aten::all_ops, multi_slice, getitem, fused_ops, log_value, mesh_ops);

} // namespace graft
