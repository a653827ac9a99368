// A list of the changes that passes make.
#pragma once

#include <graft/graph/text/node_text.hpp>
#include <vector>

namespace graft {

/// One change to a graph.
struct TraceEntry {
  /// Or the kind of change, for a pass that is not made of rules.
  std::string rule;
  /// The nodes of the match, each once; first the one that is replaced. For a weight that is dropped, its value.
  std::vector<std::string> nodes;
  /// Of that one.
  std::string module;
  std::string line;
};

/// For people, in one line.
inline std::string to_string(const TraceEntry& entry) {
  const Span<const std::string> others = Span(entry.nodes).subspan(1);
  return detail::concat(entry.rule, ": ", detail::located(entry.nodes.front(), entry.module, entry.line),
                        others.empty() ? "" : " with ",
                        detail::join(others, ", ", [](const std::string& node) { return node; }));
}

/// While it lives it records each change to the graph, its subgraphs and its copies, which must outlive it.
class Tracer {
public:
  explicit Tracer(const Graph& graph)
      : gate_(graph.store().gate(),
              [this](const Graph& changed, std::string_view rule, Span<const NodeId> nodes) {
                record(changed, rule, nodes);
                return std::string_view();
              }),
        listener_(graph.store().weight_listener(), [this](const Graph& changed, std::string_view rule, ValueId weight) {
          entries_.push_back({std::string(rule), {detail::concat('%', changed.name(weight))}, "", ""});
        }) {}

  /// In the order of the changes.
  Span<const TraceEntry> entries() const { return entries_; }

private:
  void record(const Graph& graph, std::string_view rule, Span<const NodeId> nodes) {
    const SourceLocation place = graph.location(nodes.front());
    TraceEntry entry{std::string(rule), {}, std::string(place.module), std::string(place.line)};
    for (const NodeId* node = nodes.begin(); node != nodes.end(); ++node) {
      if (lean::find(nodes, *node) == node) entry.nodes.push_back(detail::node_text(graph, *node));
    }
    entries_.push_back(std::move(entry));
  }

  detail::Vector<TraceEntry> entries_;
  detail::Gate gate_;
  detail::WeightListener listener_;
};

} // namespace graft
