// Joins the built-in kernels and PyTorch's definitions.
#pragma once

#include <graft/eval/builtin_kernels.hpp>
#include <graft/passes/aten_definitions.hpp>

namespace graft {

#ifdef GRAFT_DEFINES_EVAL
GRAFT_ENTRY Backend builtin_backend() { return detail::with_builtin_kernels(aten_definitions()); }
#endif

} // namespace graft
