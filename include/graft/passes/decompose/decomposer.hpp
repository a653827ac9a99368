// The steps of `decompose`.
#pragma once

#include <cstddef>
#include <graft/aten/core.hpp>
#include <graft/define/definitions.hpp>
#include <graft/define/expand/expander.hpp>
#include <graft/graph/infer/recorded_strides.hpp>
#include <graft/passes/dead_code.hpp>
#include <graft/passes/functionalize/functionalize.hpp>
#include <graft/passes/functionalize/inline_regions.hpp>
#include <graft/passes/functionalize/input_facts.hpp>
#include <graft/passes/functionalize/remove_writes.hpp>
#include <graft/rewrite/report.hpp>
#include <graft/support/compiled.hpp>
#include <map>
#include <string>
#include <unordered_set>
#include <utility>

namespace graft {
namespace detail {

/// Runs `change` and removes dead code. That code may have been in the way of a node for which `is_unwanted` is still
/// true, so both are repeated while such nodes become fewer.
Status change_and_remove_dead_code(Graph& graph, Report& report, auto&& change, auto&& is_unwanted) {
  for (std::size_t left_before = ~std::size_t{0};;) {
    if (Status status = change(); !status) return status;
    const std::size_t dead = remove_dead_code(graph);
    entry_for(report, "dce").count += dead;
    if (dead == 0) return {};
    const std::size_t left = count_nodes_where(
        graph, [&](const Graph& in, NodeId node) { return is_unwanted(in, node) && !is_write_back(in, node); });
    if (left == 0 || left >= std::exchange(left_before, left)) return {};
  }
}

class Decomposer {
public:
  explicit Decomposer(const Definitions& definitions) : definitions_(&definitions) {
    constexpr auto staying = ops(aten::core_ops, quantized::quantized_ops, aten::assertion_ops, aten::size_ops,
                                 aten::control_flow_ops, aten::native_batch_norm_legit_functional);
    final_ops_.insert(staying.begin(), staying.end());
    final_ops_.erase(&aten::Item::def);
  }

  Result<Report> run(Graph& graph, const InputFacts& inputs) {
    const Status status = change_and_remove_dead_code(
        graph, report_, [&] { return decompose(graph, inputs); },
        [](const Graph& in, NodeId node) { return in.op(node).def != nullptr && in.form(node).effects.written != 0; });
    if (!status) return status.error();
    count_leftovers(graph);
    for (const auto& [what, count] : leftovers_) {
      report_.notes.push_back(concat("left ", count, " of ", what.first, ": ", what.second));
    }
    return report_;
  }

private:
  bool is_final(const Form& form) const { return final_ops_.contains(form.op->def) && !is_mutable(form); }

  Status decompose(Graph& graph, const InputFacts& inputs) {
    entry_for(report_, "inline").count += inline_regions(graph, inputs.untrained);
    Status status;
    for (const NodeId node : graph.nodes()) {
      for_each_subgraph(graph, node, [&](Graph& body) {
        if (status && graph.op(node).def != nullptr) status = decompose(body, facts_of_body(body));
      });
    }
    if (!status) return status;
    correct_recorded_strides(graph);

    const auto expand = [&] {
      Expander(graph, *definitions_, report_, inputs.untrained).expand([&](NodeId node) {
        return !is_final(graph.form(node));
      });
      complete_strides(graph);
    };
    const std::size_t writes = replace_metadata_writes(graph);
    // First, so that each write is by an op with a twin, and each view is one of few.
    expand();
    const Result<std::size_t> removed = Functionalizer(graph, inputs).run();
    if (!removed) return removed.error();
    if (*removed > 0) expand();
    entry_for(report_, functionalize_rule).count += writes + *removed;
    return {};
  }

  void count_leftovers(const Graph& graph) {
    for (const NodeId node : graph.nodes()) {
      const Form& form = graph.form(node);
      if (form.op->def != nullptr) for_each_subgraph(graph, node, [&](const Graph& body) { count_leftovers(body); });
      if (!is_final(form) && !is_write_back(graph, node)) ++leftovers_[{form.op->name, reason_to_leave(form)}];
    }
  }

  std::string reason_to_leave(const Form& form) const {
    if (form.op->def == nullptr) return "it is not declared";
    const auto entry = lean::find(report_.rules, form.op->name, &RuleReport::name);
    if (entry != report_.rules.end() && !entry->refusal.empty()) return entry->refusal;
    if (aten::detail::is_region(form.op->def)) return "its body cannot be inlined";
    return form.effects.written != 0 ? "not all that shares or may share the storage which it writes can be followed"
                                     : "it has no definition in Core ATen";
  }

  const Definitions* definitions_;
  std::unordered_set<const OpDef*> final_ops_;
  Report report_;
  std::map<std::pair<std::string_view, std::string>, std::size_t> leftovers_;
};

} // namespace detail

#ifdef GRAFT_DEFINES_CORE
GRAFT_ENTRY Result<Report> decompose(Graph& graph, const Definitions& definitions) {
  return detail::Decomposer(definitions).run(graph, {});
}
#endif

} // namespace graft
