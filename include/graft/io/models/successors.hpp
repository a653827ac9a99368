// Follows the values of a model through its rewrites.
#pragma once

#include <graft/graph/graph_builder.hpp>
#include <graft/io/model.hpp>
#include <vector>

namespace graft::detail {

/// For each value that was read, the one that stands for it now; null if none does. `read_output` gives the value
/// that an output had then.
inline std::vector<ValueId> successors(const Graph& graph, Span<const OutputLink> links,
                                       FunctionRef<ValueId(std::size_t)> read_output) {
  std::vector<bool> is_input(graph.value_limit());
  for (const ValueId input : graph.inputs()) is_input[input.index] = true;
  const auto alive = [&](ValueId value) {
    return graph.producer(value) ? !graph.is_erased(graph.producer(value)) : static_cast<bool>(is_input[value.index]);
  };
  std::vector<ValueId> now(graph.value_limit());
  for (std::size_t i = 0; i < now.size(); ++i) {
    if (alive(ValueId::at(i))) now[i] = ValueId::at(i);
  }
  for (std::size_t i = graph.replacements().size(); i-- > 0;) {
    const auto [before, after] = graph.replacements()[i];
    if (!now[before.index]) now[before.index] = now[after.index];
  }
  for (std::size_t i = 0; i < links.size(); ++i) {
    if (!links[i].read_at || !graph.output(i).is_operand()) continue;
    const ValueId read = read_output(*links[i].read_at);
    if (read && !now[read.index]) now[read.index] = value_id(graph.output(i));
  }
  return now;
}

} // namespace graft::detail
