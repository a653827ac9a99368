// Draws a case, checks the properties on it, and shrinks it if one fails.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <properties/case.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace graft::test::properties {

/// How often each thing happened, by a name such as `step: lower`.
using Tally = std::map<std::string, std::size_t>;

/// Each motif in turn leads a case, whose pipeline then has the step for it. So few cases reach every step.
Case draw_case(std::uint64_t seed, Tally& tally);

/// Counts what the program has, going by its graph and not by what the motifs intend.
void count_features(const Case& drawn, Tally& tally);
/// The entries that a run must have: every motif, step and feature, and the chief kinds of rewrite.
std::vector<std::string> required_entries();

struct Violation {
  std::string_view property;
  /// Empty if the program is wrong before any step.
  std::string step;
  std::string message;
  /// The graph after the step.
  std::string graph{};
};

/// Checks every property after every step. It counts the steps that changed the graph, and their rules.
std::optional<Violation> first_violation(const Case& drawn, Tally& tally);

/// A case with fewer steps, nodes, outputs and inputs, in which the same step violates the same property.
Case shrunk(Case failing);

/// The seed, the pipeline, the violation and the program of a failing case.
std::string describe(const Case& failing);

} // namespace graft::test::properties
