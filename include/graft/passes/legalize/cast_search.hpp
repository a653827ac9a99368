// Finds the dtypes in which a target takes a call and PyTorch computes the same.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <graft/passes/legalize/known_numbers.hpp>
#include <graft/passes/targets/legality.hpp>
#include <graft/passes/targets/pytorch_judge.hpp>
#include <vector>

namespace graft::detail {

/// Each tensor of an argument that has the dtype `from`, or that dtype argument, gets the dtype `to`.
struct Retyping {
  std::size_t argument;
  Dtype from;
  Dtype to;
};

using CastPlan = std::vector<Retyping>;

/// Whether the dtype has numbers as large. Only floats have infinities and NaN.
inline bool is_in_range(double number, Dtype dtype) {
  if (dtype == Dtype::boolean) return true;
  if (!std::isfinite(number)) return category(dtype) >= Category::floating;
  return number >= range_of(dtype).low && number <= range_of(dtype).high;
}

/// Whether a number other than 0 would become 0 in a floating-point dtype, as a small `eps` does in float16.
inline bool vanishes_in(double number, Dtype dtype) {
  const Dtype part = real_part(dtype);
  if (number == 0 || category(dtype) < Category::floating || part == Dtype::f64) return false;
  if (dtypes::float8.contains(part)) return std::abs(number) <= (range_of(part).high > 448 ? 0x1p-17 : 0x1p-10);
  return std::abs(number) <= (part == Dtype::f16 ? 0x1p-25 : (part == Dtype::bf16 ? 0x1p-134 : 0x1p-150));
}

/// A number of the range that the dtype cannot hold, if there is one.
inline std::optional<double> misfit_of(const NumberRange& range, Dtype dtype) {
  if (range.empty()) return std::nullopt;
  for (const double end : {range.high, range.low}) {
    if (!is_in_range(end, dtype)) return end;
  }
  const double largest = range.high > -range.low ? range.high : range.low;
  return vanishes_in(largest, dtype) ? std::optional(largest) : std::nullopt;
}

/// Whether a number is a value of a floating-point dtype, at least as far as its digits go.
inline bool needs_no_rounding(double number, Dtype dtype) {
  const int digits = dtype == Dtype::f32 ? 24 : (dtype == Dtype::f16 ? 11 : (dtype == Dtype::bf16 ? 8 : 1));
  int exponent = 0;
  const double scaled = std::ldexp(std::frexp(number, &exponent), digits);
  return !std::isfinite(number) || (scaled == std::trunc(scaled) && is_in_range(number, dtype) && exponent > -13);
}

/// Whether a number among the arguments means in `to` what it means in `from`. PyTorch wraps it into an integer dtype
/// and rounds it to a floating-point one; the latter can change a result that is no float by more than rounding.
inline bool keeps_meaning(const Arg& number, const Retyping& change, Dtype result) {
  if (!holds_every_value(change.to, change.from))
    return is_in_range(number.as_double(), change.to) && !vanishes_in(number.as_double(), change.to);
  if (category(change.to) == Category::integer)
    return category(change.from) != Category::integer || is_in_range(number.as_double(), change.from);
  return category(change.from) != Category::floating || category(result) >= Category::floating ||
         needs_no_rounding(number.as_double(), change.from);
}

/// A slot may take the dtype to which PyTorch promotes it anyway, a wider one of its kind, or one that the target
/// `narrows` it to. The plan with the earliest such choices wins.
class CastSearch {
public:
  CastSearch(Legality& legality, const PytorchJudge& pytorch, const KnownNumbers& known, const Graph& graph,
             NodeId node)
      : legality_(&legality), pytorch_(&pytorch), known_(&known), graph_(&graph), node_(node),
        slots_(Slots::of(graph, node, arena_)) {
    const Slots& slots = slots_;
    const OpDef& def = *slots.op().def;
    const Call call{slots.op().parameters, slots.arguments()};
    const ResultDtype& rule = def.result_dtypes[0];
    const char* const promoted_names = rule.names != nullptr ? rule.names : "";
    std::optional<Dtype> common = result_dtype(promote(promoted_names), call);
    const bool made_float = rule.adjust != nullptr && category(slots.first_result_dtype()) == Category::floating;
    if (common && category(*common) < Category::floating && made_float) common = slots.first_result_dtype();
    for_each_given(call, promoted_names, [&](const Arg& arg, std::size_t position, auto) {
      if (arg.is_tensor()) add_group(position, arg.dtype(), common.value_or(arg.dtype()));
    });
    for_each_given(call, "*", [&](const Arg& arg, std::size_t position, auto) {
      if (has_own_dtype(arg)) add_group(position, arg.dtype(), arg.dtype());
    });
    if (rule.chosen_by != nullptr && call[rule.chosen_by].is_none() && call.position(rule.chosen_by) < call.args.size())
      add_group(call.position(rule.chosen_by), slots.first_result_dtype(), slots.first_result_dtype());
  }

  std::optional<CastPlan> run() {
    std::size_t most_cost = 0;
    for (const Group& group : groups_) most_cost += group.choices.size() - 1;
    for (std::size_t cost = 1; cost <= most_cost; ++cost) {
      if (search(0, cost, slots_)) return plan_;
    }
    return std::nullopt;
  }

  /// After a `run` in vain: which number has been in the way of a plan. It is empty if none has.
  const std::string& misfit() const { return misfit_; }

private:
  static constexpr std::size_t most_trials = 1 << 14;

  struct Group {
    std::size_t argument;
    /// The first is the dtype that it has.
    SmallVector<Dtype, 6> choices;
  };

  DtypeSet narrower(Dtype dtype) const {
    DtypeSet found;
    for (const TargetTable* table = &legality_->target(); table != nullptr; table = table->within.get()) {
      for (const Narrowing& narrowing : table->narrowings)
        found = narrowing.from == dtype ? found | narrowing.to : found;
    }
    return found;
  }

  /// The dtypes that can stand in for one, the best first.
  SmallVector<Dtype, 6> stand_ins(Dtype dtype) const {
    SmallVector<Dtype, 6> found;
    for (const Dtype other : (dtypes::numbers - Dtype::c32) | narrower(dtype)) {
      const bool wider = category(other) == category(dtype) && holds_every_value(other, dtype);
      if (other != dtype && (wider || narrower(dtype).contains(other))) found.push_back(other);
    }
    std::ranges::sort(found, {}, [&](Dtype other) { return std::pair(cast_cost(dtype, other), other); });
    return found;
  }

  void add_group(std::size_t argument, Dtype given, Dtype computed_in) {
    const auto same = [&](const Group& group) { return group.argument == argument && group.choices[0] == given; };
    // Among indices, u8 is a mask.
    const bool is_mask = slots_.op().parameters[argument].optional_items && given == Dtype::u8;
    if (is_mask || lean::any_of(groups_, same)) return;
    Group group{argument, {given}};
    if (computed_in != given) group.choices.push_back(computed_in);
    for (const Dtype dtype : stand_ins(computed_in)) {
      if (!group.choices.contains(dtype)) group.choices.push_back(dtype);
    }
    groups_.push_back(group);
  }

  /// Tries the choices for the groups from `next` on whose ranks add up to `cost`.
  bool search(std::size_t next, std::size_t cost, const Slots& slots) {
    if (next == groups_.size()) return cost == 0 && ++trials_ <= most_trials && is_faithful_and_legal(slots);
    const Group& group = groups_[next];
    if (search(next + 1, cost, slots)) return true;
    for (std::size_t rank = 1; rank <= cost && rank < group.choices.size() && trials_ <= most_trials; ++rank) {
      plan_.push_back({group.argument, group.choices[0], group.choices[rank]});
      if (search(next + 1, cost - rank, retyped(slots, plan_.back()))) return true;
      plan_.pop_back();
    }
    return false;
  }

  Slots retyped(Slots slots, const Retyping& change) const {
    const Arg& arg = slots_.arguments()[change.argument];
    if (!arg.is_list()) return slots.with({change.argument}, change.to);
    for (std::size_t i = 0; i < arg.items().size(); ++i) {
      if (arg.items()[i].is_tensor() && arg.items()[i].dtype() == change.from)
        slots = slots.with({change.argument, i}, change.to);
    }
    return slots;
  }

  bool is_faithful_and_legal(const Slots& changed) {
    const Result<ResultTypes> inferred = pytorch_->infer(changed);
    const auto recorded = slots_.results();
    if (!inferred || inferred->size() != recorded.size()) return false;
    for (std::size_t i = 0; i < recorded.size(); ++i) {
      const Type& now = *(*inferred)[i];
      if (now.kind != recorded[i]->kind || !may_be_same_shape(now.shape, recorded[i]->shape)) return false;
      if (now.dtype != recorded[i]->dtype && !stand_ins(recorded[i]->dtype).contains(now.dtype)) return false;
    }
    const Slots whole = changed.giving(*inferred);
    return legality_->takes(whole) && pytorch_->blame(whole).empty() && numbers_fit(*inferred);
  }

  /// Judges the literals among the arguments, and the numbers that are known to be in the operands and the results.
  bool numbers_fit(const ResultTypes& results) {
    bool fit = true;
    const auto refuse = [&](std::string_view slot, double number, Dtype dtype) {
      if (misfit_.empty())
        misfit_ = concat(slot, " holds ", number_text(number), ", which is not the same in ", to_string(dtype));
      fit = false;
    };
    const auto judge = [&](std::string_view slot, ValueId value, Dtype dtype) {
      if (holds_every_value(dtype, graph_->type(value).dtype)) return;
      if (const std::optional<double> number = misfit_of((*known_)[value], dtype)) refuse(slot, *number, dtype);
    };
    const Call call = slots_.call();
    for (const Retyping& change : plan_) {
      for_each_given(call, "*", [&](const Arg& arg, std::size_t position, auto) {
        const Parameter& parameter = call.parameters[position];
        const bool is_element = parameter.kind == Kind::scalar || parameter.kind == Kind::tensor;
        if (arg.is_number() && is_element && !keeps_meaning(arg, change, slots_.first_result_dtype()))
          refuse(parameter.name, arg.as_double(), change.to);
      });
      graph_->form(node_).for_each_operand_of(Effects::bit(change.argument), [&](std::size_t i) {
        const ValueId operand = graph_->operand(node_, i);
        if (graph_->type(operand).dtype == change.from)
          judge(call.parameters[change.argument].name, operand, change.to);
      });
    }
    for (std::size_t i = 0; i < results.size(); ++i) judge("its result", graph_->result(node_, i), results[i]->dtype);
    return fit;
  }

  static std::string number_text(double number) {
    const bool is_whole = std::abs(number) < 0x1p53 && number == std::trunc(number);
    std::array<char, 32> text{};
    std::snprintf(text.data(), text.size(), is_whole ? "%.0f" : "%g", number);
    return text.data();
  }

  Legality* legality_;
  const PytorchJudge* pytorch_;
  const KnownNumbers* known_;
  const Graph* graph_;
  NodeId node_;
  Arena arena_;
  Slots slots_;
  std::vector<Group> groups_;
  CastPlan plan_;
  std::size_t trials_ = 0;
  std::string misfit_;
};

} // namespace graft::detail
