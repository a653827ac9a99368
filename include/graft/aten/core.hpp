// The ops that PyTorch tags as Core ATen.
#pragma once

#include <graft/aten/aten.hpp>

namespace graft::aten {
namespace detail {

constexpr bool is_core(const OpDef& op) { return op.has(OpProperty::core); }

} // namespace detail

/// Core ATen: the ops of `all_ops` that are declared `core`.
inline constexpr detail::OpsWhere<detail::is_core> core_ops{};

} // namespace graft::aten
