// Where the nodes of a graph came from.
#pragma once

#include <cstdint>
#include <graft/graph/id.hpp>
#include <graft/support/flat_array.hpp>
#include <span>
#include <string_view>
#include <vector>

namespace graft {

/// The place of a node in the model's source. Any part may be empty.
struct SourceLocation {
  /// `encoder.layer.0.attention`.
  std::string_view module{};
  /// `modeling_bert.py:212`.
  std::string_view line{};
  /// What a file calls the node.
  std::string_view name{};
  /// All else that a reader has kept of the node, for its writer.
  const void* record = nullptr;
};

namespace detail {
struct Derivation {
  std::string_view rule;
  std::uint32_t first_source;
  std::uint32_t source_count;
  NodeId ancestor;
};
} // namespace detail

/// One application of a rule; see `Graph::derive`.
using Origin = Id<detail::Derivation>;

namespace detail {

class Provenance {
public:
  Origin derive(std::string_view rule, std::span<const NodeId> sources, NodeId ancestor) {
    derivations_.push_back(
        {rule, static_cast<std::uint32_t>(sources_.size()), static_cast<std::uint32_t>(sources.size()), ancestor});
    NodeId* copy = sources_.extend(sources.size());
    for (const NodeId source : sources) *copy++ = source;
    return Origin::at(derivations_.size() - 1);
  }

  std::string_view rule(Origin origin) const { return origin ? derivations_[origin.index].rule : std::string_view(); }
  std::span<const NodeId> sources(Origin origin) const {
    if (!origin) return {};
    return {sources_.data() + derivations_[origin.index].first_source, derivations_[origin.index].source_count};
  }
  NodeId ancestor(Origin origin, NodeId node) const { return origin ? derivations_[origin.index].ancestor : node; }

  SourceLocation location(NodeId node) const {
    return node.index < locations_.size() ? locations_[node.index] : SourceLocation{};
  }
  void set_location(NodeId node, SourceLocation location) {
    if (locations_.size() <= node.index) locations_.resize(std::size_t{node.index} + 1);
    locations_[node.index] = location;
  }

private:
  FlatArray<Derivation> derivations_;
  FlatArray<NodeId> sources_;
  std::vector<SourceLocation> locations_;
};

} // namespace detail
} // namespace graft
