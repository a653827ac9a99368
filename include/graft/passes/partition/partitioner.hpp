// Assigns the nodes of a graph to steps and regions.
#pragma once

#include <algorithm>
#include <graft/graph/alias/dependences.hpp>
#include <graft/passes/partition/region.hpp>
#include <graft/passes/targets/legality.hpp>
#include <vector>

namespace graft {
namespace detail {

template <class G>
G& graph_at(G& top, Span<const std::size_t> path) {
  return path.empty() ? top : graph_at(top.subgraph(path[0]), path.subspan(1));
}

/// Host nodes run at even steps and regions at odd ones. As early as possible, each region depends on the one before
/// through the host, so there are no more of them than on the longest such chain, and no two can merge. Each node then
/// moves as late as its successors allow, which keeps what is computed from weights with its user.
inline std::vector<std::uint32_t> steps_of(const Dependences& dependences, const std::vector<bool>& legal) {
  std::vector<std::uint32_t> steps(legal.size());
  const auto is_misplaced = [&](std::uint32_t step, std::size_t node) {
    return (step % 2 == 1) != legal[node] ? 1U : 0U;
  };
  for (std::size_t node = 0; node < steps.size(); ++node) {
    std::uint32_t step = 0;
    for (const std::uint32_t earlier : dependences.before(node)) step = std::max(step, steps[earlier]);
    steps[node] = step + is_misplaced(step, node);
  }
  constexpr std::uint32_t unbounded = ~std::uint32_t{0};
  std::vector<std::uint32_t> latest(steps.size(), unbounded);
  for (std::size_t node = steps.size(); node-- > 0;) {
    if (latest[node] != unbounded) steps[node] = latest[node] - is_misplaced(latest[node], node);
    for (const std::uint32_t earlier : dependences.before(node))
      latest[earlier] = std::min(latest[earlier], steps[node]);
  }
  return steps;
}

/// Fills in the inputs and outputs of all the regions of one graph.
inline void find_boundaries(const Graph& graph, Span<Region> regions) {
  constexpr std::uint32_t outside = ~std::uint32_t{0};
  struct Facts {
    std::uint32_t made_in = outside;
    std::uint32_t last_taken_by = outside;
    std::uint32_t uses_within = 0;
  };
  std::vector<Facts> values(graph.value_limit());
  for (std::uint32_t number = 0; number < regions.size(); ++number) {
    Region& region = regions[number];
    for (const NodeId node : region.nodes) {
      for (std::size_t i = 0; i < graph.form(node).operand_count; ++i) {
        Facts& operand = values[graph.operand(node, i).index];
        if (operand.made_in == number) ++operand.uses_within;
        else if (std::exchange(operand.last_taken_by, number) != number)
          region.inputs.push_back(graph.operand(node, i));
      }
      for (std::size_t i = 0; i < graph.form(node).result_count; ++i)
        values[graph.result(node, i).index].made_in = number;
    }
    for (const NodeId node : region.nodes) {
      for (std::size_t i = 0; i < graph.form(node).result_count; ++i) {
        const ValueId result = graph.result(node, i);
        std::uint32_t uses = 0;
        for ([[maybe_unused]] const NodeId user : graph.users(result)) ++uses;
        if (uses > values[result.index].uses_within) region.outputs.push_back(result);
      }
    }
  }
}

inline void add_partition(const Graph& graph, const GraphPath& path, Span<const ValueId> unshared, Legality& legality,
                          Partition& partition) {
  const Dependences dependences(graph, unshared);
  const Span<const NodeId> nodes = dependences.nodes();
  std::vector<bool> legal(nodes.size());
  for (std::size_t i = 0; i < nodes.size(); ++i) legal[i] = legality.objection(graph, nodes[i]).empty();
  const std::vector<std::uint32_t> steps = steps_of(dependences, legal);

  const std::size_t first = partition.regions.size();
  std::vector<NodeId> with_bodies;
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    if (legal[i]) {
      const std::size_t number = first + steps[i] / 2;
      while (partition.regions.size() <= number)
        partition.regions.push_back({path, 2 * (partition.regions.size() - first) + 1});
      partition.regions[number].nodes.push_back(nodes[i]);
      continue;
    }
    partition.host.push_back({path, steps[i], nodes[i], std::string(legality.objection(graph, nodes[i]))});
    if (graph.form(nodes[i]).has_subgraphs && graph.op(nodes[i]).def != nullptr) with_bodies.push_back(nodes[i]);
  }
  find_boundaries(graph, Span(partition.regions).subspan(first));

  for (const NodeId node : with_bodies) {
    for_each_leaf(graph.form(node).call, [&](const Arg& leaf) {
      if (leaf.tag() != ArgTag::graph) return;
      GraphPath inner = path;
      inner.push_back(id_of(leaf));
      add_partition(graph.subgraph(id_of(leaf)), inner, {}, legality, partition);
    });
  }
}

} // namespace detail

#ifdef GRAFT_DEFINES_CORE
GRAFT_ENTRY Result<Partition> partition(const Graph& graph, const AnyTarget& target, const PartitionOptions& options) {
  if (!target.status()) return target.status().error();
  detail::Legality legality(target);
  Partition found;
  detail::add_partition(graph, {}, options.unshared_inputs, legality, found);
  if (!legality.status()) return legality.status().error();
  return found;
}
#endif

} // namespace graft
