// Makes a graph legal for a target, as far as definitions and casts can.
#pragma once

#include <graft/aten/aten.hpp>
#include <graft/passes/decompose.hpp>
#include <graft/passes/legalize/legalization.hpp>
#include <graft/passes/targets/any_target.hpp>
#include <graft/rewrite/pipeline.hpp>

namespace graft {

/// Removes the writes that the target lacks, puts casts around the nodes that it takes in other dtypes, and spells out
/// each other illegal node whose definition leads to legal ones, in subgraphs too. An input that was written gets its
/// new value from a `copy_` at the end.
GRAFT_ENTRY Result<Legalization> legalize(Graph& graph, const AnyTarget& target, const Definitions& definitions,
                                          const LegalizeOptions& options = {});

} // namespace graft

#ifndef GRAFT_COMPILED
#include <graft/passes/legalize/legalizer.hpp>
#endif
