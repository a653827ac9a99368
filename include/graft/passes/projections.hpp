// An explicit node for each use of one of several results, for back ends that want one.
#pragma once

#include <graft/custom/getitem.hpp>
#include <graft/graph/edit.hpp>

namespace graft {
namespace detail {

inline bool is_projected(const Graph& graph, ValueId value, const OpDef& projection) {
  for (const NodeId user : graph.users(value)) {
    if (!user || graph.op(user).def != &projection) return false;
  }
  return true;
}

inline Result<std::size_t> project_results(Graph& graph, const OpDef& projection) {
  std::size_t count = 0;
  for (std::size_t i = 0; i < graph.subgraph_count(); ++i) {
    const Result<std::size_t> inside = project_results(graph.subgraph(i), projection);
    if (!inside) return inside;
    count += *inside;
  }
  GraphBuilder build(graph);
  for (NodeId next = graph.first(); next;) {
    const NodeId node = std::exchange(next, graph.next(next));
    const Form& form = graph.form(node);
    if (form.result_count == 1 && (form.op->results.empty() || !form.op->results[0].is_list)) continue;
    for (std::size_t index = 0; index < form.result_count; ++index) {
      const ValueId result = graph.result(node, index);
      if (!graph.type(result).is_tensor() || is_projected(graph, result, projection)) continue;
      Edit edit(build, "project", node);
      edit.place(next, node);
      const Value projected =
          build.call(projection, std::array<std::size_t, 2>{0, 1}, std::array<Arg, 2>{build.value(result), index});
      if (!build.status()) return build.status().error();
      if (edit.replace(result, value_id(projected)).commit()) ++count;
      else if (!edit.status()) return failure(projection.name(), " does not return its first argument's type");
    }
  }
  return count;
}

} // namespace detail

/// Sends every use of a tensor that is one of several results, or an item of a list result, through
/// `projection(tensor, index)`, an op that returns its first argument. Returns the number of nodes added.
template <Operator O = Getitem>
  requires(detail::Signature<O>::parameters.size() >= 2)
Result<std::size_t> project_results(Graph& graph, O projection = {}) {
  return detail::project_results(graph, projection.def);
}

} // namespace graft
