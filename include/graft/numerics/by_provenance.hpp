// Links the values of a model with those of the one that it was made from.
#pragma once

#include <algorithm>
#include <cstddef>
#include <graft/io/pt2/archive.hpp>
#include <graft/numerics/links.hpp>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

namespace graft::detail::numerics {

/// What a node descends from, through the roots of rewrites.
struct Descent {
  /// Its name before any of graft's passes ran.
  std::string name{};
  bool is_rewritten = false;
  /// The names and ops that it had before PyTorch's passes, the latest first.
  std::vector<std::pair<std::string, std::string>> earlier{};
};

inline Descent descent_of(const Graph& graph, NodeId node) {
  const NodeId ancestor = graph.ancestor(node);
  Descent descent{std::string(graph.location(node).name), !graph.made_by(node).empty()};
  if (descent.name.empty() && graph.form(ancestor).result_count > 0) descent.name = graph.name(graph.result(ancestor));
  if (descent.name.empty()) descent.name = concat('#', ancestor.index);
  const detail::NodeFacts* facts = facts_behind(graph, node);
  const std::string_view text = facts != nullptr ? facts->json["metadata"]["from_node"].text() : "";
  const Result<JsonDocument> history = text.size() > 2 ? JsonDocument::parse(text) : Error{};
  for (Json sources = history ? history->root() : Json(); sources.is_array() && sources.size() > 0;) {
    Json first;
    sources.for_each_item([&](Json source) { first = first.is_missing() ? source : first; });
    if (descent.earlier.empty() && first["graph_id"].integer() == -1) descent.name = first["name"].text();
    else descent.earlier.emplace_back(first["name"].text(), first["target"].text());
    sources = first["from_node"];
  }
  return descent;
}

class ProvenanceLinker {
public:
  explicit ProvenanceLinker(Links& links) : links_(&links), a_(&links.a()), b_(&links.b()) {}

  void run() {
    Keys of_a;
    for (const NodeId node : a_->graph().nodes()) add(of_a, descent_of(a_->graph(), node).name, node);
    Keys by_name;
    Keys by_history;
    bool is_rewritten = &a_->graph().store() == &b_->graph().store();
    for (const NodeId node : b_->graph().nodes()) {
      const Descent descent = descent_of(b_->graph(), node);
      is_rewritten = is_rewritten || descent.is_rewritten;
      if (is_in(of_a, descent.name, node)) add(by_name, descent.name, node);
      const auto earlier = std::ranges::find_if(descent.earlier, [&](const auto& step) {
        return is_in(of_a, step.first, node) && a_->graph().op(of_a.nodes[step.first][0]).name == step.second;
      });
      if (earlier != descent.earlier.end()) add(by_history, earlier->first, node);
    }
    // Separate exports have many names in common too, but not nearly all.
    if (is_rewritten && covers_b(by_name)) link(of_a, by_name);
    else if (covers_b(by_history)) link(of_a, by_history);
  }

private:
  struct Keys {
    std::vector<std::string> in_order;
    std::unordered_map<std::string, std::vector<NodeId>> nodes;
  };

  static void add(Keys& keys, const std::string& key, NodeId node) {
    std::vector<NodeId>& group = keys.nodes[key];
    if (group.empty()) keys.in_order.push_back(key);
    group.push_back(node);
  }

  bool is_in(const Keys& of_a, const std::string& key, NodeId node) const {
    const auto found = of_a.nodes.find(key);
    return found != of_a.nodes.end() &&
           a_->graph().location(found->second[0]).module == b_->graph().location(node).module;
  }

  bool covers_b(const Keys& keys) const {
    std::size_t covered = 0;
    for (const auto& [key, nodes] : keys.nodes)
      covered +=
          static_cast<std::size_t>(std::ranges::count_if(nodes, [&](NodeId node) { return b_->is_essential(node); }));
    return 10 * covered >= 9 * b_->essential_nodes().size();
  }

  /// The origins of the values that the group makes for others, in order.
  static std::vector<ValueId> exports(const Side& side, const std::vector<NodeId>& group) {
    std::vector<ValueId> found;
    for (const NodeId node : group) {
      for (std::size_t i = 0; i < side.graph().form(node).result_count; ++i) {
        const ValueId value = side.graph().result(node, i);
        bool leaves = false;
        for (const NodeId user : side.graph().users(value))
          leaves = leaves || !user || std::ranges::count(group, user) == 0;
        const bool counts = leaves && side.graph().type(value).is_tensor() && !side.weight(value);
        if (counts && std::ranges::count(found, side.origin(value)) == 0) found.push_back(side.origin(value));
      }
    }
    return found;
  }

  void link(const Keys& of_a, const Keys& of_b) {
    // A larger group is the pieces of a chunked node, of which none stands for it.
    constexpr std::size_t largest_group = 256;
    for (const std::string& key : of_b.in_order) {
      if (std::max(of_a.nodes.at(key).size(), of_b.nodes.at(key).size()) > largest_group) continue;
      const std::vector<ValueId> from = exports(*a_, of_a.nodes.at(key));
      const std::vector<ValueId> to = exports(*b_, of_b.nodes.at(key));
      for (std::size_t i = 0; i < from.size(); ++i) {
        const auto fits = [&](ValueId b) { return links_->fit(from[i], b); };
        if (from.size() == to.size()) links_->try_add(from[i], to[i]);
        else if (from.size() == 1 && std::ranges::count_if(to, fits) == 1)
          links_->try_add(from[i], *std::ranges::find_if(to, fits));
      }
    }
  }

  Links* links_;
  const Side* a_;
  const Side* b_;
};

} // namespace graft::detail::numerics
