// The names in an archive that a new constant must avoid.
#pragma once

#include <graft/io/pt2/archive.hpp>
#include <graft/io/pt2/constant_names.hpp>
#include <graft/io/pt2/python_names.hpp>
#include <vector>

namespace graft::detail {

// clang-format off
/// The public attributes of the modules that `ExportedProgram.module` and `unflatten` give.
inline constexpr std::string_view module_attributes[] = {
    "T_destination", "adapted", "add_module", "add_submodule", "apply", "bfloat16", "buffers", "call_super_init",
    "check_input_constraints", "children", "code", "compile", "cpu", "create_node_hooks", "cuda",
    "delete_all_unused_submodules", "delete_submodule", "double", "dump_patches", "equality_constraints", "eval",
    "extra_repr", "finalize", "flat_args_adapter", "forward", "get_buffer", "get_extra_state", "get_parameter",
    "get_submodule", "graph", "graph_module", "graph_signature", "half", "input_placeholders", "ipu", "ivals",
    "load_state_dict", "meta", "module_call_graph", "modules", "mtia", "named_buffers", "named_children",
    "named_modules", "named_parameters", "parameters", "print_readable", "process_forward_inputs", "range_constraints",
    "recompile", "register_backward_hook", "register_buffer", "register_forward_hook", "register_forward_pre_hook",
    "register_full_backward_hook", "register_full_backward_pre_hook", "register_load_state_dict_post_hook",
    "register_load_state_dict_pre_hook", "register_module", "register_parameter", "register_state_dict_post_hook",
    "register_state_dict_pre_hook", "requires_grad_", "set_extra_state", "set_submodule", "shape_env", "share_memory",
    "state_dict", "to", "to_empty", "to_folder", "train", "training", "type_name", "validate_inputs", "xpu",
    "zero_grad"};
// clang-format on

/// All but the names of values. `fqns` are those of the archive's weights and objects.
inline std::vector<std::string_view> reserved_names(const Archive& archive, Span<const std::string_view> fqns) {
  std::vector<std::string_view> names(std::begin(python_words), std::end(python_words));
  names.insert(names.end(), std::begin(module_attributes), std::end(module_attributes));
  const auto add_attribute = [&](std::string_view fqn) {
    const std::string_view outermost = fqn.substr(0, fqn.find('.'));
    if (outermost != names.back()) names.push_back(outermost);
  };
  for (const std::string_view fqn : fqns) add_attribute(fqn);
  archive.document.root()["graph_module"]["module_call_graph"].for_each_item(
      [&](Json module) { add_attribute(module["fqn"].text()); });
  for (const GraphFacts& subgraph : archive.graph.subgraphs) names.push_back(subgraph.name);
  for (const ValueFacts* leftover : archive.graph.leftovers) names.push_back(leftover->name);
  for (const NodeFacts& node : archive.graph.nodes) {
    if (node.name.starts_with(constant_prefix)) names.push_back(node.name);
  }
  return names;
}

} // namespace graft::detail
