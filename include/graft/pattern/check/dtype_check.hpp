// Finds the rules that no dtypes suit. It follows sets of dtypes through both sides, and then tries the dtypes of each
// capture one by one. What it cannot follow may have any dtype, so it refuses no rule that could fire.
#pragma once

#include <graft/pattern/check/sorts.hpp>
#include <graft/pattern/table/table.hpp>

namespace graft::detail {

/// Where a rule fails. The slips are in the order of the stages at which they show.
struct DtypeFault {
  Slip slip = Slip::none;
  /// The argument at fault, or the right side.
  const Step* step = nullptr;

  constexpr explicit operator bool() const { return slip != Slip::none; }
};

class DtypeSearch {
public:
  /// `literals` are those of the three sides in turn; without them a literal may have any value.
  constexpr DtypeSearch(Span<const Step> left, Span<const Step> right, Span<const Step> guard,
                        Span<const Arg> literals = {})
      : left_(left), right_(right), literals_(literals), right_literals_(literals.empty() ? 0 : literal_count(left)) {
    if (!guard.empty()) read_guard(guard[0], right_literals_ + (literals.empty() ? 0 : literal_count(right)));
  }

  constexpr DtypeFault run() {
    if (!attempt(every_capture, {Dtype::f32})) return {};
    // Of the faults that are certain, the one at the earliest stage is the cause.
    DtypeFault cause = attempt(no_capture, {});
    std::uint64_t tried = 0;
    for (const Step& step : left_) {
      if (step.action != Action::capture || step.whole_call || (tried & Effects::bit(step.index)) != 0) continue;
      tried |= Effects::bit(step.index);
      if (const DtypeFault fault = split(step.index); fault && (!cause || fault.slip < cause.slip)) cause = fault;
    }
    return cause;
  }

  /// Names the op and the slot.
  constexpr Mistake mistake(DtypeFault fault) const {
    if (!fault) return {};
    if (fault.slip == Slip::other_dtype) {
      const Step& root = unwrapped(*fault.step);
      return {fault.slip, root.head->callees.empty() ? root.head->name : root.op().name, "result"};
    }
    for (const Step& call : fault.slip == Slip::no_dtype_matches ? left_ : right_) {
      Mistake found;
      if (call.head->callees.empty()) continue;
      for_each_child(call, [&](const Step& child) {
        if (&child == fault.step) found = {fault.slip, call.op().name, call.op().parameters[child.position].name};
      });
      if (found) return found;
    }
    return {fault.slip, "a capture", fault.step->head->name};
  }

private:
  static constexpr std::uint32_t no_capture = most_captures;
  static constexpr std::uint32_t every_capture = most_captures + 1;
  /// Clang ends an evaluation after a million statements, and a step takes some 300.
  static constexpr std::size_t most_steps = 1500;

  struct Limit {
    std::uint32_t capture = 0;
    DtypeSet allowed{};
  };

  static constexpr std::size_t literal_count(Span<const Step> side) {
    std::size_t count = 0;
    for (const Step& step : side) count += step.action == Action::literal ? 1U : 0U;
    return count;
  }

  /// Takes from a conjunction what `has_dtype(x, set)` and `dtype(x) == literal` say.
  constexpr void read_guard(const Step& step, std::size_t first_literal) {
    const auto limit = [&](const Step& function, DtypeSet allowed) {
      if (first_child(function).action == Action::capture) limits_.push_back({first_child(function).index, allowed});
    };
    if (step.action == Action::both) for_each_child(step, [&](const Step& part) { read_guard(part, first_literal); });
    if (step.head->builtin == Builtin::has_dtype && child_count(step) == 1) limit(step, step.head->members);
    else if (step.head->builtin == Builtin::has_dtype && !literals_.empty())
      limit(step, dtypes_of_bits(literals_[first_literal + last_child(step).index].as_int()));
    if (step.head->builtin != Builtin::equal || literals_.empty()) return;
    const bool literal_first = first_child(step).action == Action::literal;
    const Step& literal = literal_first ? first_child(step) : last_child(step);
    const Step& other = literal_first ? last_child(step) : first_child(step);
    if (literal.action == Action::literal && literal.head->sort.kind == Kind::dtype &&
        other.head->builtin == Builtin::dtype)
      limit(other, literals_[first_literal + literal.index].dtype());
  }

  /// No fault if one choice for the capture passes; otherwise that of the choice which gets furthest.
  constexpr DtypeFault split(std::uint32_t capture) {
    DtypeFault furthest;
    const auto passes = [&](Possible choice) {
      const DtypeFault fault = steps_ < most_steps ? attempt(capture, choice) : DtypeFault{};
      if (fault.slip > furthest.slip) furthest = fault;
      return !fault;
    };
    if (passes({Dtype::f32}) || passes({Dtype::i64}) || passes({{}, number_dtypes, true})) return {};
    for (const Dtype dtype : dtypes::all - Dtype::f32 - Dtype::i64) {
      if (passes({dtype})) return {};
    }
    return furthest;
  }

  constexpr DtypeFault attempt(std::uint32_t capture, Possible choice) {
    chosen_ = capture;
    choice_ = choice;
    fault_ = {};
    SmallVector<Possible, 4> before;
    SmallVector<Possible, 4> after;
    stage_ = Slip::no_dtype_matches;
    if (!results_of(left_[0], before)) return fault_;
    stage_ = Slip::dtype_not_taken;
    fault_ = {};
    if (!results_of(right_[0], after)) return fault_;
    const bool paired = value_count(left_[0]) != any_count && value_count(right_[0]) != any_count;
    for (std::size_t i = 0; paired && i < before.size() && i < after.size(); ++i) {
      if ((before[i].tensors & after[i].tensors).empty() && before[i].numbers.empty())
        return {Slip::other_dtype, right_[0].action == Action::results ? &nth_child(right_[0], i) : right_.data()};
    }
    return {};
  }

  static constexpr const Step& nth_child(const Step& parent, std::size_t number) {
    const Step* child = &first_child(parent);
    for (; number > 0; --number) child = &next_sibling(*child);
    return *child;
  }

  constexpr bool results_of(const Step& side, SmallVector<Possible, 4>& results) {
    bool possible = true;
    if (side.action == Action::roots || side.action == Action::results) {
      for_each_child(side, [&](const Step& part) { possible = possible && results_of(part, results); });
      return possible;
    }
    const std::size_t count = value_count(side) == any_count ? 1 : value_count(side);
    for (std::size_t i = 0; i < count && possible; ++i) {
      results.push_back(follow(side, i));
      possible = static_cast<bool>(results.back());
    }
    return possible;
  }

  constexpr Possible fail(const Step& culprit) {
    fault_ = {stage_, &culprit};
    return {};
  }

  /// What the step may stand for; `result` counts for a call that chooses none itself.
  constexpr Possible follow(const Step& step, std::size_t result = 0) {
    ++steps_;
    switch (step.action) {
    case Action::capture: return follow_capture(step, result);
    case Action::literal: return follow_literal(step);
    case Action::named:
    case Action::shaped:
    case Action::root: return follow(first_child(step), result);
    case Action::choice: {
      Possible any;
      for_each_child(step, [&](const Step& child) { any = any | follow(child, result); });
      return any;
    }
    case Action::call:
    case Action::family: return follow_call(step, step.index == all_results ? result : step.index);
    case Action::wildcard:
    case Action::about:
    case Action::list:
    case Action::items:
    case Action::each:
    case Action::roots:
    case Action::function:
    case Action::both:
    case Action::either:
    case Action::or_else:
    case Action::results: break;
    }
    return Possible::anything();
  }

  constexpr Possible follow_capture(const Step& step, std::size_t result) {
    const Possible inner = step.size > 1 ? follow(first_child(step), result) : Possible::anything();
    if (!inner || step.whole_call) return inner;
    Possible bound = chosen_ == step.index || chosen_ == every_capture ? inner & choice_ : inner;
    for (const Limit& limit : limits_) {
      if (limit.capture == step.index) bound = bound & Possible{limit.allowed};
    }
    return bound ? bound : fail(step);
  }

  constexpr Possible follow_literal(const Step& step) const {
    if (step.head->is_none) return {.absent = true};
    // On the left, `1` also matches `1.0`.
    if (is_numeric(step.head->sort.kind) && stage_ == Slip::no_dtype_matches) return {{}, number_dtypes};
    if (step.head->sort.kind == Kind::boolean) return {{}, Dtype::boolean};
    if (step.head->sort.kind == Kind::integer) return {{}, Dtype::i64};
    if (step.head->sort.kind == Kind::real) return {{}, Dtype::f32};
    if (step.head->sort.kind != Kind::dtype) return Possible::anything();
    if (literals_.empty()) return {dtypes::all};
    return {literals_[(stage_ == Slip::no_dtype_matches ? 0 : right_literals_) + step.index].dtype()};
  }

  struct Argument {
    const Step* step = nullptr;
    std::size_t number = 0;
    Possible may_be{};
    /// It is a whole list, whose items may differ.
    bool mixed = false;
  };

  constexpr Possible follow_call(const Step& call, std::size_t result) {
    SmallVector<Argument, 6> arguments;
    std::size_t number = 0;
    for_each_child(call, [&](const Step& child) {
      if (child.action != Action::list) arguments.push_back({&child, number, follow(child), true});
      else for_each_child(child, [&](const Step& item) { arguments.push_back({&child, number, follow(item)}); });
      ++number;
    });
    const Possible skipped =
        !call.optional ? Possible{}
                       : (first_child(call).action == Action::list ? Possible::anything() : arguments[0].may_be);
    for (const Argument& argument : arguments) {
      if (!argument.may_be) return skipped;
    }
    Possible any = call.head->callees.empty() ? Possible::anything() : skipped;
    for (const Callee& callee : call.head->callees) any = any | apply(callee, arguments, call.head->open, result);
    return any;
  }

  constexpr Possible apply(const Callee& callee, Span<const Argument> arguments, bool open, std::size_t result) {
    const OpFacts& op = *callee.op;
    SmallVector<PossibleArgument, 6> given;
    for (const Argument& argument : arguments) {
      const std::size_t position = callee.positions[argument.number];
      const Parameter& parameter = op.parameters[position];
      const bool typed = parameter.kind == Kind::tensor || parameter.kind == Kind::dtype;
      if (!typed && parameter.kind != Kind::scalar) continue;
      const bool takes_numbers = !typed || (op.numbers_are_tensors && !parameter.is_list);
      const bool optional = parameter.optional || parameter.optional_items;
      const Possible taken{typed ? dtypes::all : DtypeSet(), takes_numbers ? number_dtypes : DtypeSet(), optional};
      const bool is_run = parameter.is_list && (argument.mixed || argument.may_be.absent);
      const Possible may_be = is_run ? Possible::anything() : argument.may_be & taken;
      if (!may_be && (typed || chosen_ != every_capture)) return fail(*argument.step);
      given.push_back({position, may_be ? may_be : taken});
    }
    const LoweredConstraint::Outcome outcome = op.constraint.apply({given.data(), given.size()}, open, result);
    for (const Argument& argument : arguments) {
      if (callee.positions[argument.number] == outcome.culprit) return fail(*argument.step);
    }
    const std::size_t index = gives_list(op) ? 0 : result;
    if (index >= op.results.size() || op.results[index].kind != Kind::tensor) return Possible::anything();
    return outcome.result;
  }

  Span<const Step> left_;
  Span<const Step> right_;
  Span<const Arg> literals_;
  std::size_t right_literals_;
  SmallVector<Limit, 2> limits_;
  std::uint32_t chosen_ = no_capture;
  Possible choice_{};
  Slip stage_ = Slip::none;
  DtypeFault fault_{};
  std::size_t steps_ = 0;
};

} // namespace graft::detail
