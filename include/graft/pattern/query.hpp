// The words of guards and computed attributes. What cannot be decided, such as `s0 == s1`, satisfies no guard, and
// neither does its negation.
#pragma once

#include <cstddef>
#include <cstdint>
#include <graft/op/default_value.hpp>
#include <graft/pattern/pattern.hpp>
#include <graft/types/strides.hpp>

namespace graft {
namespace detail {

constexpr Truth truth(bool known) { return known ? Truth::yes : Truth::no; }
constexpr Truth negation(Truth a) { return a == Truth::unknown ? a : truth(a == Truth::no); }

/// A condition's value: a bool, or `None` for unknown.
constexpr Truth truth_of(const Arg& arg) { return arg.is_number() ? truth(arg.as_bool()) : Truth::unknown; }

inline bool is_integer(const Arg& arg) { return item_fits(arg, {.kind = Kind::integer, .symbolic = true}, false); }

inline Truth are_equal(const Arg& a, const Arg& b) {
  if (is_integer(a) && is_integer(b)) return equal(a.as_size(), b.as_size());
  if (a.is_number() && b.is_number()) return truth(a.as_double() == b.as_double());
  if (a.is_none() || b.is_none()) return truth(a.is_none() && b.is_none());
  if (a.is_operand() || b.is_operand()) return Truth::unknown;
  if (!a.is_list() || !b.is_list()) return truth(a == b);
  Truth all = truth(a.items().size() == b.items().size());
  for (std::size_t i = 0; all != Truth::no && i < a.items().size(); ++i) {
    if (const Truth item = are_equal(a.items()[i], b.items()[i]); item != Truth::yes) all = item;
  }
  return all;
}

inline Truth is_less(const Arg& a, const Arg& b, bool or_equal) {
  if (is_integer(a) && is_integer(b)) {
    return or_equal ? at_most(a.as_size(), b.as_size()) : negation(at_most(b.as_size(), a.as_size()));
  }
  if (!a.is_number() || !b.is_number()) return Truth::unknown;
  return truth(or_equal ? a.as_double() <= b.as_double() : a.as_double() < b.as_double());
}

// Named function objects, since the type of a lambda would differ from one source file to the next.
template <bool Wanted>
struct Equality : OnLikeArguments {
  static constexpr DtypeWord dtype_word = Wanted ? DtypeWord::equals : DtypeWord::none;
  Truth operator()(const Arg& a, const Arg& b) const { return Wanted ? are_equal(a, b) : negation(are_equal(a, b)); }
};
template <bool OrEqual>
struct Less : OnLikeArguments {
  Truth operator()(const Arg& a, const Arg& b) const { return is_less(a, b, OrEqual); }
};
template <char Operator>
struct Arithmetic : OnLikeArguments {
  std::optional<Arg> operator()(const Arg& a, const Arg& b) const {
    if (is_integer(a) && is_integer(b)) {
      if constexpr (Operator != '%') return apply(a.as_size(), b.as_size());
      else if (equal(b.as_size(), 0) == Truth::no) return floor_mod(a.as_size(), b.as_size());
    }
    if (Operator == '%' || !a.is_number() || !b.is_number()) return std::nullopt;
    return apply(a.as_double(), b.as_double());
  }
  static auto apply(auto a, auto b) {
    if constexpr (Operator == '*') return a * b;
    else return Operator == '+' ? a + b : a - b;
  }
};
/// A float, as in Python.
struct Quotient {
  std::optional<double> operator()(double a, double b) const { return b != 0 ? std::optional(a / b) : std::nullopt; }
};
struct Not {
  Truth operator()(const Arg& a) const { return negation(truth_of(a)); }
};
struct DtypeOf {
  static constexpr DtypeWord dtype_word = DtypeWord::dtype_of;
  Dtype operator()(const Type& x) const { return x.dtype; }
};
struct RankOf {
  std::size_t operator()(const Type& x) const { return x.rank(); }
};
struct ShapeOf {
  Shape operator()(const Type& x) const { return x.shape; }
};
struct SizeOf {
  std::optional<Size> operator()(const Type& x, std::int64_t dim) const {
    const auto index = normalize_dim(dim, x.rank());
    return index && x.rank() > 0 ? std::optional(x.shape[*index]) : std::nullopt;
  }
};
struct Contiguous {
  Truth operator()(const Type& x) const { return x.has_strides ? truth(is_contiguous(x)) : Truth::unknown; }
};
template <Dtype... Members>
struct DtypeIn {
  static constexpr DtypeWord dtype_word = DtypeWord::is_in;
  static constexpr DtypeSet members = dtype_set<Members...>;
  bool operator()(const Type& x) const { return members.contains(x.dtype); }
};

/// The set is a literal, with a bit for each dtype.
struct DtypeInBits {
  static constexpr DtypeWord dtype_word = DtypeWord::is_in;
  bool operator()(const Type& x, std::int64_t bits) const { return dtypes_of_bits(bits).contains(x.dtype); }
};

template <class A, class B>
concept Comparable = PatternArgument<A> && PatternArgument<B> && (AnyPattern<A> || AnyPattern<B>);

} // namespace detail

/// The dtype of a tensor.
constexpr auto dtype(const AnyPattern auto& x) { return Function<detail::DtypeOf, "dtype">{}(x); }
/// The number of its dims.
constexpr auto rank(const AnyPattern auto& x) { return Function<detail::RankOf, "rank">{}(x); }
/// The list of its sizes.
constexpr auto shape(const AnyPattern auto& x) { return Function<detail::ShapeOf, "shape">{}(x); }
/// The size of one dim, which may be negative.
constexpr auto size(const AnyPattern auto& x, const PatternArgument auto& dim) {
  return Function<detail::SizeOf, "size">{}(x, dim);
}
/// Whether it is contiguous.
constexpr auto is_contiguous(const AnyPattern auto& x) { return Function<detail::Contiguous, "is_contiguous">{}(x); }
/// Whether its dtype is in a `dtype_set`.
template <Dtype... Members>
constexpr auto has_dtype(const AnyPattern auto& x,
                         boost::hana::tuple<boost::hana::integral_constant<Dtype, Members>...>) {
  return Function<detail::DtypeIn<Members...>, "has_dtype">{}(x);
}

/// The same for a set such as `dtypes::floats`.
constexpr auto has_dtype(const AnyPattern auto& x, DtypeSet set) {
  std::int64_t bits = 0;
  for (const Dtype member : set) bits |= std::int64_t{1} << static_cast<int>(member);
  return Function<detail::DtypeInBits, "has_dtype">{}(x, bits);
}

// clang-format off
/// Comparisons of attributes and sizes, and arithmetic on them. Tensors are compared by repeating a capture.
template <class A, class B> requires detail::Comparable<A, B>
constexpr auto operator==(const A& a, const B& b) { return Function<detail::Equality<true>, "==">{}(a, b); }
template <class A, class B> requires detail::Comparable<A, B>
constexpr auto operator!=(const A& a, const B& b) { return Function<detail::Equality<false>, "!=">{}(a, b); }
template <class A, class B> requires detail::Comparable<A, B>
constexpr auto operator<(const A& a, const B& b) { return Function<detail::Less<false>, "<">{}(a, b); }
template <class A, class B> requires detail::Comparable<A, B>
constexpr auto operator<=(const A& a, const B& b) { return Function<detail::Less<true>, "<=">{}(a, b); }
template <class A, class B> requires detail::Comparable<A, B>
constexpr auto operator>(const A& a, const B& b) { return b < a; }
template <class A, class B> requires detail::Comparable<A, B>
constexpr auto operator>=(const A& a, const B& b) { return b <= a; }
template <class A, class B> requires detail::Comparable<A, B>
constexpr auto operator+(const A& a, const B& b) { return Function<detail::Arithmetic<'+'>, "+">{}(a, b); }
template <class A, class B> requires detail::Comparable<A, B>
constexpr auto operator-(const A& a, const B& b) { return Function<detail::Arithmetic<'-'>, "-">{}(a, b); }
template <class A, class B> requires detail::Comparable<A, B>
constexpr auto operator*(const A& a, const B& b) { return Function<detail::Arithmetic<'*'>, "*">{}(a, b); }
template <class A, class B> requires detail::Comparable<A, B>
constexpr auto operator%(const A& a, const B& b) { return Function<detail::Arithmetic<'%'>, "%">{}(a, b); }
template <class A, class B> requires detail::Comparable<A, B>
constexpr auto operator/(const A& a, const B& b) { return Function<detail::Quotient, "/">{}(a, b); }
// clang-format on

/// Conditions in a guard. What cannot be decided satisfies neither a condition nor its negation.
constexpr auto operator!(const AnyPattern auto& a) { return Function<detail::Not, "!">{}(a); }
constexpr auto operator&&(const AnyPattern auto& a, const AnyPattern auto& b) {
  return detail::plain<detail::Action::both>(a, b);
}
constexpr auto operator||(const AnyPattern auto& a, const AnyPattern auto& b) {
  return detail::plain<detail::Action::either>(a, b);
}

} // namespace graft
