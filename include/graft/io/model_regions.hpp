// Partitions a model, and makes models of its regions.
#pragma once

#include <graft/io/model.hpp>
#include <graft/io/new_model.hpp>
#include <graft/passes/regions.hpp>

namespace graft {

/// The region as a model of its own. The weights that it uses and nothing writes are its constants, under their names.
/// It holds only those bytes of their payloads that it can read. The caller passes its other inputs, in their order,
/// and the model's guards hold for those. A float or a condition crosses as a zero-dim tensor.
GRAFT_ENTRY Result<Model> extract(const Model& model, const Region& region);

/// As for its graph, knowing that the weights which are not tied share no storage.
GRAFT_ENTRY Result<Partition> partition(const Model& model, const AnyTarget& target);

} // namespace graft

#ifndef GRAFT_COMPILED
#include <graft/io/models/regions.hpp>
#endif
