// The built-in back end. From headers alone it takes long to compile, so include it in one source file.
#pragma once

#include <graft/eval/backend.hpp>
#include <graft/passes/aten_definitions.hpp>

namespace graft {

/// Runs every op of `aten::all_ops`, on the CPU.
GRAFT_ENTRY Backend builtin_backend();

} // namespace graft

#ifndef GRAFT_COMPILED
#include <graft/eval/kernels/builtin_backend.hpp>
#endif
