// What `check` finds.
#pragma once

#include <graft/graph/node_note.hpp>
#include <vector>

namespace graft {

/// What is wrong with a node, or with one of its slots.
struct Violation : NodeNote {
  enum class Kind : std::uint8_t {
    structure, ///< The call is illegal whatever its dtypes, or the graph is malformed.
    type,      ///< The recorded results are not the inferred ones, dtypes aside.
    dtype      ///< The members below are set.
  };

  Kind kind = Kind::structure;
  /// `self`, `tensors[1]`, `result`.
  std::string slot{};
  std::optional<Dtype> found{};
  /// What the slot may be, given the casts of the node's earlier violations.
  DtypeSet allowed{};
  /// The smallest cast that mends it: one that keeps the dtypes of the results if there is any, and then one that
  /// loses least. Nothing for a result.
  std::optional<Dtype> cast{};
};

/// What `check` found.
struct CheckReport {
  /// In the order of the graph.
  std::vector<Violation> violations{};
  /// The calls of delegates and other ops that graft does not declare.
  std::vector<NodeNote> unchecked{};
  /// The number of nodes that were checked, in subgraphs too.
  std::size_t checked = 0;
};

} // namespace graft
