#include "graft_parts.hpp"

#include <graft/aten/aten.hpp>

graft::Context bench::aten_context() { return *graft::Context::make(graft::aten::all_ops); }
