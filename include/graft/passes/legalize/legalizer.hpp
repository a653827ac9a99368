// The steps of `legalize`.
#pragma once

#include <graft/passes/legalize/caster.hpp>
#include <graft/passes/legalize/driver.hpp>
#include <graft/passes/legalize/known_numbers.hpp>
#include <graft/passes/legalize/legalization.hpp>
#include <graft/passes/targets/pytorch_judge.hpp>
#include <map>
#include <vector>

namespace graft {
namespace detail {

class Legalizer {
public:
  Legalizer(Store& store, const AnyTarget& target, const Definitions& definitions, std::optional<Rewriter> rules)
      : legality_(target), pytorch_(store), definitions_(&definitions), rules_(std::move(rules)) {}

  Status run(Graph& graph, const InputFacts& inputs, const InputRanges& range_of_input) {
    // A mistake in the target shows before anything changes.
    count_nodes_where(graph, [&](const Graph& in, NodeId node) { return is_illegal(in, node); });
    if (!legality_.status()) return legality_.status();
    for (const ValueId input : graph.inputs())
      input_ranges_.push_back(range_of_input && narrows() ? range_of_input(input) : NumberRange());
    if (Status status = apply_rules(graph, report_); !status) return status;
    return make_legal(*this, graph, inputs, report_);
  }

  /// For after `run`.
  Result<Legalization> finish(const Graph& graph) && {
    Legalization done;
    list_leftovers(graph, "", done.left);
    if (!legality_.status()) return legality_.status().error();
    done.report = std::move(report_);
    return done;
  }

  // These four are for `make_legal`.

  bool inlines(const Graph& graph) {
    return lean::any_of(graph.nodes(), [&](NodeId node) {
      return aten::detail::is_region(graph.op(node).def) && is_illegal(graph, node);
    });
  }
  bool is_worth_a_retry(const Graph& graph, NodeId node) { return is_illegal(graph, node); }
  void for_each_body(Graph& graph, FunctionRef<void(Graph&)> work) {
    ++depth_;
    const KnownNumbers known = known_numbers(graph);
    for (const NodeId node : graph.nodes()) for_each_body(graph, node, known, work);
    --depth_;
  }

  Status mend(Graph& graph, const InputFacts& inputs) {
    const Result<std::size_t> removed =
        remove_writes(graph, *definitions_, inputs, report_, [&](NodeId node) { return is_illegal(graph, node); });
    if (!removed) return removed.error();
    if (*removed > 0) entry_for(report_, functionalize_rule).count += *removed;
    const Result<Obstacles> obstacles = try_all_definitions(graph, inputs);
    return obstacles ? mend(graph, inputs, *obstacles, report_) : obstacles.error();
  }

private:
  /// By the index of a node, why its definition is of no use.
  using Obstacles = std::map<std::uint32_t, std::string>;

  bool is_illegal(const Graph& graph, NodeId node) { return !legality_.own_objection(graph, node).empty(); }

  bool narrows() const {
    const TargetTable* table = &legality_.target();
    while (table != nullptr && table->narrowings.empty()) table = table->within.get();
    return table != nullptr;
  }

  /// For the graph that is being worked on, or a copy of it.
  KnownNumbers known_numbers(const Graph& graph) const {
    return narrows() ? KnownNumbers(graph, input_ranges_) : KnownNumbers();
  }

  /// Calls `work` with each subgraph of a declared op, which is meanwhile the graph that is being worked on.
  void for_each_body(auto& graph, NodeId node, const KnownNumbers& known, auto&& work) {
    if (graph.op(node).def == nullptr) return;
    for_each_subgraph(graph, node, [&](auto& body) {
      std::vector<NumberRange> outer = std::exchange(input_ranges_, known.of_body_inputs(graph, node, body));
      work(body);
      input_ranges_ = std::move(outer);
    });
  }

  Status apply_rules(Graph& graph, Report& report) {
    if (!rules_) return {};
    const Result<Report> applied = (*rules_)(graph);
    if (!applied) return applied.error();
    accumulate(report, *applied);
    if (applied->stop == Stop::fixed_point) return {};
    return failure("these rules do not come to an end: ",
                   join(applied->looping, ", ", [](std::string_view rule) { return rule; }));
  }

  /// Rules, casts and definitions in turn, until none changes the graph.
  Status mend(Graph& graph, const InputFacts& inputs, const Obstacles& obstacles, Report& report) {
    for (int round = 0; round < deepest_definition; ++round) {
      const std::size_t before = report.total();
      if (Status status = apply_rules(graph, report); !status) return status;
      entry_for(report, cast_rule).count += Caster(graph, legality_, pytorch_, known_numbers(graph), depth_ > 0).run();
      // One level at a time, so that the rules and the casts get their chance at what a definition makes.
      const std::size_t first_new = graph.value_limit();
      Expander(graph, *definitions_, report, inputs.untrained).expand([&](NodeId node) {
        const bool is_new = graph.form(node).result_count > 0 && graph.result(node).index >= first_new;
        return !is_new && is_illegal(graph, node) && !obstacles.contains(node.index) && !is_mutable(graph.form(node));
      });
      complete_strides(graph);
      if (report.total() == before) break;
    }
    return {};
  }

  /// Spells out all that is illegal in a copy, to find the nodes for which that does not end in legal ones.
  Result<Obstacles> try_all_definitions(const Graph& graph, const InputFacts& inputs) {
    Obstacles obstacles;
    SideTable<NodeId, char> is_original;
    bool any = false;
    for (const NodeId node : graph.nodes()) {
      is_original[node] = 1;
      any = any || (definitions_->has(graph.op(node).def) && is_illegal(graph, node));
    }
    if (!any) return obstacles;
    Graph trial = graph;
    Report unused;
    const Unwatched quiet(graph.store());
    if (Status status = mend(trial, inputs, obstacles, unused); !status) return status.error();
    remove_dead_code(trial);
    for (const NodeId node : trial.nodes()) {
      if (is_original[node] != 0 || !is_illegal(trial, node) || trial.made_by(node) == cast_rule) continue;
      NodeId origin = node;
      while (is_original[origin] == 0) origin = trial.sources(origin)[0];
      obstacles.try_emplace(origin.index, concat("its definition leads to ", trial.op(node).name, ", where ",
                                                 legality_.own_objection(trial, node)));
    }
    for (const auto& [index, obstacle] : obstacles) obstacles_.emplace(&graph.form(NodeId::at(index)), obstacle);
    return obstacles;
  }

  std::string reason_to_leave(const Graph& graph, NodeId node, const KnownNumbers& known) {
    const Form& form = graph.form(node);
    std::string objection(legality_.own_objection(graph, node));
    if (form.op->def == nullptr) return objection;
    if (graph.made_by(node) == cast_rule)
      return objection + "; it is needed around a node that is legal in other dtypes";
    if (narrows() && lists(legality_.target(), *form.op) && !form.has_subgraphs) {
      CastSearch search(legality_, pytorch_, known, graph, node);
      if (!search.run() && !search.misfit().empty()) return concat(objection, "; ", search.misfit());
    }
    if (const auto obstacle = obstacles_.find(&form); obstacle != obstacles_.end())
      return concat(objection, "; ", obstacle->second);
    if (const std::string_view refusal = refusal_of(report_, *form.op); !refusal.empty())
      return concat(objection, "; its definition fails: ", refusal);
    if (form.effects.written != 0) return objection + "; the write cannot be removed";
    return objection + (lists(legality_.target(), *form.op) ? "; no cast that keeps its meaning mends it"
                                                            : "; it has no definition");
  }

  void list_leftovers(const Graph& graph, const std::string& within, std::vector<NodeNote>& left) {
    NodeNotes notes(graph, within);
    const KnownNumbers known = known_numbers(graph);
    for (const NodeId node : graph.nodes()) {
      if (is_illegal(graph, node)) left.push_back(notes(node, reason_to_leave(graph, node, known)));
      for_each_body(graph, node, known,
                    [&](const Graph& body) { list_leftovers(body, notes.inside(node, body), left); });
    }
  }

  Legality legality_;
  PytorchJudge pytorch_;
  const Definitions* definitions_;
  std::optional<Rewriter> rules_;
  Report report_;
  std::map<const Form*, std::string> obstacles_;
  /// These two are of the graph or subgraph that is being worked on.
  std::vector<NumberRange> input_ranges_;
  std::size_t depth_ = 0;
};

/// `settle` runs between the changes and the listing of what is left.
Result<Legalization> legalize(Graph& graph, const AnyTarget& target, const Definitions& definitions,
                              const LegalizeOptions& options, const InputFacts& inputs, auto&& settle,
                              const InputRanges& range_of_input = {}) {
  if (!target.status()) return target.status().error();
  std::optional<Rewriter> rules;
  if (!span_of(options.rules).tables.empty()) {
    Result<Rewriter> made = Rewriter::make(graph.store().context(), options.rules);
    if (!made) return made.error();
    rules = *std::move(made);
  }
  Legalizer legalizer(graph.store(), target, definitions, std::move(rules));
  if (const Status status = legalizer.run(graph, inputs, range_of_input); !status) return status.error();
  settle();
  return std::move(legalizer).finish(graph);
}

} // namespace detail

#ifdef GRAFT_DEFINES_CORE
GRAFT_ENTRY Result<Legalization> legalize(Graph& graph, const AnyTarget& target, const Definitions& definitions,
                                          const LegalizeOptions& options) {
  return detail::legalize(graph, target, definitions, options, {}, [] {});
}
#endif

} // namespace graft
