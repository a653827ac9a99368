// What stands on either side of a rule: calls, captures, literals and functions. words.hpp has the rest of the
// language.
#pragma once

#include <array>
#include <boost/hana/unpack.hpp>
#include <concepts>
#include <cstddef>
#include <graft/op/op.hpp>
#include <graft/pattern/table/tree.hpp>
#include <type_traits>

namespace graft {

/// An expression over ops and captures. Its structure is its type; only its literals are values.
template <class Tree>
struct Pattern {
  /// Internal.
  std::array<Arg, Tree::literal_count> literals;
};

namespace detail {

/// The tree of whatever may be an argument in a pattern, and how to get at its literals.
template <class T>
struct Operand {
  using Tree = LiteralTree<sort_of<T>(), std::same_as<T, None>>;
  static constexpr void collect(const T& literal, Arg*& out) { *out++ = Arg(literal); }
};

template <class Inner>
struct Operand<Pattern<Inner>> {
  using Tree = Inner;
  static constexpr void collect(const Pattern<Inner>& pattern, Arg*& out) {
    for (const Arg& literal : pattern.literals) *out++ = literal;
  }
};

template <Name Text, class T>
struct Operand<Named<Text, T>> {
  using Tree = typename Operand<T>::Tree;
  static constexpr void collect(const Named<Text, T>& named, Arg*& out) { Operand<T>::collect(named.value, out); }
};

template <class... Items>
struct Operand<List<Items...>> {
  using Tree = Plain<Action::list, typename Operand<Items>::Tree...>;
  static constexpr void collect(const List<Items...>& list, Arg*& out) {
    boost::hana::unpack(list.items, [&](const Items&... items) { (Operand<Items>::collect(items, out), ...); });
  }
};

struct Rest {};

template <>
struct Operand<Rest> {
  using Tree = RestTree;
  static constexpr void collect(Rest, Arg*&) {}
};

template <>
struct Unnamed<Rest> {
  static constexpr std::string_view name = the_rest;
  template <class O>
  static constexpr std::size_t position = no_position;
};

template <class T>
using TreeOf = typename Operand<std::decay_t<const T>>::Tree;

/// The pattern of type `Tree` with the literals of `parts`.
template <class Tree, class... Parts>
constexpr Pattern<Tree> compose([[maybe_unused]] const Parts&... parts) {
  Pattern<Tree> pattern{};
  if constexpr (Tree::literal_count > 0) {
    Arg* out = pattern.literals.data();
    (Operand<std::decay_t<const Parts>>::collect(parts, out), ...);
  }
  return pattern;
}

template <Action What, class... Parts>
constexpr auto plain(const Parts&... parts) {
  return compose<Plain<What, TreeOf<Parts>...>>(parts...);
}

/// Only the names matter to the positions, so calls of one op that name the same arguments share them.
template <class T>
struct NameOnly {
  using type = int;
};
template <Name Text, class T>
struct NameOnly<Named<Text, T>> {
  using type = Named<Text, int>;
};
template <>
struct NameOnly<Rest> {
  using type = Rest;
};

template <class O, class... Args>
using CalleeOf = std::pair<O, ArgumentPositions<O, typename NameOnly<Args>::type...>>;

template <>
struct Apply<false> {
  template <class O, class... Args>
  static constexpr auto call(const Args&... args) {
    return compose<CallTree<Callees<CalleeOf<O, Args...>>, TreeOf<Args>...>>(args...);
  }
};

template <class T>
inline constexpr bool is_pattern = false;
template <class Tree>
inline constexpr bool is_pattern<Pattern<Tree>> = true;

template <class T>
inline constexpr bool is_list = false;
template <class... Items>
inline constexpr bool is_list<List<Items...>> = true;

} // namespace detail

/// A capture, a call on patterns, or what a word makes of them.
template <class T>
concept AnyPattern = detail::is_pattern<T>;

/// A pattern, a list of such things, or a literal.
template <class T>
concept PatternArgument = AnyPattern<T> || detail::is_list<T> || std::convertible_to<const T&, Arg>;

/// The tree of a call of an op.
template <class Tree>
concept CallPattern = detail::is_call_tree<Tree>;

/// The tree of a capture alone.
template <class Tree>
concept CapturePattern = Tree::is_bare_capture;

/// Matches any argument and names it. Used twice on the left, it matches only the same argument twice.
/// A captured dim counts from the front, however the graph spells it.
template <Name Text>
inline constexpr Pattern<detail::CaptureTree<Text>> capture{};

/// Matches any argument.
inline constexpr Pattern<detail::Plain<detail::Action::wildcard>> _{};

/// A C++ function that patterns can call, see `fn`.
template <class Lambda, Name Text>
struct Function {
  template <PatternArgument... Args>
  constexpr auto operator()(const Args&... args) const {
    return detail::compose<detail::FunctionTree<Lambda, Text, detail::TreeOf<Args>...>>(args...);
  }
};

/// Makes a lambda without captures callable in a guard or on the right side: a condition, a computed attribute, or a
/// callback that builds the replacement by calling ops on its `Value`s.
///
/// It takes `Value`, `Arg`, `Type` (a tensor's), `Size`, `Shape`, `Ints`, numbers, `Dtype`, `MemoryFormat` or
/// `string_view`, and returns such a thing (but no `Type`), a `Truth`, a range of them, or an optional one. The rule
/// does not fire if an argument is not of the type taken or the result is `std::nullopt`. It can tell whether two
/// captures are one tensor, but not which, since its result is remembered for the same types. Explanations call it by
/// the name.
template <Name Text = "fn", std::default_initializable Lambda>
constexpr Function<Lambda, Text> fn(Lambda) {
  return {};
}

} // namespace graft
