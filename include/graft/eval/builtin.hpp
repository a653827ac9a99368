// The built-in back end. It takes long to compile, so include it in one source file and pass the `Backend` around.
#pragma once

#include <graft/eval/builtin_kernels.hpp>
#include <graft/passes/aten_definitions.hpp>

namespace graft {

/// Runs every op of `aten::all_ops`, on the CPU.
inline Backend builtin_backend() { return detail::with_builtin_kernels(aten_definitions()); }

} // namespace graft
