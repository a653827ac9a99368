// Makes a random instance of a rule's left side.
#pragma once

#include <algorithm>
#include <array>
#include <graft/eval/rule_testing/attribute_draws.hpp>
#include <vector>

namespace graft::detail {

/// Knows no op. It draws the open arguments of each call and, while inference refuses the call, draws one of them
/// again: mostly the one that the error names. Good for one instance.
class InstanceGenerator {
public:
  /// `literals` are all of the rule's, those of its left side first.
  InstanceGenerator(Store& store, Arena& arena, Dice& dice, Caveats caveats, Span<const Arg> literals)
      : store_(&store), arena_(&arena), dice_(&dice), literals_(literals), tensors_(dice, caveats),
        attributes_(dice, tensors_, arena, literals), keeps_defaults_(dice.pick<std::size_t>({20, 50, 80})) {}
  InstanceGenerator(const InstanceGenerator&) = delete;
  InstanceGenerator& operator=(const InstanceGenerator&) = delete;

  /// One more for the tensors to have.
  void add_size(Long size) { tensors_.add_size(size); }

  std::optional<Instance> of_pattern(const Step& root) { return finish(make(root, {.kind = Kind::tensor}, {})); }

  /// A call with every argument open.
  std::optional<Instance> of_op(const OpInfo& op) { return finish(make_open_call(op)); }

private:
  static constexpr std::size_t most_tries = 48;
  static constexpr Head wildcard{};
  static constexpr Step open{&wildcard, Action::wildcard, false, false, false, 0, 1, all_results};

  /// The call that an argument is made for, as far as it is known.
  struct Frame {
    Span<const std::optional<Arg>> args{};
    std::size_t position = 0;
    const Arg* default_value = nullptr;
    bool takes_numbers = false;
    /// The one that a tensor must have.
    const Ints* shape = nullptr;
  };
  struct Binding {
    const Step* bound_at = nullptr;
    Arg arg{};
  };

  std::optional<Instance> finish(const std::optional<Arg>& results) {
    if (!results) return std::nullopt;
    results->for_each_operand([&](const Arg& result) { instance_.outputs.push_back(result); });
    if (instance_.outputs.empty()) return std::nullopt;
    instance_.prune(*arena_);
    return std::move(instance_);
  }

  std::optional<Arg> make(const Step& step, const Parameter& parameter, const Frame& frame) {
    std::vector<const Step*> children;
    for_each_child(step, [&](const Step& child) { children.push_back(&child); });
    switch (step.action) {
    case Action::literal: return literals_[step.index];
    case Action::choice: return make(*dice_->pick(children), parameter, frame);
    case Action::about:
    case Action::named:
    case Action::root: return make(*children[0], parameter, frame);
    case Action::list:
    case Action::roots: return make_list(children, parameter, frame);
    case Action::each: return make_each(children, parameter, frame);
    case Action::shaped: return make_shaped(*children[0], *children[1], parameter, frame);
    case Action::capture: {
      if (step.whole_call) return make(*children[0], parameter, frame);
      if (captures_[step.index].bound_at != nullptr) return captures_[step.index].arg;
      const std::optional<Arg> made = make(children.empty() ? open : *children[0], parameter, frame);
      if (made) captures_[step.index] = {&step, *made};
      if (made) made->for_each_operand([&](const Arg& operand) { name_input(operand, step.head->name); });
      return made;
    }
    case Action::call:
    case Action::family:
      if (step.optional && dice_->percent(step.size > 16 ? 70 : 40)) return make(*children[0], parameter, frame);
      return make_value(step, children, parameter.is_list);
    case Action::wildcard:
    case Action::items:
    case Action::function:
    case Action::both:
    case Action::either:
    case Action::or_else:
    case Action::results: break;
    }
    return draw(parameter, frame);
  }

  /// The innermost capture counts.
  void name_input(const Arg& operand, std::string_view capture) {
    std::string_view& name = instance_.entries[id_of(operand) / Instance::most_results].input.name;
    if (name.empty()) name = capture;
  }

  std::optional<Arg> make_value(const Step& call, Span<const Step* const> children, bool as_list) {
    const Callee* callee =
        call.head->callees.empty() ? nullptr : &call.head->callees[dice_->below(call.head->callees.size())];
    const OpInfo* op = callee != nullptr ? store_->context().find(*callee->op) : any_op(call, children.size());
    if (op == nullptr) return std::nullopt;
    std::vector<const Step*> by_position(op->parameters.size(), call.head->open ? &open : nullptr);
    for (std::size_t i = 0; i < children.size(); ++i)
      by_position[callee != nullptr ? callee->positions[i] : i] = children[i];
    const std::optional<Arg> results = make_call(*op, by_position);
    if (!results || as_list) return results;
    if (call.index == all_results) return results->items().size() == 1 ? results->items()[0] : results;
    return call.index < results->items().size() ? std::optional(results->items()[call.index]) : std::nullopt;
  }

  const OpInfo* any_op(const Step& family, std::size_t argument_count) {
    std::vector<const OpInfo*> selected;
    for (const OpInfo& op : store_->context().ops()) {
      if (argument_count <= op.parameters.size() && family.head->select(*op.def)) selected.push_back(&op);
    }
    return selected.empty() ? nullptr : dice_->pick(selected);
  }

  static Parameter item_of(Parameter list) {
    list.is_list = false;
    list.optional = list.optional_items;
    return list;
  }

  std::optional<Arg> make_list(Span<const Step* const> steps, const Parameter& parameter, Frame frame) {
    frame.default_value = nullptr;
    std::vector<Arg> items;
    for (const Step* step : steps) {
      const bool is_run = step->action == Action::items;
      const std::optional<Arg> made =
          is_run ? make_run(first_child(*step), parameter, frame) : make(*step, item_of(parameter), frame);
      if (!made) return std::nullopt;
      if (is_run) items.insert(items.end(), made->items().begin(), made->items().end());
      else items.push_back(*made);
    }
    return Arg::list(arena_->copy<Arg>(items));
  }

  std::optional<Arg> make_run(const Step& run, const Parameter& parameter, const Frame& frame) {
    const bool is_free = run.size == 1 && (run.action == Action::wildcard ||
                                           (run.action == Action::capture && captures_[run.index].bound_at == nullptr));
    return is_free && dice_->percent(40) ? Arg::list({}) : make(run, parameter, frame);
  }

  std::optional<Arg> make_each(Span<const Step* const> steps, const Parameter& parameter, Frame frame) {
    frame.default_value = nullptr;
    const Span<Arg> items = arena_->array<Arg>(1 + dice_->below(3));
    for (Arg& item : items) {
      for (const Step* varying : steps.first(steps.size() - 1)) captures_[varying->index] = {};
      const std::optional<Arg> made = make(*steps.back(), item_of(parameter), frame);
      if (!made) return std::nullopt;
      item = *made;
    }
    return Arg::list(items);
  }

  /// An input is drawn to fit the dims. What is computed only binds them, and so may not match.
  std::optional<Arg> make_shaped(const Step& tensor, const Step& dims, Parameter parameter, Frame frame) {
    const bool is_input = tensor.size == 1 && !tensor.is_call() &&
                          (tensor.action != Action::capture || captures_[tensor.index].bound_at == nullptr);
    const Ints wanted = is_input ? sizes_for(dims) : Ints{};
    parameter.optional = frame.takes_numbers = false;
    if (is_input) frame.shape = &wanted;
    const std::optional<Arg> made = make(tensor, parameter, frame);
    if (made) bind_dims(dims, made->shape());
    return made;
  }

  Ints sizes_for(const Step& dims) {
    Ints sizes;
    for_each_child(dims, [&](const Step& dim) {
      const Step& step = dim.action == Action::items ? first_child(dim) : dim;
      const Binding* known = step.action == Action::capture ? &captures_[step.index] : nullptr;
      if (step.action == Action::literal) sizes.push_back(literals_[step.index].as_int());
      else if (known != nullptr && known->bound_at != nullptr)
        for_each_leaf(known->arg, [&](const Arg& size) { sizes.push_back(size.as_int()); });
      else
        for (std::size_t count = &step == &dim ? 1 : dice_->below(3); count > 0; --count)
          sizes.push_back(tensors_.size());
    });
    for (Long& size : sizes) size = std::max<Long>(size, 0);
    return product(sizes) <= Instance::most_elements ? sizes : Ints{};
  }

  /// The first run gets all the dims that the others leave.
  void bind_dims(const Step& dims, Sizes shape) {
    std::size_t singles = 0;
    for_each_child(dims, [&](const Step& dim) { singles += dim.action == Action::items ? 0 : 1; });
    if (singles > shape.size()) return;
    std::size_t spare = shape.size() - singles;
    for_each_child(dims, [&](const Step& dim) {
      const bool is_run = dim.action == Action::items;
      const Step& step = is_run ? first_child(dim) : dim;
      const Span<Arg> own = arena_->array<Arg>(is_run ? std::exchange(spare, 0) : 1);
      std::ranges::copy(shape.first(own.size()), own.begin());
      shape = shape.subspan(own.size());
      if (step.action == Action::capture && captures_[step.index].bound_at == nullptr)
        captures_[step.index] = {&step, is_run ? Arg::list(own) : own[0]};
    });
  }

  std::optional<Arg> make_open_call(const OpInfo& op) {
    return make_call(op, std::vector(op.parameters.size(), &open));
  }

  static bool has_call(const Step& step) { return lean::any_of(Span<const Step>(&step, step.size), &Step::is_call); }

  /// Gives a list of the results. An argument without a step has its default.
  std::optional<Arg> make_call(const OpInfo& op, Span<const Step* const> steps) {
    std::vector<std::optional<Arg>> args(steps.size());
    std::vector<std::size_t> open_positions;
    for (std::size_t i = 0; i < steps.size(); ++i) {
      if (steps[i] == nullptr) args[i] = op.defaults[i];
      else open_positions.push_back(i);
    }
    // What is hardest to make comes first, and the rest is drawn to fit it.
    std::ranges::sort(open_positions, {}, [&](std::size_t i) {
      return std::tuple(!has_call(*steps[i]), op.parameters[i].kind != Kind::tensor, i);
    });
    for (std::size_t tries = 0; tries < most_tries && fuel_ > 0; ++tries, fuel_ -= fuel_ > 0 ? 1 : 0) {
      const auto fill = [&](std::size_t i) {
        const Frame frame{args, i, op.parameters[i].default_text.empty() ? nullptr : &op.defaults[i],
                          op.def->numbers_are_tensors};
        if (!args[i]) args[i] = make(*steps[i], op.parameters[i], frame);
        return args[i].has_value();
      };
      if (const auto failed = std::ranges::find_if_not(open_positions, fill); failed != open_positions.end()) {
        forget(*failed, steps, args);
        continue;
      }
      std::vector<Arg> given(args.size());
      std::ranges::transform(args, given.begin(), [](const std::optional<Arg>& arg) { return *arg; });
      // The matcher takes both orders.
      const bool may_swap = op.def->commutes && given[1].is_tensor() && (given.size() == 2 || steps[2] == nullptr);
      if (may_swap && dice_->percent(30)) std::swap(given[0], given[1]);
      const Result<ResultTypes> types = infer_types(*store_, op, given);
      if (types && is_small(*types)) return add_call(op, std::move(given), *types);
      if (open_positions.empty()) break;
      if (wants_complex(op)) tensors_.allow_complex();
      forget(to_blame(op, steps, open_positions, types.error().message), steps, args);
    }
    return std::nullopt;
  }

  static bool wants_complex(const OpInfo& op) {
    return lean::any_of(op.def->conditions, [](const DtypeCondition& condition) {
      return !condition.allowed.empty() && (condition.allowed - dtypes::complex).empty();
    });
  }

  static bool is_small(const ResultTypes& types) {
    const auto small = [](const Type* type) { return product(as_ints(type->shape)) <= Instance::most_elements; };
    return types.size() < Instance::most_results && lean::all_of(types, small);
  }

  std::size_t to_blame(const OpInfo& op, Span<const Step* const> steps, Span<const std::size_t> positions,
                       std::string_view error) {
    for (const std::size_t i : positions) {
      if (error.starts_with(concat('`', op.parameters[i].name, '`')) && dice_->percent(has_call(*steps[i]) ? 30 : 75))
        return i;
    }
    const std::size_t any = dice_->pick(positions);
    return has_call(*steps[any]) && dice_->percent(50) ? dice_->pick(positions) : any;
  }

  /// With the captures that the argument has bound, and the other arguments that mention those.
  void forget(std::size_t position, Span<const Step* const> steps, Span<std::optional<Arg>> args) {
    args[position].reset();
    for (const Step& step : Span(steps[position], steps[position]->size)) {
      if (step.action != Action::capture || captures_[step.index].bound_at != &step) continue;
      captures_[step.index] = {};
      const auto mentions = [&](const Step& other) {
        return other.action == Action::capture && other.index == step.index;
      };
      for (std::size_t i = 0; i < steps.size(); ++i) {
        if (args[i] && steps[i] != nullptr && lean::any_of(Span<const Step>(steps[i], steps[i]->size), mentions))
          forget(i, steps, args);
      }
    }
  }

  Arg add_call(const OpInfo& op, std::vector<Arg> args, const ResultTypes& types) {
    const Span<Arg> results = arena_->array<Arg>(types.size());
    for (std::size_t i = 0; i < types.size(); ++i)
      results[i] = Arg::operand(types[i], Instance::id(instance_.entries.size(), i));
    for (const Arg& arg : args)
      arg.for_each_operand([&](const Arg& operand) { shapes_.push_back(as_ints(operand.shape())); });
    instance_.entries.push_back({.op = &op, .args = std::move(args)});
    return Arg::list(results);
  }

  Arg draw(const Parameter& parameter, const Frame& frame) {
    std::vector<const Type*> beside;
    AttributePlace place{.parameter = parameter, .shapes = shapes_};
    for (std::size_t i = 0; i < frame.args.size(); ++i) {
      if (!frame.args[i]) continue;
      frame.args[i]->for_each_operand([&](const Arg& operand) { beside.push_back(operand.type()); });
      if (i < frame.position && frame.args[i]->is_list()) place.previous = frame.args[i]->as_ints();
    }
    if (!beside.empty()) place.subject = as_ints(beside.front()->shape);
    if (parameter.kind != Kind::tensor) {
      return frame.default_value != nullptr && dice_->percent(keeps_defaults_) ? *frame.default_value
                                                                               : attributes_.draw(place);
    }
    if (parameter.optional && dice_->percent(30)) return {};
    if (frame.takes_numbers && !beside.empty() && dice_->percent(15)) return attributes_.item(place);
    if (!parameter.is_list) return add_input(beside, frame.shape);
    const Span<Arg> items = arena_->array<Arg>(1 + dice_->below(3));
    for (Arg& item : items) {
      if (parameter.optional_items && dice_->percent(25)) continue;
      item = add_input(beside);
      beside = {item.type()};
    }
    return Arg::list(items);
  }

  Arg add_input(Span<const Type* const> beside, const Ints* wanted = nullptr) {
    const InstanceInput& input =
        instance_.entries.emplace_back(Instance::Entry{.input = tensors_.input(beside, shapes_, wanted)}).input;
    const Shape shape = as_shape(input.shape);
    const Shape strides = as_shape(input.arrangement.strides(input.shape));
    const Type type{.dtype = input.dtype,
                    .shape = shape,
                    .strides = strides,
                    .has_strides = true,
                    .offset = input.arrangement.offset};
    return Arg::operand(store_->intern(type), Instance::id(instance_.entries.size() - 1, 0));
  }

  Store* store_;
  Arena* arena_;
  Dice* dice_;
  Span<const Arg> literals_;
  TensorDraws tensors_;
  AttributeDraws attributes_;
  /// In percent.
  std::size_t keeps_defaults_;
  /// The number of calls that may yet be refused.
  std::size_t fuel_ = 200;
  Instance instance_;
  std::array<Binding, most_captures> captures_{};
  /// Of the operands of the calls so far.
  std::vector<Ints> shapes_;
};

} // namespace graft::detail
