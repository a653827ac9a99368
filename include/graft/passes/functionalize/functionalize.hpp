// Removes writes: each gives a new version of the tensor that owns the storage, from which its views are taken again.
#pragma once

#include <graft/passes/functionalize/input_facts.hpp>
#include <graft/passes/functionalize/view_updates.hpp>
#include <map>
#include <vector>

namespace graft::detail {

inline constexpr std::string_view functionalize_rule = "functionalize";

/// Replaces `t_`, `unsqueeze_` and their like by views, where the tensor is seen through their result alone from then
/// on.
inline std::size_t replace_metadata_writes(Graph& graph, const NodeTest& wanted = every_node) {
  const auto is_out_of_sight = [&](ValueId tensor, NodeId write) {
    for (;;) {
      for (const NodeId user : graph.users(tensor)) {
        if (!user || graph.comes_before(write, user)) return false;
      }
      const NodeId producer = graph.producer(tensor);
      if (!producer) return false;
      const Effects& effects = graph.form(producer).effects;
      if (effects.written == 0 || effects.aliasing == Aliasing::none) return true;
      if (graph.op(producer).def == nullptr) return false;
      tensor = graph.operand(producer, 0);
    }
  };
  std::size_t count = 0;
  for (NodeId next = graph.first(); next;) {
    const NodeId node = std::exchange(next, graph.next(next));
    const Form& form = graph.form(node);
    if (!form.effects.changes_metadata || form.op->def->twin == nullptr || !wanted(node)) continue;
    const OpInfo* twin = graph.store().context().find(*form.op->def->twin);
    const ValueId tensor = graph.operand(node, 0);
    const bool idle = graph.type(tensor) == graph.type(graph.result(node));
    if (twin == nullptr || !(idle || is_out_of_sight(tensor, node))) continue;
    SmallVector<ValueId, 4> operands;
    for (std::size_t i = 0; i < form.operand_count; ++i) operands.push_back(graph.operand(node, i));
    const Type* const type = &graph.type(graph.result(node));
    Edit edit(graph, functionalize_rule, node);
    const NodeId view = edit.insert(node, node, graph.store().form(*twin, form.args(), 1), operands, {&type, 1});
    if (edit.replace(graph.result(node), graph.result(view), Fit::possible).erase(node).commit()) ++count;
  }
  return count;
}

/// Works storage by storage, and leaves one alone if it cannot follow all that happens to it. Every value keeps its
/// strides. An input that was written gets its last version through a `copy_` at the end of the graph.
class Functionalizer {
public:
  Functionalizer(Graph& graph, const InputFacts& inputs)
      : graph_(&graph), build_(graph), edit_(build_, functionalize_rule), strides_(graph), storage_(graph),
        classes_(graph, Inputs::apart), kept_(graph.value_limit(), false), values_(graph.value_limit()) {
    for (const ValueId value : inputs.entangled) kept_[classes_.id(value)] = true;
    for (const ValueId input : graph.inputs()) admit_owner(input);
    for (const NodeId node : graph.nodes()) admit(node);
    keep_what_rests_on_tracing();
    keep_inputs_that_others_may_see();
    keep_inputs_with_returned_views();
    ask_the_gate();
  }

  /// Gives the number of writes that it removed. After a failure the graph is as it was.
  Result<std::size_t> run() {
    std::size_t count = 0;
    for (const NodeId node : graph_->nodes()) {
      const bool writes_here = is_write(node);
      const ValueId first = graph_->form(node).operand_count > 0 ? graph_->operand(node, 0) : ValueId{};
      position_ = node;
      for (std::size_t i = 0; i < graph_->form(node).operand_count; ++i) {
        if (is_followed(graph_->operand(node, i))) edit_.set_operand(node, i, latest(graph_->operand(node, i)));
      }
      if (writes_here) {
        write(node, first);
        edit_.erase(node);
        ++count;
      } else {
        track_results(node, first);
        build_.note(node);
      }
      if (!build_.status()) return failure(graph_->op(node).name, ": ", build_.status().error().message);
    }
    finish();
    return edit_.commit() ? Result(count) : edit_.status().error();
  }

private:
  /// Of a value in a storage that is followed.
  struct History {
    /// What it is a view of; null for the owner.
    ValueId source;
    ValueId owner;
    /// For the result of a write, the tensor that was written.
    ValueId same_as;
    /// What stands for it in that version of the storage.
    ValueId now;
    std::uint32_t version = 0;
    /// For the owner.
    NodeId last_write;
    /// Whether it descends from a view that can show one element twice, or any part of the storage.
    bool may_overlap = false;
    /// The number of views between it and the owner.
    std::uint32_t depth = 0;
    /// Whether it descends from a `detach`. A write through it changes the owner's elements but not its gradient.
    bool is_detached = false;
    /// For the owner, whether `now` has the recorded strides whichever the caller passes.
    bool is_pinned = false;
  };

  /// Past this depth a view is reached by its strides, since each write would otherwise go through all views above it.
  bool is_deep(ValueId view) const {
    constexpr std::uint32_t deepest = 16;
    const History& history = values_[view.index];
    const Type& owner = graph_->type(history.owner);
    return history.depth > deepest && graph_->type(view).has_strides && owner.has_strides && owner.offset == 0;
  }

  bool is_followed(ValueId value) { return classes_.is_written(value) && !kept_[classes_.id(value)]; }
  bool is_write(NodeId node) {
    return graph_->form(node).effects.written == 1 && is_followed(graph_->operand(node, 0));
  }

  void admit_owner(ValueId value) {
    const Type& type = graph_->type(value);
    if (type.has_strides && !packing_order(type)) kept_[classes_.id(value)] = true;
    values_[value.index] = {.source{}, .owner = value, .same_as{}, .now = value, .last_write{}};
  }

  void admit(NodeId node) {
    const Form& form = graph_->form(node);
    const Effects effects = storage_.effects(node);
    const OpDef* def = form.op->def;
    const bool plain_write = effects.written == 1 && !effects.changes_metadata && def != nullptr &&
                             def->twin != nullptr && graph_->store().context().find(*def->twin) != nullptr;
    const auto overlaps = [&](ValueId value) {
      return values_[value.index].may_overlap && !has_distinct_elements(graph_->type(value));
    };
    if (!plain_write || overlaps(graph_->operand(node, 0)) || values_[graph_->operand(node, 0).index].is_detached)
      storage_.for_each_written(node, [&](ValueId target) { kept_[classes_.id(target)] = true; });
    const Aliasing aliasing = storage_.aliasing(node);
    for (std::size_t i = 0; i < form.result_count; ++i) {
      const ValueId result = graph_->result(node, i);
      if (aliasing == Aliasing::none) {
        admit_owner(result);
        continue;
      }
      const Type& type = graph_->type(result);
      const bool plain_view = aliasing == Aliasing::always && effects.aliased == 1 &&
                              type.dtype == graph_->type(graph_->operand(node, 0)).dtype &&
                              (effects.stride_use != StrideUse::observes ||
                               (type.has_strides && graph_->type(graph_->operand(node, 0)).has_strides));
      if (!plain_view) kept_[classes_.id(result)] = true;
      else {
        values_[result.index].is_detached = values_[graph_->operand(node, 0).index].is_detached || detaches(*form.op);
        values_[result.index].may_overlap = values_[graph_->operand(node, 0).index].may_overlap ||
                                            effects.stride_use == StrideUse::observes ||
                                            lean::contains(type.strides, Size(0));
      }
    }
  }

  /// The writes to one storage are one change, since they all go or all stay.
  void ask_the_gate() {
    std::map<std::uint32_t, std::vector<NodeId>> writes;
    std::vector<std::uint32_t> in_order;
    for (const NodeId node : graph_->nodes()) {
      if (!is_write(node)) continue;
      const std::uint32_t id = classes_.id(graph_->operand(node, 0));
      if (writes[id].empty()) in_order.push_back(id);
      writes[id].push_back(node);
    }
    for (const std::uint32_t id : in_order)
      kept_[id] = is_write_back(*graph_, writes[id].front()) || !edit_.allows(writes[id]);
  }

  /// The new versions are built for the recorded shapes, and for views that show the elements which they did when
  /// traced.
  void keep_what_rests_on_tracing() {
    TracedShapes shapes(*graph_);
    for (const NodeId node : graph_->nodes()) {
      const Form& form = graph_->form(node);
      for (std::size_t i = 0; i < form.result_count; ++i) {
        const ValueId result = graph_->result(node, i);
        if (!is_followed(result)) continue;
        const bool goes_by_strides = form.effects.stride_use == StrideUse::observes && form.effects.written == 0 &&
                                     storage_.aliasing(node) != Aliasing::none;
        if ((goes_by_strides && strides_.follow_caller(graph_->operand(node, 0))) || shapes.is_unsettled(node))
          kept_[classes_.id(result)] = true;
      }
    }
    for (const NodeId node : sharing_shown_by_writes(*graph_, classes_)) {
      for (const ValueId value : {graph_->operand(node, 0), graph_->result(node)}) kept_[classes_.id(value)] = true;
    }
  }

  /// The latest version of an owner, with the recorded strides, so that `as_strided` can reach its elements.
  Value pinned(History& owner) {
    if (!owner.is_pinned && strides_.follow_caller(owner.owner))
      owner.now = value_id(copied_like(build_.value(owner.now), graph_->type(owner.owner)));
    owner.is_pinned = true;
    return build_.value(owner.now);
  }

  /// A caller may pass one tensor twice, so the write to an input cannot wait for the end if another is used after it.
  void keep_inputs_that_others_may_see() {
    std::vector<bool> is_passed(kept_.size(), false);
    for (const ValueId input : graph_->inputs())
      is_passed[classes_.id(input)] = graph_->type(input).is_tensor() && !graph_->is_weight(input);
    // Two of the classes that later nodes use are enough to find one that differs from any.
    SmallVector<std::uint32_t, 2> used_later;
    for (NodeId node = graph_->last(); node; node = graph_->previous(node)) {
      storage_.for_each_written(node, [&](ValueId target) {
        const std::uint32_t id = classes_.id(target);
        if (is_passed[id] && used_later.size() > (used_later.contains(id) ? 1U : 0U)) kept_[id] = true;
      });
      const Form& form = graph_->form(node);
      if (form.effects.is_view() || form.op->is(aten::sym_size) || form.op->is(aten::assert_tensor_metadata)) continue;
      for (std::size_t i = 0; i < form.operand_count && used_later.size() < 2; ++i) {
        const std::uint32_t id = classes_.id(graph_->operand(node, i));
        if (is_passed[id] && !used_later.contains(id)) used_later.push_back(id);
      }
    }
  }

  /// A view of the last version of an input would no longer share the input's storage.
  void keep_inputs_with_returned_views() {
    std::vector<bool> has_input(kept_.size(), false);
    for (const ValueId input : graph_->inputs()) has_input[classes_.id(input)] = true;
    graph_->for_each_output([&](ValueId output) {
      const std::uint32_t id = classes_.id(output);
      if (has_input[id] && !kept_[id] && graph_->producer(before_writes(*graph_, output))) kept_[id] = true;
    });
  }

  ValueId original(ValueId value) const { return values_[value.index].same_as ? values_[value.index].same_as : value; }
  History& owner_of(ValueId value) { return values_[values_[value.index].owner.index]; }

  void track_results(NodeId node, ValueId source) {
    if (storage_.aliasing(node) == Aliasing::none || !source || !is_followed(source)) return;
    source = original(source);
    for (std::size_t i = 0; i < graph_->form(node).result_count; ++i) {
      const ValueId view = graph_->result(node, i);
      values_[view.index] = {source,
                             values_[source.index].owner,
                             {},
                             view,
                             owner_of(source).version,
                             {},
                             values_[view.index].may_overlap,
                             values_[source.index].depth + 1};
    }
  }

  /// Takes a view again if its storage has been written since.
  ValueId latest(ValueId value) {
    value = original(value);
    History& history = values_[value.index];
    const std::uint32_t version = owner_of(value).version;
    if (history.version == version) return history.now;
    const NodeId view = graph_->producer(value);
    if (is_deep(value)) {
      const Type& type = graph_->type(value);
      edit_.place(position_, view);
      history.version = version;
      return history.now = value_id(aten::as_strided(pinned(owner_of(value)), type.shape, type.strides, type.offset));
    }
    const Form& form = graph_->form(view);
    SmallVector<ValueId, 4> operands{latest(history.source)};
    for (std::size_t i = 1; i < form.operand_count; ++i) operands.push_back(graph_->operand(view, i));
    ResultTypes types;
    for (std::size_t i = 0; i < form.result_count; ++i) types.push_back(&graph_->type(graph_->result(view, i)));
    const NodeId again = edit_.insert(position_, view, form, operands, types);
    for (std::size_t i = 0; i < form.result_count; ++i) {
      values_[graph_->result(view, i).index].now = graph_->result(again, i);
      values_[graph_->result(view, i).index].version = version;
    }
    return history.now;
  }

  void write(NodeId node, ValueId target) {
    target = original(target);
    values_[graph_->result(node).index].same_as = target;
    edit_.place(node, node);
    Arena arena;
    const OpInfo& twin = *graph_->store().context().find(*graph_->op(node).def->twin);
    Value updated = cast(build_.call(twin, arguments_in(build_, *graph_, node, arena)), graph_->type(target).dtype);

    History& owner = owner_of(target);
    const Value before = build_.value(owner.now);
    // On the way back through such a view, the stale copies of an element would overwrite the new one.
    const bool skips_views = values_[target.index].may_overlap || is_deep(target);
    if (skips_views) updated = updated_in_storage(pinned(owner), graph_->type(target), updated);
    for (ValueId view = target; !skips_views && values_[view.index].source && build_.status();
         view = values_[view.index].source) {
      const NodeId producer = graph_->producer(view);
      const Value source = build_.value(latest(values_[view.index].source));
      updated =
          updated_through(build_, *graph_, producer, view.index - graph_->result(producer).index, source, updated);
    }
    const Type& type = graph_->type(owner.owner);
    owner.now = value_id(type.has_strides ? laid_out_like(updated, type) : aten::copy(before, updated));
    owner.is_pinned = skips_views;
    owner.last_write = node;
    ++owner.version;
  }

  void finish() {
    position_ = {};
    for (std::size_t i = 0; i < graph_->output_count(); ++i) {
      const ValueId output = value_id(graph_->output(i));
      if (output && is_followed(output)) edit_.set_output(i, latest(output));
    }
    for (const ValueId input : graph_->inputs()) {
      const History& history = values_[input.index];
      if (history.version == 0) continue;
      edit_.place({}, history.last_write);
      aten::copy_(build_.value(input), build_.value(history.now));
    }
  }

  Graph* graph_;
  SizingBuilder build_;
  Edit edit_;
  TracedStrides<Graph> strides_;
  Storage<Graph> storage_;
  StorageClasses classes_;
  /// By class.
  std::vector<bool> kept_;
  std::vector<History> values_;
  /// Views are taken again in front of it.
  NodeId position_;
};

} // namespace graft::detail
