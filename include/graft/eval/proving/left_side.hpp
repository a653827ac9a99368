// Builds a rule's left side for one case. Over all choices it builds all that the matcher would match.
#pragma once

#include <algorithm>
#include <array>
#include <graft/eval/proving/open_arguments.hpp>

namespace graft::detail::proof {

class LeftSide {
public:
  /// A call, with all its results as a list.
  struct Node {
    const OpInfo* op;
    Span<const Arg> args;
    Arg results;
  };

  LeftSide(SymbolicBuilder& builder, OpenArguments& open, Span<const Arg> literals)
      : builder_(&builder), scene_(&builder.scene), open_(&open), literals_(literals) {}

  /// The values that the rule replaces.
  std::vector<Arg> build(const Step& root) {
    std::vector<Arg> replaced;
    for_each_leaf(make(root, {}), [&](const Arg& value) { replaced.push_back(value); });
    return replaced;
  }

  Span<const Node> nodes() const { return nodes_; }
  Span<Arg> captures() { return captures_; }
  std::uint64_t bound() const { return bound_; }
  /// The innermost capture of an input; empty if it has none.
  std::string_view name_of(const Arg& input) const {
    const auto found = lean::find(names_, id_of(input), &std::pair<std::size_t, std::string_view>::first);
    return found != names_.end() ? found->second : "";
  }

private:
  using Steps = SmallVector<const Step*, 8>;

  static Steps children_of(const Step& step) {
    Steps children;
    for_each_child(step, [&](const Step& child) { children.push_back(&child); });
    return children;
  }

  std::size_t choose(std::size_t count) const { return scene_->shop.structure.choose(count); }
  bool is_bound(const Step& capture) const { return (bound_ & Effects::bit(capture.index)) != 0; }

  Arg bind(const Step& capture, const Arg& value) {
    bound_ |= Effects::bit(capture.index);
    value.for_each_operand([&](const Arg& operand) { names_.emplace_back(id_of(operand), capture.head->name); });
    return captures_[capture.index] = value;
  }

  /// `is_seen` is whether a capture holds the value.
  Arg make(const Step& step, const Position& at, bool is_seen = false) {
    const Steps children = children_of(step);
    switch (step.action) {
    case Action::literal: return literal(literals_[step.index], at);
    case Action::about: give_up("`about` matches more than one number");
    case Action::choice: return make(*children[choose(children.size())], at, is_seen);
    case Action::named:
    case Action::root: return make(*children[0], at, is_seen);
    case Action::list:
    case Action::roots: return make_list(children, at);
    case Action::each: return make_each(children, at);
    case Action::shaped: {
      const Arg tensor = make(*children[0], at, is_seen);
      void_unless(tensor.is_tensor());
      match(*children[1], builder_->value(tensor.shape()));
      return tensor;
    }
    case Action::capture: return make_capture(step, at);
    case Action::call:
    case Action::family:
      return step.optional && choose(2) == 1 ? make(*children[0], at, is_seen) : value_of(step, make_call(step), at);
    case Action::wildcard:
    case Action::items:
    case Action::function:
    case Action::both:
    case Action::either:
    case Action::or_else:
    case Action::results: break;
    }
    return open_->make(at, is_seen);
  }

  /// `1` matches `1.0`, which promotes otherwise.
  Arg literal(const Arg& value, const Position& at) const {
    const double number = value.as_double();
    const Arg other = value.tag() == ArgTag::real ? Arg(truncated(number)) : Arg(number);
    const bool promotes = at.parameter.kind == Kind::scalar || at.parameter.kind == Kind::tensor;
    return promotes && value.is_number() && same_constant(value, other, {}) && choose(2) == 1 ? other : value;
  }

  /// A capture that is described twice need only fit its first description, which leaves the proof no less general.
  Arg make_capture(const Step& step, const Position& at) {
    if (step.whole_call) {
      const Step& call = first_child(step);
      if (!call.is_call() || call.optional) give_up("`as_call` holds a choice");
      const Node node = make_call(call, is_bound(step) ? captures_[step.index] : Arg());
      if (!is_bound(step)) bind(step, Arg::call(node.op->id, nodes_.back().args = as_spelled(node)));
      return value_of(call, node, at);
    }
    if (!is_bound(step)) return bind(step, step.size > 1 ? make(first_child(step), at, true) : open_->make(at, true));
    for (const Step& inner : Span(&step, step.size)) {
      if (inner.action == Action::capture && !is_bound(inner)) give_up("`", step.head->name, "` is described twice");
    }
    return captures_[step.index];
  }

  /// A captured call has its dims as the graph spells them, which may be from the back.
  Span<const Arg> as_spelled(const Node& node) const {
    const Span<Arg> args = scene_->arena.copy(node.args);
    for (std::size_t i = 0; i < args.size(); ++i) {
      const DimRole role = node.op->parameters[i].dim_role;
      if (role == DimRole::none || !any_leaf(args[i], &Arg::is_number) || choose(2) == 0) continue;
      const auto count = static_cast<Long>(lean::max<std::size_t>(dim_count(role, leading_rank(args)), 1));
      args[i] = map_leaves(args[i], scene_->arena, [&](const Arg& dim) -> Arg { return dim.as_int() - count; });
    }
    return args;
  }

  Arg make_list(const Steps& steps, const Position& at) {
    std::vector<Arg> items;
    for (const Step* step : steps) {
      const Step& inner = step->action == Action::items ? first_child(*step) : *step;
      const bool is_free = inner.size == 1 &&
                           (inner.action == Action::wildcard || (inner.action == Action::capture && !is_bound(inner)));
      if (&inner == step) {
        items.push_back(make(inner, at.op != nullptr ? at.of_item() : at));
        continue;
      }
      const Arg run = is_free ? open_->run(at) : make(inner, at);
      if (is_free && inner.action == Action::capture) bind(inner, run);
      items.insert(items.end(), run.items().begin(), run.items().end());
    }
    return scene_->list(items);
  }

  Arg make_each(const Steps& steps, const Position& at) {
    const Span<const Step* const> varying = Span(steps).first(steps.size() - 1);
    if (lean::any_of(varying, [&](const Step* capture) { return is_bound(*capture); }))
      give_up("a list of `each` is used before it");
    std::vector<std::vector<Arg>> lists(steps.size());
    for (std::size_t count = open_->free_length(1, at.parameter); count > 0; --count) {
      for (const Step* capture : varying) bound_ &= ~Effects::bit(capture->index);
      lists.back().push_back(make(*steps.back(), at.of_item()));
      for (std::size_t i = 0; i < varying.size(); ++i) lists[i].push_back(captures_[varying[i]->index]);
    }
    for (std::size_t i = 0; i < varying.size(); ++i) bind(*varying[i], scene_->list(lists[i]));
    return scene_->list(lists.back());
  }

  // Matching what is there already: a shape, or the attributes of a repeated call.

  void assume_equal(const Arg& a, const Arg& b) {
    const Formula same = comparison(*scene_, Builtin::equal, a, b);
    if (same != nullptr) scene_->assume(same);
  }

  void match(const Step& step, const Arg& value) {
    const Steps children = children_of(step);
    if (step.action == Action::literal) return assume_equal(literals_[step.index], value);
    if (step.action == Action::choice) return match(*children[choose(children.size())], value);
    if (step.action == Action::list) return match_items(children, value.items());
    if (step.action == Action::capture && is_bound(step)) assume_equal(captures_[step.index], value);
    else if (step.action == Action::capture) bind(step, value);
    else if (step.action != Action::wildcard && step.action != Action::named) give_up("a size is matched by a call");
    for (const Step* child : children) match(*child, value);
  }

  void match_items(Span<const Step* const> steps, Span<const Arg> items) {
    for (const Step* step : steps) {
      const bool is_run = step->action == Action::items;
      const std::size_t count = is_run ? choose(items.size() + 1) : 1;
      void_unless(count <= items.size());
      match(is_run ? first_child(*step) : *step, is_run ? Arg::list(items.first(count)) : items[0]);
      items = items.subspan(count);
    }
    void_unless(items.empty());
  }

  // Calls.

  static Arg value_of(const Step& call, const Node& node, const Position& at) {
    const Span<const Arg> results = node.results.items();
    if (call.index == all_results) return results.size() == 1 && !at.parameter.is_list ? results[0] : node.results;
    void_unless(call.index < results.size());
    return results[call.index];
  }

  /// With the parameter of each child.
  std::pair<const OpInfo*, const std::size_t*> choose_op(const Step& call) const {
    const Context& context = scene_->shop.store.context();
    if (!call.head->callees.empty()) {
      const Callee& callee = call.head->callees[choose(call.head->callees.size())];
      return {context.find(*callee.op), callee.positions};
    }
    Vector<const OpInfo*>& selected = scene_->shop.families[call.head];
    if (selected.empty()) {
      for (const OpInfo& op : context.ops()) {
        if (call.head->arity <= op.parameters.size() && call.head->select(*op.def)) selected.push_back(&op);
      }
    }
    return {selected[choose(selected.size())], nullptr};
  }

  /// `repeated`, unless it is `None`, is a call whose op and attributes this one has too.
  Node make_call(const Step& call, const Arg& repeated = {}) {
    static constexpr Head wildcard{};
    static constexpr Step open{&wildcard, Action::wildcard, false, false, false, 0, 1, all_results};
    const auto [op, positions] = choose_op(call);
    void_unless(repeated.is_none() || op->id == id_of(repeated));
    Steps steps(op->parameters.size(), call.head->open ? &open : nullptr);
    const Steps children = children_of(call);
    for (std::size_t i = 0; i < children.size(); ++i) steps[positions != nullptr ? positions[i] : i] = children[i];

    // Inner calls come first, so that one which is illegal ends the case early. Attributes need the tensors' ranks.
    const Span<Arg> args = scene_->arena.copy(op->defaults);
    for (const int turn : {0, 1, 2}) {
      for (std::size_t i = 0; i < steps.size(); ++i) {
        if (steps[i] == nullptr || turn_of(*steps[i], op->parameters[i]) != turn) continue;
        const Arg& earlier = repeated.is_none() ? repeated : repeated.items()[i];
        if (repeated.is_none() || any_leaf(earlier, [](const Arg& leaf) { return leaf.is_tensor(); }))
          args[i] = make(*steps[i], {op->parameters[i], op, i, args});
        else match_repeated(*steps[i], args[i] = earlier, {op->parameters[i], op, i, args});
      }
    }
    if (op->def->numbers_are_tensors) void_unless(lean::any_of(args, &Arg::is_tensor));
    Arg results = builder_->call(*op, args);
    if (may_swap(*op, args)) results = in_either_order(*op, args, results);
    if (!builder_->status()) throw Void{};
    const Result<Call> checked =
        checked_call(builder_->semantics().on_symbols(*op), args, scene_->shop.store.symbols(), scene_->arena);
    return nodes_.emplace_back(Node{op, checked->args, results.is_list() ? results : scene_->list({&results, 1})});
  }

  void match_repeated(const Step& step, Arg earlier, const Position& at) {
    if (step.action == Action::wildcard) return;
    if (at.parameter.dim_role != DimRole::none) give_up("a repeated `as_call` names a dim");
    match(step, earlier);
  }

  static int turn_of(const Step& step, const Parameter& parameter) {
    if (parameter.kind != Kind::tensor) return 2;
    return lean::any_of(Span(&step, step.size), &Step::is_call) ? 0 : 1;
  }

  /// An unknown number may be the default.
  static bool may_swap(const OpInfo& op, Span<const Arg> args) {
    for (std::size_t i = 2; op.def->commutes && i < args.size(); ++i) {
      if (!is_unknown_number(args[i]) && !same_constant(args[i], op.defaults[i], op.parameters[i])) return false;
    }
    return op.def->commutes;
  }

  /// The matcher takes both orders, but the other is a case of its own only if it means something else.
  Arg in_either_order(const OpInfo& op, Span<Arg> args, const Arg& result) {
    const Span<Arg> swapped = scene_->arena.copy(op.defaults);
    swapped[0] = args[1], swapped[1] = args[0];
    const Span<Arg> plain = scene_->arena.copy<Arg>(swapped);
    std::swap(plain[0], plain[1]);
    const Arg first = args.size() == 2 ? result : Arg(builder_->call(op, plain));
    const Arg second = builder_->call(op, swapped);
    const Index index = scene_->shop.unknowns.positions(result.shape());
    if (first.is_tensor() && scene_->tensor(first).at(index) == scene_->tensor(second).at(index)) return result;
    if (scene_->shop.variants.choose(2) == 0) return result;
    for (std::size_t i = 2; i < args.size(); ++i) assume_equal(args[i], op.defaults[i]);
    std::ranges::copy(swapped, args.begin());
    scene_->blind_spot = concat(op.name, " also matches with its operands swapped, and may then give another result");
    return second;
  }

  SymbolicBuilder* builder_;
  Scene* scene_;
  OpenArguments* open_;
  Span<const Arg> literals_;
  std::array<Arg, most_captures> captures_{};
  std::uint64_t bound_ = 0;
  std::vector<std::pair<std::size_t, std::string_view>> names_;
  std::vector<Node> nodes_;
};

} // namespace graft::detail::proof
