// Removes some of the writes of a graph, and leaves the storages that have none of them alone.
#pragma once

#include <graft/passes/functionalize/functionalize.hpp>
#include <graft/passes/functionalize/input_facts.hpp>
#include <vector>

namespace graft::detail {

/// Whether the call writes, or its schema says that it may, which is what PyTorch goes by.
inline bool is_mutable(const Form& form) {
  return form.effects.written != 0 || lean::any_of(form.op->parameters, &Parameter::written);
}

/// Gives the number of writes that it removed. After a failure the graph is of no use.
inline Result<std::size_t> remove_writes(Graph& graph, const Definitions& definitions, InputFacts inputs,
                                         Report& report, const NodeTest& is_unwanted) {
  const auto is_unwanted_write = [&](NodeId node) {
    return graph.op(node).def != nullptr && is_mutable(graph.form(node)) && is_unwanted(node);
  };
  bool any = false;
  for (const NodeId node : graph.nodes()) any = any || is_unwanted_write(node);
  if (!any) return 0;
  const std::size_t count = replace_metadata_writes(graph, is_unwanted);
  const auto doomed_classes = [&](StorageClasses& classes) {
    std::vector<bool> doomed(graph.value_limit(), false);
    for (const NodeId node : graph.nodes()) {
      if (is_unwanted_write(node))
        Storage(graph).for_each_written(node, [&](ValueId value) { doomed[classes.id(value)] = true; });
    }
    return doomed;
  };
  // Each write must be by an op with a twin, and each view of what is written one of Core ATen.
  for (std::size_t before = ~std::size_t{0}; std::exchange(before, report.total()) != report.total();) {
    StorageClasses classes(graph, Inputs::apart);
    const std::vector<bool> doomed = doomed_classes(classes);
    Expander(graph, definitions, report, inputs.untrained).expand([&](NodeId node) {
      const Form& form = graph.form(node);
      if (is_unwanted_write(node)) return true;
      const bool views =
          form.effects.aliasing != Aliasing::none && form.result_count > 0 && graph.result(node).index < doomed.size();
      return views && doomed[classes.id(graph.result(node))] && !has_property(form.op->def, OpProperty::core);
    });
    complete_strides(graph);
  }
  StorageClasses classes(graph, Inputs::apart);
  const std::vector<bool> doomed = doomed_classes(classes);
  for (std::size_t i = 0; i < doomed.size(); ++i) {
    if (!doomed[classes.id(ValueId::at(i))]) inputs.entangled.push_back(ValueId::at(i));
  }
  const Result<std::size_t> removed = Functionalizer(graph, inputs).run();
  return removed ? Result(count + *removed) : removed;
}

} // namespace graft::detail
