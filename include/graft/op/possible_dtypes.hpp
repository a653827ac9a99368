// An op's dtype constraint on sets of dtypes, for where ranks and attributes are unknown. It may admit too much, but
// never too little.
#pragma once

#include <graft/op/op_def.hpp>

namespace graft::detail {

/// The dtypes as which plain numbers promote.
inline constexpr DtypeSet number_dtypes = set_of({Dtype::boolean, Dtype::i64, Dtype::f32});

/// What an argument or a result may be. A dtype argument counts as a tensor.
struct Possible {
  DtypeSet tensors{};
  DtypeSet numbers{};
  bool absent = false;

  static constexpr Possible anything() { return {dtypes::all, number_dtypes, true}; }

  constexpr explicit operator bool() const { return absent || !tensors.empty() || !numbers.empty(); }
  constexpr bool is_tensor() const { return !absent && numbers.empty(); }

  friend constexpr Possible operator|(Possible a, Possible b) {
    return {a.tensors | b.tensors, a.numbers | b.numbers, a.absent || b.absent};
  }
  friend constexpr Possible operator&(Possible a, Possible b) {
    return {a.tensors & b.tensors, a.numbers & b.numbers, a.absent && b.absent};
  }
};

/// An argument, or one item of it.
struct PossibleArgument {
  std::size_t position = 0;
  Possible may_be{};
};

/// The dtypes of `a` that can prevail over one of `b`, and those that only the two together give.
constexpr DtypeSet prevailing(DtypeSet a, DtypeSet b) {
  if (a.empty() || b.empty()) return {};
  DtypeSet found = a - dtypes_below(lowest_category(b));
  if (a.contains(Dtype::u8) && b.contains(Dtype::i8)) found = found | Dtype::i16;
  if (a.contains(Dtype::f16) && b.contains(Dtype::bf16)) found = found | Dtype::f32;
  return (a & dtypes::complex).empty() ? found : found | dtypes::complex;
}

constexpr Possible promoted(Possible a, Possible b) {
  const auto with_numbers = [](DtypeSet tensors, DtypeSet numbers) {
    if (tensors.empty() || numbers.empty()) return DtypeSet();
    return (tensors - dtypes_below(lowest_category(numbers))) | (numbers - dtypes_up_to(lowest_category(tensors)));
  };
  const Possible both{prevailing(a.tensors, b.tensors) | prevailing(b.tensors, a.tensors) |
                          with_numbers(a.tensors, b.numbers) | with_numbers(b.tensors, a.numbers),
                      prevailing(a.numbers, b.numbers) | prevailing(b.numbers, a.numbers)};
  return both | (a.absent ? b : Possible{}) | (b.absent ? a : Possible{});
}

/// The constraint with its names turned into sets of positions.
class LoweredConstraint {
public:
  static constexpr std::size_t no_culprit = ~std::size_t{0};

  struct Outcome {
    Possible result{};
    /// The position of an argument for which no dtype is left.
    std::size_t culprit = no_culprit;
  };

  constexpr LoweredConstraint(const OpDef& def, Span<const Parameter> parameters) {
    const Call names{parameters, {}};
    const OpDef& source = def.typing();
    writes_result_ = def.is_typed_by_twin();
    add_conditions(def, names);
    if (writes_result_) add_conditions(source, names);
    const bool defined = def.is_typed_by_definition();
    const bool by_first = !parameters.empty() && parameters[0].kind == Kind::tensor;
    for (std::size_t i = 0; i < OpDef::most_clauses; ++i) {
      const ResultDtype& rule = source.result_dtypes[i];
      if (is_null(rule.names))
        results_[i] = i > 0 ? results_[i - 1] : Yield{.positions = 1, .known = by_first && !defined, .by_item = true};
      else
        results_[i] = {bits(names, rule.names),
                       bits(names, rule.chosen_by),
                       !defined,
                       false,
                       rule.fixed,
                       rule.adjust,
                       is_null(rule.adjust_by_call) ? DtypeSet() : rule.range};
    }
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      if (parameters[i].default_text != "None") not_none_by_default_ |= Effects::bit(i);
    }
  }

  /// The result number `index` of a call. Those left out of `args`, which it narrows, have their defaults unless
  /// `open`.
  constexpr Outcome apply(Span<PossibleArgument> args, bool open, std::size_t index) const {
    using enum DtypeCondition::Test;
    std::uint64_t unknown = open ? Effects::every_argument : not_none_by_default_;
    for (const PossibleArgument& arg : args) unknown &= ~Effects::bit(arg.position);
    for (std::size_t i = 0; i < condition_count_; ++i) {
      if (const std::size_t culprit = narrow(conditions_[i], args); culprit != no_culprit) return {{}, culprit};
    }
    DtypeSet first = yield(results_[0], args, unknown);
    for (std::size_t i = 0; i < condition_count_; ++i) {
      const Condition& condition = conditions_[i];
      if (condition.test == result_in && !writes_result_) first = first & condition.allowed;
      const bool promotes = condition.test != promotable ||
                            !(yield({condition.positions, 0, true}, args, unknown) & condition.allowed).empty();
      for (const PossibleArgument& arg : args) {
        if ((condition.positions & Effects::bit(arg.position)) == 0 || arg.may_be.absent) continue;
        if (condition.test == castable) first = first - dtypes_below(lowest_castable(arg.may_be));
        if (first.empty() || !promotes) return {{}, arg.position};
      }
    }
    if (first.empty()) return {Possible::anything()};
    if (!writes_result_)
      return {{index == 0 ? first : yield(results_[index < last_clause ? index : last_clause], args, unknown)}};
    for (const PossibleArgument& arg : args) {
      const DtypeSet written = arg.may_be.tensors - dtypes_below(lowest_category(first));
      if (arg.position == 0) return {{written}, written.empty() ? 0 : no_culprit};
    }
    return {{dtypes::all}};
  }

  /// Whether the first result is float32 if every tensor is, and every other argument has its default or is a
  /// number.
  constexpr bool keeps_float(Span<const Parameter> parameters) const {
    SmallVector<PossibleArgument, 4> args;
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      if (parameters[i].kind == Kind::tensor) args.push_back({i, {Dtype::f32}});
      if (parameters[i].kind == Kind::scalar) args.push_back({i, {{}, number_dtypes}});
    }
    const Outcome outcome = apply({args.data(), args.size()}, false, 0);
    return outcome.culprit == no_culprit && outcome.result.tensors == DtypeSet(Dtype::f32);
  }

private:
  static constexpr std::size_t last_clause = OpDef::most_clauses - 1;

  struct Condition {
    DtypeCondition::Test test{};
    DtypeSet allowed{};
    std::uint64_t positions = 0;
  };
  struct Yield {
    std::uint64_t positions = 0;
    std::uint64_t chosen_by = 0;
    bool known = false;
    /// Each result may follow another item of the list.
    bool by_item = false;
    // As in `ResultDtype`; the range is empty unless a function of the call adjusts the dtype.
    Dtype fixed = Dtype::f32;
    Dtype (*adjust)(Dtype) = nullptr;
    DtypeSet range{};
  };

  static constexpr std::uint64_t bits(const Call& call, const char* names) {
    std::uint64_t found = 0;
    if (!is_null(names)) call.for_each_named(names, [&](std::size_t position) { found |= Effects::bit(position); });
    return found;
  }

  constexpr void add_conditions(const OpDef& def, const Call& names) {
    for (const DtypeCondition& condition : def.conditions) {
      if (condition.test == DtypeCondition::Test::always) continue;
      conditions_[condition_count_++] = {condition.test, condition.allowed, bits(names, condition.names)};
    }
  }

  static constexpr Category lowest_castable(Possible arg) {
    return arg.numbers.contains(Dtype::i64) ? Category::boolean : lowest_category(arg.tensors | arg.numbers);
  }

  static constexpr std::size_t narrow(const Condition& condition, Span<PossibleArgument> args) {
    const bool alike = condition.test == DtypeCondition::Test::alike;
    if (!alike && condition.test != DtypeCondition::Test::any_of) return no_culprit;
    DtypeSet allowed = condition.allowed;
    for (const PossibleArgument& arg : args) {
      if ((condition.positions & Effects::bit(arg.position)) == 0 || !arg.may_be.is_tensor()) continue;
      if ((arg.may_be.tensors & allowed).empty()) return arg.position;
      if (alike) allowed = allowed & arg.may_be.tensors;
    }
    for (PossibleArgument& arg : args) {
      if ((condition.positions & Effects::bit(arg.position)) != 0) arg.may_be.tensors = arg.may_be.tensors & allowed;
    }
    return no_culprit;
  }

  static constexpr DtypeSet yield(const Yield& how, Span<const PossibleArgument> args, std::uint64_t unknown) {
    if (!how.known || (unknown & how.chosen_by) != 0) return dtypes::all;
    Possible common = (unknown & how.positions) != 0 ? Possible::anything() : Possible{.absent = true};
    Possible chosen{.absent = true};
    for (const PossibleArgument& arg : args) {
      if ((how.chosen_by & Effects::bit(arg.position)) != 0) chosen = arg.may_be;
      if ((how.positions & Effects::bit(arg.position)) == 0) continue;
      common = how.by_item ? Possible{common.tensors | arg.may_be.tensors, arg.may_be.numbers}
                           : promoted(common, arg.may_be);
    }
    if (!chosen.absent) return chosen.tensors;
    if (!how.range.empty()) return chosen.tensors | how.range;
    // A plain number that gives the dtype unpromoted gives float64.
    const DtypeSet numbers = how.by_item && !common.numbers.empty() ? common.numbers | Dtype::f64 : common.numbers;
    const DtypeSet before = common.tensors | numbers | (common.absent ? DtypeSet(how.fixed) : DtypeSet());
    if (is_null(how.adjust)) return chosen.tensors | before;
    DtypeSet after = chosen.tensors;
    for (const Dtype dtype : before) after = after | how.adjust(dtype);
    return after;
  }

  Condition conditions_[2 * OpDef::most_clauses]{};
  std::size_t condition_count_ = 0;
  Yield results_[OpDef::most_clauses]{};
  std::uint64_t not_none_by_default_ = 0;
  bool writes_result_ = false;
};

} // namespace graft::detail
