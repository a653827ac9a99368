// Takes a model down to functional Core ATen.
#pragma once

#include <graft/io/model.hpp>
#include <graft/passes/decompose.hpp>

namespace graft {

/// As for a graph, but the writes to buffers and inputs become mutations in the signature, and the archive is marked
/// functional if no other write is left.
GRAFT_ENTRY Result<Report> decompose(Model& model, const Definitions& definitions);

} // namespace graft

#ifndef GRAFT_COMPILED
#include <graft/io/models/mutations.hpp>
#endif
