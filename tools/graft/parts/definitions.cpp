#include <graft/passes/aten_definitions.hpp>
#include <parts.hpp>

graft::Definitions graft::program::aten_definitions() { return graft::aten_definitions(); }
