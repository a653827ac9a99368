// What takes long to compile, and is compiled once for the programs and the tests.
#pragma once

#include <graft/eval/backend.hpp>
#include <vector>

namespace graft {
struct ModelPass;
} // namespace graft

namespace graft::program {

Definitions aten_definitions();
Backend builtin_backend();
std::vector<ModelPass> stock_passes();

/// Only where libtorch is linked.
Backend libtorch_backend();

} // namespace graft::program
