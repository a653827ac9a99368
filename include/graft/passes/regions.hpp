// Makes graphs of regions.
#pragma once

#include <algorithm>
#include <cstddef>
#include <graft/aten/control_flow.hpp>
#include <graft/graph/graph_builder.hpp>
#include <graft/graph/node_text.hpp>
#include <graft/passes/partition.hpp>
#include <map>
#include <span>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

namespace graft {
namespace detail {

/// What stands for the values of one graph in another, or in the same.
class ValueMap {
public:
  void set(ValueId from, ValueId to) { values_[from.index] = to; }
  /// The value itself, unless another has been set.
  ValueId operator()(ValueId value) const {
    const auto found = values_.find(value.index);
    return found != values_.end() ? found->second : value;
  }

private:
  std::unordered_map<std::uint32_t, ValueId> values_;
};

/// Appends a copy of the node, with its subgraphs, names and place in the source, and maps its results.
inline void copy_node(const Graph& from, NodeId node, Graph& to, ValueMap& values) {
  const Form* form = &from.form(node);
  if (form->has_subgraphs) {
    Arena arena;
    const Arg call = map_leaves(form->call, arena, [&](const Arg& leaf) {
      if (leaf.tag() != ArgTag::graph) return leaf;
      const std::size_t index = to.add_subgraph();
      to.subgraph(index) = from.subgraph(leaf.id());
      return Arg::graph(index);
    });
    form = &to.store().form(*form->op, call.items(), form->result_count);
  }
  SmallVector<ValueId, 8> operands;
  for (std::size_t i = 0; i < form->operand_count; ++i) operands.push_back(values(from.operand(node, i)));
  ResultTypes types;
  for (std::size_t i = 0; i < form->result_count; ++i) types.push_back(&from.type(from.result(node, i)));
  const NodeId copy = to.insert({}, *form, operands, types);
  SourceLocation location = from.location(node);
  if (!from.sources(node).empty()) location.name = {};
  to.set_location(copy, location);
  if (!from.made_by(node).empty()) to.set_made_by(copy, from.made_by(node));
  for (std::size_t i = 0; i < form->result_count; ++i) {
    to.set_name(to.result(copy, i), from.name(from.result(node, i)));
    values.set(from.result(node, i), to.result(copy, i));
  }
}

inline Graph extract(const Graph& graph, const Region& region, std::span<const ValueId> outputs) {
  Graph body = graph.empty_sibling();
  ValueMap values;
  for (const ValueId input : region.inputs) {
    values.set(input, body.add_input(&graph.type(input)));
    body.set_name(values(input), graph.name(input));
  }
  for (const NodeId node : region.nodes) copy_node(graph, node, body, values);
  for (const ValueId output : outputs) body.add_output(values(output));
  return body;
}

/// A region as PyTorch can load it: the call of a subgraph can give no condition, so those are computed again after it.
struct Outlined {
  const Region* region;
  std::vector<ValueId> outputs{};
  std::vector<NodeId> recomputed{};
};

inline Result<Outlined> plan_outline(const Graph& graph, const Region& region) {
  Outlined plan{&region};
  const auto is_inside = [&](NodeId node) {
    return node &&
           std::ranges::binary_search(region.nodes, node, [&](NodeId a, NodeId b) { return graph.comes_before(a, b); });
  };
  std::vector<ValueId> wanted = region.outputs;
  std::unordered_set<std::uint32_t> seen;
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    const ValueId value = wanted[i];
    const NodeId producer = graph.producer(value);
    if (!is_inside(producer) || !seen.insert(value.index).second) continue;
    if (graph.type(value).kind != TypeKind::boolean) {
      plan.outputs.push_back(value);
      continue;
    }
    const Form& form = graph.form(producer);
    const auto writes_later = [&](NodeId node) {
      return graph.comes_before(producer, node) && Storage(graph).effects(node).written != 0;
    };
    for (std::size_t j = 0; j < form.operand_count; ++j) {
      wanted.push_back(graph.operand(producer, j));
      if (form.has_subgraphs ||
          (graph.type(wanted.back()).is_tensor() && std::ranges::any_of(region.nodes, writes_later)))
        return failure(describe_node(graph, producer),
                       " gives a condition that a file cannot pass out of a region; keep that op on the host");
    }
    plan.recomputed.push_back(producer);
  }
  std::ranges::sort(plan.recomputed, [&](NodeId a, NodeId b) { return graph.comes_before(a, b); });
  return plan;
}

/// Appends the call of the region, on what stands for its inputs.
inline void call_region(Graph& graph, const OpInfo& wrap, const Outlined& plan, Graph body, ValueMap& values) {
  const Region& region = *plan.region;
  SmallVector<ValueId, 8> operands;
  for (const ValueId input : region.inputs) operands.push_back(values(input));
  ResultTypes types;
  for (const ValueId output : plan.outputs) types.push_back(&graph.type(output));
  // PyTorch refuses a call without a result.
  if (types.empty()) {
    body.add_constant_output(none);
    types.push_back(graph.store().intern({.kind = TypeKind::undefined}));
  }
  const std::size_t index = graph.add_subgraph();
  graph.subgraph(index) = std::move(body);
  const std::vector<Arg> holes(operands.size(), Arg::operand());
  const Arg args[] = {Arg::graph(index), Arg::list(holes)};
  const NodeId call = graph.insert({}, graph.store().form(wrap, args, types.size()), operands, types,
                                   graph.derive("partition", {region.nodes.data(), 1}));
  for (std::size_t i = 0; i < plan.outputs.size(); ++i) {
    graph.set_name(graph.result(call, i), graph.name(plan.outputs[i]));
    values.set(plan.outputs[i], graph.result(call, i));
  }
  for (const NodeId node : plan.recomputed) copy_node(graph, node, graph, values);
}

/// The regions and host nodes of one graph.
struct Schedule {
  std::vector<Outlined> regions;
  std::multimap<std::size_t, NodeId> host;
};

inline void outline(Graph& graph, const OpInfo& wrap, const Schedule& schedule) {
  std::vector<Graph> bodies;
  for (const Outlined& plan : schedule.regions) bodies.push_back(extract(graph, *plan.region, plan.outputs));
  ValueMap values;
  auto host = schedule.host.begin();
  for (std::size_t i = 0; i < bodies.size(); ++i) {
    for (; host != schedule.host.end() && host->first < schedule.regions[i].region->step; ++host)
      graph.move(host->second, {});
    call_region(graph, wrap, schedule.regions[i], std::move(bodies[i]), values);
  }
  for (; host != schedule.host.end(); ++host) graph.move(host->second, {});
  for (const Outlined& plan : schedule.regions) {
    for (const ValueId output : plan.region->outputs) graph.replace_uses(output, values(output));
  }
  for (const Outlined& plan : schedule.regions) {
    for (std::size_t i = plan.region->nodes.size(); i-- > 0;) graph.erase(plan.region->nodes[i]);
  }
}

} // namespace detail

/// The region as a graph of its own, with its inputs and outputs in their order. `graph` is the one that was
/// partitioned, with which it shares the store.
inline Graph extract(const Graph& graph, const Region& region) {
  return detail::extract(detail::graph_at(graph, region.path), region, region.outputs);
}

/// Replaces each region by one `aten::wrap` of a subgraph, so that the graph is the host's part and computes what it
/// did. A condition on sizes that the host needs is computed there too. After a failure nothing has changed.
inline Status outline(Graph& graph, const Partition& partition) {
  const OpInfo* wrap = graph.store().context().find(aten::Wrap::def);
  if (wrap == nullptr) return detail::failure(aten::Wrap::def.name(), " is not in the context");
  std::map<GraphPath, detail::Schedule> schedules;
  for (const Region& region : partition.regions) {
    Result<detail::Outlined> plan = detail::plan_outline(detail::graph_at(graph, region.path), region);
    if (!plan) return plan.error();
    schedules[region.path].regions.push_back(*std::move(plan));
  }
  for (const HostNode& host : partition.host) {
    if (const auto found = schedules.find(host.path); found != schedules.end())
      found->second.host.emplace(host.step, host.node);
  }
  for (const auto& [path, schedule] : schedules) detail::outline(detail::graph_at(graph, path), *wrap, schedule);
  return {};
}

} // namespace graft
