// The ops that the stock passes need in their context.
#pragma once

#include <graft/aten/aten.hpp>
#include <graft/custom/fused_ops.hpp>
#include <graft/custom/getitem.hpp>
#include <graft/custom/log_op.hpp>
#include <graft/custom/mesh_ops.hpp>
#include <graft/custom/multi_slice.hpp>

namespace graft {

/// PyTorch's ops, and graft's own that the stock passes make.
inline constexpr auto stock_ops = ops(aten::all_ops, multi_slice, getitem, fused_ops, log_value, mesh_ops);

} // namespace graft
