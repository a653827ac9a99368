// The dtypes that an op takes and gives. Arguments are listed by name, separated by spaces; a name that some
// overloads lack ends in `?`, as in `"self other?"`.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <graft/op/call.hpp>
#include <graft/types/dtype.hpp>
#include <optional>
#include <span>
#include <string_view>

namespace graft {

/// A condition on the dtypes of some arguments. `None` and empty lists meet every condition.
struct DtypeCondition {
  enum class Test : std::uint8_t { always, any_of, alike, castable, result_in };
  Test test = Test::always;
  DtypeSet allowed{};
  const char* names = "";
};

/// Each tensor or dtype among the arguments is in the set. Plain numbers are exempt.
constexpr DtypeCondition any_of(const char* names, DtypeSet allowed) {
  return {DtypeCondition::Test::any_of, allowed, names};
}
/// The tensors among the arguments have one dtype, which is in the set.
constexpr DtypeCondition alike(const char* names, DtypeSet allowed = dtypes::all) {
  return {DtypeCondition::Test::alike, allowed, names};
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
  /// The arguments whose dtypes are promoted; `fixed` counts if none of them is given.
  const char* names = nullptr;
  Dtype fixed = Dtype::f32;
  /// Applied to the promoted dtype.
  Dtype (*adjust)(Dtype, const Call&) = nullptr;
  /// A dtype argument that, unless `None`, overrides all of the above.
  const char* chosen_by = nullptr;

  constexpr ResultDtype() = default;
  constexpr ResultDtype(Dtype dtype) : names(""), fixed(dtype) {}

  constexpr ResultDtype then(Dtype (*function)(Dtype, const Call&)) const {
    ResultDtype rule = *this;
    rule.adjust = function;
    return rule;
  }
  /// Bool and integers give float32.
  constexpr ResultDtype to_float() const {
    return then([](Dtype dtype, const Call&) { return category(dtype) < Category::floating ? Dtype::f32 : dtype; });
  }
  /// Bool and integers give int64.
  constexpr ResultDtype to_long() const {
    return then([](Dtype dtype, const Call&) { return category(dtype) < Category::floating ? Dtype::i64 : dtype; });
  }
  /// Complex types give the type of their parts.
  constexpr ResultDtype to_real() const {
    return then([](Dtype dtype, const Call&) { return real_part(dtype); });
  }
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

/// The argument, and the item of a list, that breaks a condition.
struct DtypeViolation {
  std::size_t argument = 0;
  std::optional<std::size_t> item{};
  Dtype found = Dtype::f32;
  DtypeSet allowed{};
};

namespace detail {

/// Calls `visit(arg, position, item)` for each named argument or item of one that is not `None`.
constexpr void for_each_given(const Call& call, std::string_view names, auto&& visit) {
  call.for_each_named(names, [&](std::size_t position) {
    const Arg& arg = call[position];
    if (!arg.is_list() && !arg.is_none()) visit(arg, position, std::optional<std::size_t>());
    for (std::size_t i = 0; i < arg.items().size(); ++i) {
      if (!arg.items()[i].is_none()) visit(arg.items()[i], position, std::optional(i));
    }
  });
}

/// The dtype of a stronger operand after meeting a weaker one.
constexpr std::optional<Dtype> promote_with_weaker(Dtype strong, Dtype weak) {
  if (category(weak) <= category(strong)) return strong;
  if (category(weak) == Category::complex) return category(strong) == Category::floating ? complex_of(strong) : weak;
  return promote_types(strong, weak);
}

} // namespace detail

/// The dtype that the rule gives; nothing if the arguments cannot be promoted.
constexpr std::optional<Dtype> result_dtype(const ResultDtype& rule, const Call& call) {
  if (rule.chosen_by != nullptr && !call[rule.chosen_by].is_none()) return call[rule.chosen_by].dtype();
  std::array<std::optional<Dtype>, 3> by_strength{}; // numbers, zero-dim tensors, the others
  bool promotable = true;
  detail::for_each_given(call, rule.names, [&](const Arg& arg, auto...) {
    const bool number = !arg.is_tensor() && arg.tag() != ArgTag::dtype;
    const Dtype dtype = number && arg.dtype() == Dtype::f64 ? Dtype::f32 : arg.dtype();
    std::optional<Dtype>& group = by_strength[number ? 0 : (arg.rank() == 0 ? 1 : 2)];
    group = promote_types(group.value_or(dtype), dtype);
    promotable = promotable && group.has_value();
  });
  std::optional<Dtype> dtype;
  for (const std::optional<Dtype> stronger : by_strength) {
    if (!stronger) continue;
    dtype = detail::promote_with_weaker(*stronger, dtype.value_or(*stronger));
    promotable = promotable && dtype.has_value();
  }
  if (!promotable) return std::nullopt;
  return rule.adjust != nullptr ? rule.adjust(dtype.value_or(rule.fixed), call) : dtype.value_or(rule.fixed);
}

/// Calls `report` with each violation of the condition, given the dtype of the first result.
constexpr void check_dtypes(const DtypeCondition& condition, const Call& call, Dtype result, auto&& report) {
  using enum DtypeCondition::Test;
  DtypeSet allowed = condition.allowed;
  if (condition.test == castable) {
    for (std::size_t i = 0; i < detail::dtype_facts.size(); ++i) {
      if (can_cast(static_cast<Dtype>(i), result)) allowed = allowed | static_cast<Dtype>(i);
    }
  }
  detail::for_each_given(call, condition.names, [&](const Arg& arg, std::size_t position, auto item) {
    if (condition.test == result_in) {
      if (!allowed.contains(result)) report(DtypeViolation{position, item, arg.dtype(), allowed});
      return;
    }
    if (condition.test == castable && !arg.is_tensor() && arg.dtype() == Dtype::i64) return;
    if (condition.test != castable && !arg.is_tensor() && arg.tag() != ArgTag::dtype) return;
    if (!allowed.contains(arg.dtype())) report(DtypeViolation{position, item, arg.dtype(), allowed});
    else if (condition.test == alike) allowed = arg.dtype();
  });
}

} // namespace graft
