// What `legalize` takes and gives.
#pragma once

#include <graft/graph/node_note.hpp>
#include <graft/pattern/rules.hpp>
#include <graft/rewrite/report.hpp>
#include <vector>

namespace graft {

/// What `legalize` tries besides casts and definitions.
struct LegalizeOptions {
  /// The backend's own lowerings. They run first, and again on what definitions and casts make.
  RuleList rules{};
};

/// What `legalize` did, and what it could not.
struct Legalization {
  /// Counts the rules, the definitions by op, and `cast`.
  Report report{};
  /// The nodes that are not legal, each with the reason.
  std::vector<NodeNote> left{};
};

} // namespace graft
