// Puts casts around the nodes that a target takes only in other dtypes.
#pragma once

#include <graft/passes/functionalize/functionalize.hpp>
#include <graft/passes/legalize/cast_search.hpp>
#include <map>
#include <vector>

namespace graft::detail {

inline constexpr std::string_view cast_rule = "cast";

/// Works on one graph, and not on its subgraphs. Every value keeps its dtype, and every tensor with storage of its own
/// its strides.
class Caster {
public:
  /// The graph around a body counts on the strides of its outputs.
  Caster(Graph& graph, Legality& legality, const PytorchJudge& pytorch, KnownNumbers known, bool is_body)
      : graph_(&graph), legality_(&legality), pytorch_(&pytorch), known_(std::move(known)), build_(graph),
        storage_(graph), classes_(graph, Inputs::apart), seen_from_outside_(graph.value_limit(), 0),
        observed_(graph.value_limit(), false) {
    for (const NodeId node : graph.nodes()) {
      const Effects effects = storage_.effects(node);
      has_writes_ = has_writes_ || (effects.written != 0 && !is_write_back(graph, node));
      if (effects.stride_use != StrideUse::observes && !graph.form(node).has_subgraphs && graph.op(node).def != nullptr)
        continue;
      for (std::size_t i = 0; i < graph.form(node).operand_count; ++i)
        observed_[classes_.id(graph.operand(node, i))] = true;
    }
    graph.for_each_output([&](ValueId output) {
      ++seen_from_outside_[classes_.id(output)];
      if (is_body) observed_[classes_.id(output)] = true;
    });
    for (const ValueId input : graph.inputs()) {
      if (seen_from_outside_[classes_.id(input)] > 0) ++seen_from_outside_[classes_.id(input)];
    }
  }

  /// Gives the number of nodes that it has made legal.
  std::size_t run() {
    std::size_t count = 0;
    for (NodeId next = graph_->first(); next;) {
      const NodeId node = std::exchange(next, graph_->next(next));
      if (!lists(legality_->target(), graph_->op(node)) || legality_->own_objection(*graph_, node).empty() ||
          !may_cast(node))
        continue;
      const auto search = [&] { return CastSearch(*legality_, *pytorch_, known_, *graph_, node).run(); };
      const std::optional<CastPlan> plan = has_known_numbers(node) ? search() : plans_.get(*graph_, node, search);
      if (plan && apply(node, *plan)) ++count;
    }
    correct_recorded_strides(*graph_, restrided_);
    return count;
  }

private:
  /// The plan for such a node depends on more than its types.
  bool has_known_numbers(NodeId node) const {
    const Form& form = graph_->form(node);
    bool any = false;
    for (std::size_t i = 0; i < form.operand_count; ++i) any = any || !known_[graph_->operand(node, i)].empty();
    for (std::size_t i = 0; i < form.result_count; ++i) any = any || !known_[graph_->result(node, i)].empty();
    return any;
  }

  bool may_cast(NodeId node) {
    const Form& form = graph_->form(node);
    const OpDef* def = form.op->def;
    if (def == nullptr || form.has_subgraphs || !form.effects.removable() ||
        form.effects.stride_use == StrideUse::observes || form.op->is(aten::to_copy) ||
        (def->width_rule != nullptr && def->width_rule({form.op->parameters, form.args()})))
      return false;
    if (storage_.aliasing(node) == Aliasing::none) return true;
    // A view becomes a copy, which nobody must be able to tell.
    const std::uint32_t storage = classes_.id(graph_->result(node));
    return !has_writes_ && !classes_.is_written(graph_->result(node)) && !observed_[storage] &&
           seen_from_outside_[storage] < 2;
  }

  /// Reuses an earlier cast, and undoes one that lost nothing.
  Value converted(const Value& x, Dtype dtype) {
    if (!x.is_tensor() || x.dtype() == dtype) return x;
    if (has_writes_) return cast(x, dtype);
    const auto [known, is_new] = conversions_.try_emplace({value_id(x).index, dtype});
    if (is_new) known->second = value_id(cast(x, dtype));
    return known->second ? build_.value(known->second) : x;
  }

  bool apply(NodeId node, const CastPlan& plan) {
    const std::size_t first_new = graph_->value_limit();
    Edit edit(build_, cast_rule, node);
    Arena arena;
    const Span<const Arg> given = arguments_in(build_, *graph_, node, arena);
    const Span<Arg> args = arena.copy(given);
    for (std::size_t i = 0; i < args.size(); ++i) {
      args[i] = map_leaves(given[i], arena, [&](const Arg& leaf) -> Arg {
        for (const Retyping& change : plan) {
          if (change.argument != i) continue;
          if (graph_->op(node).parameters[i].kind == Kind::dtype) return change.to;
          if (leaf.is_tensor() && leaf.dtype() == change.from) return converted({build_, leaf}, change.to);
        }
        return leaf;
      });
    }
    std::size_t index = 0;
    for_each_leaf(build_.call(graph_->op(node), args), [&](const Arg& result) {
      if (!build_.status()) return;
      const ValueId replaced = graph_->result(node, index++);
      const ValueId made = restored({build_, result}, replaced);
      if (made) known_.carry_over(replaced, made);
      edit.replace(replaced, made, Fit::possible);
    });
    if (edit.erase(node).commit()) return true;
    std::erase_if(conversions_, [&](const auto& entry) { return entry.second.index >= first_new; });
    return false;
  }

  /// The result in the dtype and the layout of the one that it replaces.
  ValueId restored(const Value& computed, ValueId replaced) {
    const Type& recorded = graph_->type(replaced);
    // Sizes that depend on data keep their symbols, and strides that inference leaves open are taken to be as before.
    Type type =
        computed.type()->has_strides && same_shape(computed.shape(), recorded.shape) ? *computed.type() : recorded;
    type.dtype = computed.dtype();
    graph_->set_type(value_id(computed), graph_->store().intern(type));
    const Value made = build_.value(value_id(computed));
    if (!made.is_tensor() || !is_used(*graph_, replaced)) return value_id(made);
    const bool is_view = storage_.aliasing(graph_->producer(replaced)) != Aliasing::none;
    const Value back = is_view ? cast(made, recorded.dtype) : laid_out_like(cast(made, recorded.dtype), recorded);
    if (!build_.status()) return {};
    if (holds_every_value(recorded.dtype, made.dtype()) && (is_view || same_element_order(type, *back.type())))
      conversions_[{value_id(back).index, made.dtype()}] = value_id(made);
    if (is_view) restrided_.push_back(value_id(back));
    return value_id(back);
  }

  Graph* graph_;
  Legality* legality_;
  const PytorchJudge* pytorch_;
  KnownNumbers known_;
  SizingBuilder build_;
  Storage<Graph> storage_;
  StorageClasses classes_;
  /// By class: as how many outputs, and inputs beside those.
  std::vector<std::uint32_t> seen_from_outside_;
  /// By class: something may depend on where its elements lie.
  std::vector<bool> observed_;
  bool has_writes_ = false;
  NodeMemo<std::optional<CastPlan>> plans_;
  std::map<std::pair<std::uint32_t, Dtype>, ValueId> conversions_;
  /// The copies that stand for views.
  std::vector<ValueId> restrided_;
};

} // namespace graft::detail
