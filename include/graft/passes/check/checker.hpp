// Finds the violations in a graph.
#pragma once

#include <graft/graph/verify.hpp>
#include <graft/passes/check/report.hpp>
#include <graft/passes/targets/pytorch_judge.hpp>

namespace graft {
namespace detail {

class Checker {
public:
  /// Without a profile, and for the ops on whose dtypes it is silent, PyTorch's rules hold.
  Checker(Store& store, const TargetTable* profile, SizeTrials trials = SizeTrials())
      : pytorch_(store), profile_(profile), trials_(std::move(trials)) {}

  CheckReport run(const Graph& graph) && {
    assume_assertions(graph);
    check(graph, "");
    return std::move(report_);
  }

private:
  /// A recorded size need be right only where the graph's assertions hold. Those in a branch may never be reached.
  void assume_assertions(const Graph& graph) {
    for (const NodeId node : graph.nodes()) {
      if (graph.op(node).is(aten::assert_scalar) && graph.form(node).operand_count == 1) {
        const Type& condition = graph.type(graph.operand(node, 0));
        if (condition.kind == TypeKind::boolean) trials_.assume(condition.value);
      }
      if (aten::detail::is_region(graph.op(node).def))
        for_each_subgraph(graph, node, [&](const Graph& body) { assume_assertions(body); });
    }
  }

  void check(const Graph& graph, const std::string& within) {
    NodeNotes notes(graph, within);
    for (const NodeId node : graph.nodes()) {
      const auto add = [&](Violation::Kind kind, std::string reason) -> Violation& {
        return report_.violations.emplace_back(Violation{notes(node, std::move(reason)), kind});
      };
      if (const Status ordered = verify_order(graph, node); !ordered)
        add(Violation::Kind::structure, ordered.error().message);
      const bool is_declared = graph.op(node).def != nullptr;
      const OpInfo* declared = is_declared ? nullptr : graph.store().context().find(graph.op(node).name);
      if (is_declared) {
        ++report_.checked;
        if (graph.form(node).has_subgraphs || !sound_.get(graph, node, [&] { return is_sound(graph, node); }))
          check_call(graph, node, add);
      } else if (declared != nullptr && is_miscalled(graph.form(node), *declared)) {
        add(Violation::Kind::structure, concat("it does not fit the schema ", schema_text(*declared->def)));
      } else {
        report_.unchecked.push_back(
            notes(node, concat("the op is not declared", declared != nullptr ? " for these arguments" : "")));
      }
      // Outside its declaration, as with autocast on, an op changes what those in its body mean.
      if (declared != nullptr) continue;
      for_each_subgraph(graph, node, [&](const Graph& body) { check(body, notes.inside(node, body)); });
    }
    for (const Error& error : verify_outputs(graph))
      report_.violations.push_back({{.node = "output", .within = within, .reason = error.message}});
  }

  static std::string_view schema_text(const OpDef& def) {
    return def.inherits_schema() ? def.twin->schema_text : def.schema_text;
  }

  /// Whether a reader refused the call for a fault, and not for something that a newer PyTorch may have added.
  static bool is_miscalled(const Form& form, const OpInfo& declared) {
    bool understood = declared.def->domain_rule == nullptr && !form.has_subgraphs;
    for_each_leaf(form.call, [&](const Arg& leaf) { understood &= leaf.tag() != ArgTag::opaque; });
    const auto is_known = [&](const Parameter& given) {
      return find_parameter(declared.parameters, given.name).has_value();
    };
    return understood && lean::all_of(form.op->parameters, is_known);
  }

  bool is_sound(const Graph& graph, NodeId node) {
    std::optional<Violation> found;
    check_call(graph, node, [&](Violation::Kind, const std::string&) -> Violation& { return found.emplace(); });
    return !found;
  }

  void check_call(const Graph& graph, NodeId node, auto&& add) {
    Arena arena;
    const Slots slots = Slots::of(graph, node, arena);
    if (const Result<Call> call = checked_call(slots.op(), slots.arguments(), graph.store().symbols(), arena); !call) {
      add(Violation::Kind::structure, call.error().message);
      return;
    }
    const DtypeDiagnosis by_pytorch = diagnose(pytorch_, slots);
    const bool by_profile = profile_ != nullptr && has_dtype_terms(*profile_, slots.op());
    const DtypeDiagnosis diagnosis = by_profile ? diagnose(*profile_, slots) : by_pytorch;
    for (const DtypeFinding& finding : diagnosis.findings()) {
      Violation& violation = add(Violation::Kind::dtype, to_text(finding, slots));
      violation.slot = slots.name(finding.slot);
      violation.found = finding.slot.found;
      violation.allowed = finding.allowed;
      violation.cast = finding.cast;
    }
    // Shapes are inferred in dtypes that PyTorch takes.
    const Result<ResultTypes> inferred = pytorch_.infer(by_pytorch.mended());
    const auto is_unmended = [](const DtypeFinding& finding) { return finding.allowed.empty(); };
    if (!inferred && lean::none_of(by_pytorch.findings(), is_unmended))
      add(Violation::Kind::structure, inferred.error().message);
    const Status agree =
        inferred ? verify_results(graph, node, by_pytorch.mended().arguments(), Scrutiny::types, trials_, true)
                 : Status();
    if (!agree) add(Violation::Kind::type, agree.error().message);
    if (const Status passed = verify_body_inputs(graph, node); !passed)
      add(Violation::Kind::structure, passed.error().message);
  }

  PytorchJudge pytorch_;
  const TargetTable* profile_;
  SizeTrials trials_;
  NodeMemo<bool> sound_;
  CheckReport report_;
};

} // namespace detail

#ifdef GRAFT_DEFINES_CORE
GRAFT_ENTRY CheckReport check(const Graph& graph) { return detail::Checker(graph.store(), nullptr).run(graph); }

GRAFT_ENTRY Result<CheckReport> check(const Graph& graph, const AnyTarget& profile) {
  if (!profile.status()) return profile.status().error();
  return detail::Checker(graph.store(), &detail::table_of(profile)).run(graph);
}
#endif

} // namespace graft
