// All families of definitions. They take long to compile, and so are not in graft.hpp.
#pragma once

#include <graft/aten/aten.hpp>
#include <graft/define/definitions.hpp>

namespace graft {

/// PyTorch's composite ops in terms of Core ATen, for `decompose`, and some of Core ATen in terms of the rest.
GRAFT_ENTRY Definitions aten_definitions();

} // namespace graft

#ifndef GRAFT_COMPILED
#include <graft/passes/stock/definitions.hpp>
#endif
