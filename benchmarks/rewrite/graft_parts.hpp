// The parts of graft's peer that are dear to compile, each in a source of its own.
#pragma once

#include <graft/graph/context.hpp>
#include <graft/pattern/rules.hpp>

namespace bench {

graft::Context aten_context();
/// Written by spell_extra_rules.py.
graft::RuleList extra_graft_rules();

} // namespace bench
