// Models of graphs that were not read from a file, so that they can be saved.
#pragma once

#include <graft/graph/graph_builder.hpp>
#include <graft/io/model.hpp>

namespace graft {

/// A model whose caller passes every input of the graph, by position, and gets a tuple of its outputs.
GRAFT_ENTRY Model to_model(Graph graph);

} // namespace graft

#ifndef GRAFT_COMPILED
#include <graft/io/pt2/empty_archive.hpp>
#endif
