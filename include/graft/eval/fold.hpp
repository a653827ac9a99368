// Constant folding.
#pragma once

#include <graft/eval/backend.hpp>
#include <graft/eval/passes/fold_options.hpp>
#include <graft/io/model.hpp>
#include <graft/rewrite/report.hpp>

namespace graft {

/// Replaces the nodes that depend on constants alone by new constants, and drops the weights that are then unused. It
/// freezes the parameters and buffers that it reads, which the report names. It does not fold within subgraphs, and
/// leaves symbolic sizes, random ops, all that touches a written tensor, what the caller gets as an output, and the ops
/// that the back end cannot run.
GRAFT_ENTRY Result<Report> fold(Model& model, const Backend& backend, const FoldOptions& options = {});

} // namespace graft

#ifndef GRAFT_COMPILED
#include <graft/eval/passes/folder.hpp>
#endif
