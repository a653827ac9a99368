// Replaces nodes by their definitions, with the same strides and the same sharing of storage.
#pragma once

#include <cstddef>
#include <graft/aten/normalization.hpp>
#include <graft/aten/reshapes.hpp>
#include <graft/define/expand/gradient_flow.hpp>
#include <graft/define/expand/layouts.hpp>
#include <graft/define/expand/node_test.hpp>
#include <graft/define/expand/recorded_symbols.hpp>
#include <graft/define/expand/sizing_builder.hpp>
#include <graft/define/expand/spell_out.hpp>
#include <graft/define/expand/write_backs.hpp>
#include <graft/graph/alias/open_sharing.hpp>
#include <graft/graph/alias/storage.hpp>
#include <graft/graph/alias/storage_classes.hpp>
#include <graft/graph/infer/recorded_strides.hpp>
#include <graft/graph/side_table.hpp>
#include <graft/graph/traced/shapes.hpp>
#include <graft/graph/traced/strides.hpp>
#include <graft/rewrite/report.hpp>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

namespace graft::detail {

/// The arguments of a node, on the values of a builder for its graph.
inline Span<const Arg> arguments_in(GraphBuilder& build, const Graph& graph, NodeId node, Arena& arena) {
  return arguments(graph, node, arena, [&](std::size_t i) -> Arg { return build.value(graph.operand(node, i)); });
}

class Expander {
public:
  /// Counts in `report` by op, where it also says why a node had to stay. A `detach` stays if a gradient can reach it
  /// from an input that is not `untrained`.
  Expander(Graph& graph, const Definitions& definitions, Report& report, Span<const ValueId> untrained = {})
      : graph_(&graph), definitions_(&definitions), report_(&report), untrained_(untrained), build_(graph),
        storage_(graph), classes_(graph, first_write_back(graph)), strides_(graph) {
    TracedShapes shapes(graph);
    for (const NodeId node : graph.nodes()) {
      if (shapes.has_unsettled_operand(node)) objections_[node] = unsettled_shape;
    }
    for (const NodeId node : sharing_shown_by_writes(graph, classes_, first_write_back(graph)))
      objections_[node] = "a write depends on whether it gives a view or a copy, which the caller's strides decide";
  }

  /// Goes on into the new nodes, but not into subgraphs.
  void expand(const NodeTest& wanted) {
    for (NodeId node = graph_->first(); node;) {
      const NodeId previous = graph_->previous(node);
      const OpInfo& op = graph_->op(node);
      if (definitions_->has(op.def) && wanted(node) && graph_->allows(op.name, {&node, 1})) {
        const Status status = replace(node);
        if (status) {
          ++entry_for(*report_, op.name).count;
          node = previous ? graph_->next(previous) : graph_->first();
          continue;
        }
        entry_for(*report_, op.name).refusal = status.error().message;
        build_.recover();
        while (graph_->previous(node) != previous) graph_->erase(graph_->previous(node));
      }
      build_.note(node);
      node = graph_->next(node);
    }
    if (!repacked_.empty()) correct_recorded_strides(*graph_, std::exchange(repacked_, {}));
  }

private:
  static constexpr int deepest_nesting = 64;

  Status replace(NodeId node) {
    const OpInfo& op = graph_->op(node);
    const Aliasing aliasing = storage_.aliasing(node);
    if (nesting_[node] == deepest_nesting) return failure("its definition does not end");
    if (stops_a_gradient(node)) return failure("it stops a gradient, which no other op does");
    if (aliasing == Aliasing::maybe && op.def->sharing_rule != nullptr && classes_.is_written(graph_->result(node))) {
      return failure("a write depends on whether it gives a view or a copy, which the strides leave open");
    }
    if (!objections_[node].empty()) return failure(objections_[node]);
    if (aliasing != Aliasing::none && takes_parts_of_lazy_tensor(node))
      return failure("its operand may be conjugated lazily");
    const NodeId previous = graph_->previous(node);
    first_new_ = graph_->value_limit();
    build_.insert_before(node, graph_->derive(op.name, {&node, 1}));
    Arena arena;
    Result<std::vector<Value>> results =
        spell_out(build_, *definitions_, op, arguments_in(build_, *graph_, node, arena));
    if (!results) return results.error();
    if (results->size() != graph_->form(node).result_count) return failure("it gives ", results->size(), " results");

    const bool must_share = aliasing == Aliasing::always && sharing_shows(node);
    if (op.def->stride_use != StrideUse::must_fit && !must_share) copy_what_may_not_fit(previous, node);

    std::vector<ValueId> owners;
    RecordedSymbols symbols;
    for (std::size_t i = 0; i < results->size(); ++i) {
      Value& result = (*results)[i];
      const ValueId replaced = graph_->result(node, i);
      if (!is_used(*graph_, replaced)) continue;
      const Type& recorded = graph_->type(replaced);
      if (!result.is_operand() || !may_stand_for(*result.type(), recorded)) {
        return failure("its definition does not give ", to_string(recorded));
      }
      if (!result.is_tensor()) continue;
      const ValueId owner = new_owner(value_id(result));
      const bool shared = !owner || lean::contains(owners, owner);
      if ((!must_share && loses_its_layout(node, result)) || (shared && aliasing == Aliasing::none))
        result = copied_like(result, recorded);
      else if (!shared) result = laid_out_like(result, recorded);
      owners.push_back(owner);
      if (result.is_tensor()) symbols.match(*result.type(), recorded);
    }
    if (!build_.status()) return build_.status();
    symbols.apply(*graph_, previous ? graph_->next(previous) : graph_->first(), node);

    for (std::size_t i = 0; i < results->size(); ++i) {
      if (is_used(*graph_, graph_->result(node, i))) take_over(graph_->result(node, i), value_id((*results)[i]));
    }
    const int nesting = nesting_[node] + 1;
    for (NodeId made = graph_->previous(node); made != previous; made = graph_->previous(made))
      nesting_[made] = nesting;
    graph_->erase(node);
    return {};
  }

  /// Whether a call that gives a view at the recorded strides always gives one, or a copy in its place could be told.
  bool sharing_shows(NodeId node) {
    if (!caller_decides_sharing(*graph_, node, strides_)) return true;
    const Storage<Graph>::Audience before = storage_.audience(graph_->operand(node, 0), node);
    const Storage<Graph>::Audience after = storage_.audience(graph_->result(node), node);
    const bool is_packed = packing_order(graph_->type(graph_->operand(node, 0))).has_value();
    return after.observer || (after.output && (before.input || before.output || !is_packed));
  }

  /// A definition makes calls that fit the recorded strides. Each that may not fit a caller's gets a copy with the
  /// recorded ones, or a contiguous copy if those have gaps.
  void copy_what_may_not_fit(NodeId previous, NodeId node) {
    const Origin origin = graph_->derive(graph_->op(node).name, {&node, 1});
    for (NodeId made = previous ? graph_->next(previous) : graph_->first(); made != node; made = graph_->next(made)) {
      const bool is_view = graph_->op(made).is(aten::view);
      if (!is_view && !graph_->op(made).is(aten::native_group_norm)) continue;
      const ValueId operand = graph_->operand(made, 0);
      const Type& type = graph_->type(operand);
      const bool always_fits = is_view && !merges_dims(type.shape, graph_->type(graph_->result(made)).shape);
      if (always_fits || !strides_.follow_caller(operand)) continue;
      build_.insert_before(made, origin);
      const Value copy = copied_like(build_.value(operand), type);
      if (!build_.status()) return;
      graph_->set_operand(made, 0, value_id(copy));
      if (!packing_order(type)) repacked_.push_back(value_id(copy));
    }
    build_.insert_before(node, origin);
  }

  /// Whether the op gives its result a layout of its own, while that of the definition follows the caller's strides.
  bool loses_its_layout(NodeId node, const Value& result) {
    const StrideDependence dependence = strides_.dependence(node);
    const bool is_operand = graph_->form(node).operand_count > 0 && value_id(result) == graph_->operand(node, 0);
    const bool has_order = lean::count_if(result.shape(), [](Size size) { return size != 1; }) > 1;
    const bool settles = dependence.inherits ? is_operand && dependence.aliasing == Aliasing::maybe &&
                                                   graph_->op(node).def->sharing_rule != nullptr
                                             : has_order;
    return settles && strides_.follow_caller(value_id(result));
  }

  bool stops_a_gradient(NodeId node) {
    if (!detaches(graph_->op(node))) return false;
    if (!gradients_) gradients_.emplace(*graph_, untrained_);
    return !gradients_->is_idle(node);
  }

  bool takes_parts_of_lazy_tensor(NodeId node) {
    if (graph_->form(node).operand_count == 0 || graph_->form(node).result_count == 0) return false;
    const auto is_complex = [&](ValueId value) { return category(graph_->type(value).dtype) == Category::complex; };
    return is_complex(graph_->operand(node, 0)) && !is_complex(graph_->result(node)) &&
           storage_.may_be_lazy(graph_->operand(node, 0));
  }

  /// Sizes that depend on data have other symbols in the definition.
  static bool may_stand_for(const Type& made, const Type& recorded) {
    return made.kind == recorded.kind && made.dtype == recorded.dtype && may_be_same_shape(made.shape, recorded.shape);
  }

  /// The new value in whose storage this one lies; null if that may be an older one's.
  ValueId new_owner(ValueId value) {
    while (value.index >= first_new_) {
      const ValueId derived = value;
      storage_.for_each_aliased(graph_->producer(derived), [&](ValueId operand) { value = operand; });
      if (value == derived) return value;
    }
    return {};
  }

  void take_over(ValueId replaced, ValueId made) {
    const Type& recorded = graph_->type(replaced);
    if (made.index >= first_new_ && !interchangeable(recorded, graph_->type(made))) {
      const bool placed_alike = same_element_order(recorded, graph_->type(made));
      graph_->set_type(made, graph_->store().intern(placed_alike ? recorded : without_strides(recorded)));
    }
    graph_->replace_uses(replaced, made);
  }

  Graph* graph_;
  const Definitions* definitions_;
  Report* report_;
  Span<const ValueId> untrained_;
  std::optional<GradientFlow> gradients_;
  SizingBuilder build_;
  Storage<Graph> storage_;
  /// Without the write-backs, which no view in the graph can see.
  StorageClasses classes_;
  TracedStrides<Graph> strides_;
  /// Why a definition, which is built for the recorded shapes and strides, would not do.
  SideTable<NodeId, std::string_view> objections_;
  /// The copies whose strides differ from those of what they stand for.
  std::vector<ValueId> repacked_;
  SideTable<NodeId, int> nesting_;
  /// The first value that the current definition has made.
  std::size_t first_new_ = 0;
};

} // namespace graft::detail
