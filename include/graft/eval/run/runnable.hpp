// Finds the ops that a back end cannot run, before any is run.
#pragma once

#include <graft/eval/backend.hpp>
#include <graft/eval/run/executor.hpp>
#include <map>

namespace graft::detail {

class RunnableCheck {
public:
  explicit RunnableCheck(const Backend& backend) : backend_(&backend) {}

  /// Names each op once, with its number of nodes.
  Status check(const Graph& graph) {
    visit(graph, "", 0);
    return verdict();
  }
  Status check(const Graph& graph, NodeId node) {
    visit(graph, node, "", 0);
    return verdict();
  }

private:
  Status verdict() const {
    if (missing_.empty()) return {};
    const auto show = [](const auto& entry) {
      return concat(entry.first, entry.second > 1 ? concat(" (", entry.second, " nodes)") : "");
    };
    return failure("these ops cannot be run: ", join(missing_, ", ", show));
  }

  bool runs(const Context& context, const OpInfo& op, const Effects& effects) const {
    if (backend_->dispatcher.has && backend_->dispatcher.has(op)) return true;
    if (op.def == nullptr) return false;
    if (backend_->kernel(op.def) != nullptr || backend_->definitions.has(op.def)) return true;
    const OpInfo* twin = op.def->twin != nullptr ? context.find(*op.def->twin) : nullptr;
    if (twin != nullptr) return effects.changes_metadata || runs(context, *twin, {});
    return effects.is_view() && op.def->stride_rule != nullptr;
  }

  void visit(const Graph& graph, const std::string& place, int nesting) {
    for (const NodeId node : graph.nodes()) visit(graph, node, place, nesting);
  }

  void visit(const Graph& graph, NodeId node, const std::string& place, int nesting) {
    const Form& form = graph.form(node);
    const OpInfo& op = op_to_run(graph, node);
    if (form.has_subgraphs ? !Executor::is_control_flow(op) : !runs(graph.store().context(), op, form.effects)) {
      const bool is_declared_otherwise = op.def == nullptr && graph.store().context().find(op.name) != nullptr;
      ++missing_[concat(op.name, is_declared_otherwise ? " with arguments that it is not declared for" : "", place)];
    } else if (op.def != nullptr && op.def->definition != nullptr && backend_->kernel(op.def) == nullptr) {
      visit_definition(graph, node, nesting);
    }
    for_each_subgraph(graph, node, [&](const Graph& body) { visit(body, place, nesting); });
  }

  /// One that cannot be built from the recorded types is left to the run.
  void visit_definition(const Graph& graph, NodeId node, int nesting) {
    if (nesting == deepest_definition) return;
    Graph body = graph.empty_sibling();
    Arena arena;
    if (spell_out_as_graph(body, backend_->definitions, graph.op(node), arguments(graph, node, arena)))
      visit(body, concat(" in the definition of ", graph.op(node).name), nesting + 1);
  }

  const Backend* backend_;
  std::map<std::string, std::size_t> missing_;
};

} // namespace graft::detail
