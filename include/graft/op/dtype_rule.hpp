// The dtypes that an op takes and gives. Arguments are listed by name, separated by spaces; a name that some
// overloads lack ends in `?`, as in `"self other?"`, and `"*"` stands for all.
#pragma once

#include <graft/op/call.hpp>
#include <graft/support/is_null.hpp>

namespace graft {

/// A condition on the dtypes of some arguments, and of each item of a list. `None` and empty lists meet every
/// condition.
struct DtypeCondition {
  /// Internal: what the functions that make one have been told.
  enum class Test : std::uint8_t { always, any_of, computed, alike, promotable, castable, result_in };
  Test test = Test::always;
  DtypeSet allowed{};
  const char* names = "";
  DtypeSet (*compute)(const Call&) = nullptr;
};

/// Each tensor or dtype among the arguments is in the set. Plain numbers are exempt.
constexpr DtypeCondition any_of(const char* names, DtypeSet allowed) {
  return {DtypeCondition::Test::any_of, allowed, names};
}
/// Each argument is in the set that a function gives. A plain number counts as bool, int64 or float64.
constexpr DtypeCondition any_of(const char* names, DtypeSet (*allowed)(const Call&)) {
  return {DtypeCondition::Test::computed, {}, names, allowed};
}
/// The tensors and dtypes among the arguments have one dtype, which is in the set.
constexpr DtypeCondition alike(const char* names, DtypeSet allowed = dtypes::all) {
  return {DtypeCondition::Test::alike, allowed, names};
}
/// The arguments promote, as in `promote`, to a dtype in the set.
constexpr DtypeCondition promotable(const char* names, DtypeSet allowed = dtypes::all) {
  return {DtypeCondition::Test::promotable, allowed, names};
}
/// Each argument can be cast to the first result's dtype without losing its kind of number. A plain integer,
/// such as the default `alpha=1`, fits bool too.
constexpr DtypeCondition castable(const char* names) { return {DtypeCondition::Test::castable, {}, names}; }
/// The first result's dtype is in the set. The named arguments take the blame if it is not.
constexpr DtypeCondition result_in(const char* names, DtypeSet allowed) {
  return {DtypeCondition::Test::result_in, allowed, names};
}

/// How the dtype of a result follows from the arguments.
struct ResultDtype {
  /// Internal: the arguments whose dtypes are promoted; `fixed` counts if none of them is given.
  const char* names = nullptr;
  Dtype fixed = Dtype::f32;
  /// Internal: one of the two may be applied to the promoted dtype.
  Dtype (*adjust)(Dtype) = nullptr;
  Dtype (*adjust_by_call)(Dtype, const Call&) = nullptr;
  /// Internal: all that `adjust_by_call` may give.
  DtypeSet range = dtypes::all;
  /// Internal: a dtype argument that, unless `None`, overrides all of the above.
  const char* chosen_by = nullptr;

  constexpr ResultDtype() = default;
  constexpr ResultDtype(Dtype dtype) : names(""), fixed(dtype) {}

  /// The function is applied to the promoted dtype.
  constexpr ResultDtype then(Dtype (*function)(Dtype)) const {
    ResultDtype rule = *this;
    rule.adjust = function;
    return rule;
  }
  /// The checks on a rule cannot run a function of the call, and know only that its result is `within` a set.
  constexpr ResultDtype then(Dtype (*function)(Dtype, const Call&), DtypeSet within = dtypes::all) const {
    ResultDtype rule = *this;
    rule.adjust_by_call = function;
    rule.range = within;
    return rule;
  }
  /// Bool and integers give float32.
  constexpr ResultDtype to_float() const {
    return then([](Dtype dtype) { return category(dtype) < Category::floating ? Dtype::f32 : dtype; });
  }
  /// Bool and integers give int64.
  constexpr ResultDtype to_long() const {
    return then([](Dtype dtype) { return category(dtype) < Category::floating ? Dtype::i64 : dtype; });
  }
  /// Complex types give the type of their parts.
  constexpr ResultDtype to_real() const { return then(real_part); }
  /// That argument, if it is given, is the dtype instead.
  constexpr ResultDtype unless(const char* dtype_argument) const {
    ResultDtype rule = *this;
    rule.chosen_by = dtype_argument;
    return rule;
  }
};

/// `torch.result_type` of the arguments: zero-dim tensors and numbers count only if they are of a higher kind.
constexpr ResultDtype promote(const char* names) {
  ResultDtype rule;
  rule.names = names;
  return rule;
}
/// The dtype of that argument.
constexpr ResultDtype same_as(const char* name) { return promote(name); }

namespace detail {

/// Calls `visit(arg, position, item)` for each named argument or item of one that is not `None` or undefined.
constexpr void for_each_given(const Call& call, std::string_view names, auto&& visit) {
  const auto is_given = [](const Arg& arg) {
    return !arg.is_none() && (arg.type() == nullptr || arg.type()->kind != TypeKind::undefined);
  };
  call.for_each_named(names, [&](std::size_t position) {
    const Arg& arg = call[position];
    if (!arg.is_list() && is_given(arg)) visit(arg, position, std::optional<std::size_t>());
    for (std::size_t i = 0; i < arg.items().size(); ++i) {
      if (is_given(arg.items()[i])) visit(arg.items()[i], position, std::optional(i));
    }
  });
}

/// Whether it is a tensor or a dtype, and no plain number.
constexpr bool has_own_dtype(const Arg& arg) { return arg.is_tensor() || arg.tag() == ArgTag::dtype; }

/// The dtype of a stronger operand after meeting a weaker one.
constexpr std::optional<Dtype> promote_with_weaker(Dtype strong, Dtype weak) {
  if (category(weak) <= category(strong)) return strong;
  if (dtypes::float8.contains(strong)) return std::nullopt;
  if (category(weak) == Category::complex) return category(strong) == Category::floating ? complex_of(strong) : weak;
  return promote_types(strong, weak);
}

} // namespace detail

/// The dtype that the rule gives; nothing if the arguments cannot be promoted.
constexpr std::optional<Dtype> result_dtype(const ResultDtype& rule, const Call& call) {
  if (!detail::is_null(rule.chosen_by) && !call[rule.chosen_by].is_none()) return call[rule.chosen_by].dtype();
  // Of the numbers, the zero-dim tensors and the others; each has at most one member.
  DtypeSet by_strength[3]{};
  bool promotes = true;
  detail::for_each_given(call, rule.names, [&](const Arg& arg, auto...) {
    const bool number = !detail::has_own_dtype(arg);
    const Dtype dtype = number && arg.dtype() == Dtype::f64 ? Dtype::f32 : arg.dtype();
    DtypeSet& group = by_strength[number ? 0 : (arg.rank() == 0 ? 1 : 2)];
    const std::optional<Dtype> joined = promote_types(group.empty() ? dtype : *group, dtype);
    promotes = promotes && joined.has_value();
    group = joined.value_or(dtype);
  });
  std::optional<Dtype> dtype;
  for (const DtypeSet stronger : by_strength) {
    if (stronger.empty()) continue;
    dtype = detail::promote_with_weaker(*stronger, dtype.value_or(*stronger));
    promotes = promotes && dtype.has_value();
  }
  if (!promotes) return std::nullopt;
  if (!detail::is_null(rule.adjust_by_call)) return rule.adjust_by_call(dtype.value_or(rule.fixed), call);
  return detail::is_null(rule.adjust) ? dtype.value_or(rule.fixed) : rule.adjust(dtype.value_or(rule.fixed));
}

namespace detail {

/// The argument, and the item of a list, that breaks a condition.
struct Blame {
  std::size_t argument = 0;
  std::optional<std::size_t> item{};
  Dtype found = Dtype::f32;

  constexpr bool is_at(const Blame& other) const { return argument == other.argument && item == other.item; }
};

/// For arguments that do not promote to a dtype in the set: blames the tensors outside it, or else the odd one.
[[gnu::cold]] constexpr void blame_promotion(const Call& call, std::string_view names, DtypeSet allowed,
                                             auto&& report) {
  Blame odd;
  bool has_odd = false;
  bool reported = false;
  for_each_given(call, names, [&](const Arg& arg, std::size_t position, auto item) {
    const Blame blame{position, item, arg.dtype()};
    constexpr DtypeSet aloof = dtypes::wide_unsigned | dtypes::float8;
    if (!std::exchange(has_odd, true) || (has_own_dtype(arg) && !aloof.contains(odd.found))) odd = blame;
    if (!has_own_dtype(arg) || allowed.contains(arg.dtype())) return;
    report(blame);
    reported = true;
  });
  if (!reported && has_odd) report(odd);
}

/// Calls `report` with each `Blame` under the condition, given the dtype of the first result. Of arguments that should
/// be alike, those that agree with the result are right, or else the first that is allowed.
constexpr void check_dtypes(const DtypeCondition& condition, const Call& call, Dtype result, auto&& report) {
  using enum DtypeCondition::Test;
  DtypeSet allowed = condition.test == computed ? condition.compute(call) : condition.allowed;
  if (condition.test == promotable) {
    const std::optional<Dtype> common = result_dtype(promote(condition.names), call);
    if (!common || !allowed.contains(*common)) blame_promotion(call, condition.names, allowed, report);
    return;
  }
  if (condition.test == castable) allowed = dtypes_up_to(category(result));
  if (condition.test == alike && allowed.contains(result)) {
    for_each_given(call, condition.names, [&](const Arg& arg, std::size_t position, auto) {
      if (has_own_dtype(arg) && arg.dtype() == result && !call.parameters[position].is_result) allowed = result;
    });
  }
  for_each_given(call, condition.names, [&](const Arg& arg, std::size_t position, auto item) {
    const bool exempt = condition.test == castable
                            ? !arg.is_tensor() && arg.dtype() == Dtype::i64
                            : (condition.test == any_of || condition.test == alike) && !has_own_dtype(arg);
    if (exempt) return;
    if (!allowed.contains(condition.test == result_in ? result : arg.dtype()))
      report(Blame{position, item, arg.dtype()});
    else if (condition.test == alike) allowed = arg.dtype();
  });
}

} // namespace detail
} // namespace graft
