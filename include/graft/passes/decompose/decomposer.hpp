// The fixed target of `decompose`.
#pragma once

#include <graft/passes/legalize/driver.hpp>
#include <map>
#include <unordered_set>

namespace graft {
namespace detail {

/// A target for `make_legal` that takes no write and needs no cast, so each definition is spelled out to its end.
class Decomposer {
public:
  explicit Decomposer(const Definitions& definitions) : definitions_(&definitions) {
    constexpr auto staying = ops(quantized::quantized_ops, aten::assertion_ops, aten::size_ops, aten::control_flow_ops,
                                 aten::native_batch_norm_legit_functional);
    final_ops_.insert(staying.begin(), staying.end());
    final_ops_.erase(&aten::Item::def);
  }

  Result<Report> run(Graph& graph, const InputFacts& inputs) {
    if (const Status status = make_legal(*this, graph, inputs, report_); !status) return status.error();
    count_leftovers(graph);
    for (const auto& [what, count] : leftovers_) {
      report_.notes.push_back(concat("left ", count, " of ", what.first, ": ", what.second));
    }
    return report_;
  }

  static bool inlines(const Graph&) { return true; }
  static bool is_worth_a_retry(const Graph& graph, NodeId node) {
    return graph.op(node).def != nullptr && graph.form(node).effects.written != 0;
  }
  static void for_each_body(Graph& graph, FunctionRef<void(Graph&)> work) {
    for (const NodeId node : graph.nodes()) {
      if (graph.op(node).def != nullptr) for_each_subgraph(graph, node, work);
    }
  }

  Status mend(Graph& graph, const InputFacts& inputs) {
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

private:
  bool is_final(const Form& form) const {
    return (has_property(form.op->def, OpProperty::core) || final_ops_.contains(form.op->def)) && !is_mutable(form);
  }

  void count_leftovers(const Graph& graph) {
    for (const NodeId node : graph.nodes()) {
      const Form& form = graph.form(node);
      if (form.op->def != nullptr) for_each_subgraph(graph, node, [&](const Graph& body) { count_leftovers(body); });
      if (!is_final(form) && !is_write_back(graph, node))
        ++leftovers_[{form.op->name, std::string(reason_to_leave(form))}];
    }
  }

  std::string_view reason_to_leave(const Form& form) const {
    if (form.op->def == nullptr) return "it is not declared";
    if (const std::string_view refusal = refusal_of(report_, *form.op); !refusal.empty()) return refusal;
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
