// What stands on either side of a rule: calls, captures, literals and functions. words.hpp has the rest of the
// language.
#pragma once

#include <array>
#include <boost/hana/unpack.hpp>
#include <graft/pattern/table/heads.hpp>

namespace graft {
namespace detail {

template <std::size_t N>
struct Literals;

/// Each overload copies the literals of an argument to `out`, and moves that on.
struct LiteralCollector {
  Arg* out;

  constexpr void add(const Arg& literal) { *out++ = literal; }
  constexpr void add(Rest) {}
  template <std::size_t N>
  constexpr void add(const Literals<N>& part) {
    for (const Arg& literal : part.literals) *out++ = literal;
  }
  template <Name Text, class T>
  constexpr void add(const Named<Text, T>& named) {
    add(named.value);
  }
  template <class... Items>
  constexpr void add(const List<Items...>& list) {
    boost::hana::unpack(list.items, [this](const Items&... items) { (this->add(items), ...); });
  }
};

/// All that is a value in a pattern, a rule or a set, in preorder.
template <std::size_t N>
struct Literals {
  static constexpr std::size_t literal_count = N;
  std::array<Arg, N> literals;

  static constexpr Literals gathered(const auto&... parts) {
    Literals all{};
    LiteralCollector collector{all.literals.data()};
    (collector.add(parts), ...);
    return all;
  }
};

} // namespace detail

/// An expression over ops and captures. Its structure is its type; only its literals are values.
template <std::size_t LiteralCount, class... Heads>
struct Pattern : detail::Literals<LiteralCount> {};

namespace detail {

/// The pattern that an argument stands for.
template <class T>
struct Operand {
  using AsPattern = Pattern<1, heads::Literal<sort_of<T>().kind, std::is_same_v<T, None>>>;
};
template <>
struct Operand<Rest> {
  using AsPattern = Pattern<0>;
};
template <Name Text, class T>
struct Operand<Named<Text, T>> : Operand<T> {};
template <std::size_t N, class... Heads>
struct Operand<Pattern<N, Heads...>> {
  using AsPattern = Pattern<N, Heads...>;
};

template <class T>
using PatternOf = typename Operand<T>::AsPattern;

/// `Head`, and after it the heads of each argument.
template <class Head, class... Args>
struct Joined : Joined<Head, PatternOf<Args>...> {};
template <class Head>
struct Joined<Head> {
  using Made = Pattern<0, Head>;
};
template <class Head, std::size_t A, class... As>
struct Joined<Head, Pattern<A, As...>> {
  using Made = Pattern<A, Head, As...>;
};
template <class Head, std::size_t A, class... As, std::size_t B, class... Bs>
struct Joined<Head, Pattern<A, As...>, Pattern<B, Bs...>> {
  using Made = Pattern<A + B, Head, As..., Bs...>;
};
template <class Head, std::size_t A, class... As, std::size_t B, class... Bs, class Third, class... Others>
struct Joined<Head, Pattern<A, As...>, Pattern<B, Bs...>, Third, Others...>
    : Joined<Head, Pattern<A + B, As..., Bs...>, Third, Others...> {};

template <class... Items>
struct Operand<List<Items...>> {
  using AsPattern = typename Joined<heads::Plain<Action::list, sizeof...(Items)>, Items...>::Made;
};

template <class O, class... Args>
struct CallOnPatterns {
  using Made = typename Joined<heads::Call<OpList<O>, typename Argument<Args>::Key...>, Args...>::Made;
};

/// The pattern of that head over the arguments.
template <class Head, class... Args>
constexpr auto compose([[maybe_unused]] const Args&... args) {
  using Made = typename Joined<Head, Args...>::Made;
  if constexpr (Made::literal_count == 0) return Made{};
  else return Made{Made::gathered(args...)};
}

template <Action What, class... Parts>
constexpr auto plain(const Parts&... parts) {
  return compose<heads::Plain<What, sizeof...(Parts)>>(parts...);
}

template <Builtin Which, Dtype... Members, class... Args>
constexpr auto builtin(const Args&... args) {
  return compose<heads::BuiltinCall<Which, sizeof...(Args), Members...>>(args...);
}

template <Name Text>
using CaptureNamed = Pattern<0, heads::Capture<Key<Text>>>;

template <class T>
inline constexpr bool is_pattern = false;
template <std::size_t N, class... Heads>
inline constexpr bool is_pattern<Pattern<N, Heads...>> = true;

template <class T>
inline constexpr bool is_list = false;
template <class... Items>
inline constexpr bool is_list<List<Items...>> = true;

template <class T>
inline constexpr bool is_capture = false;
template <class Text, class Scope>
inline constexpr bool is_capture<Pattern<0, heads::Capture<Text, Scope>>> = true;

constexpr bool starts_with_call(std::initializer_list<const Head*> heads) {
  const Head* first =
      *lean::find_if(heads, [](const Head* head) { return head->mark == Mark::none && head->action != Action::named; });
  return first->action == Action::call || first->action == Action::family;
}

template <class T>
inline constexpr bool is_call = false;
template <std::size_t N, class... Heads>
inline constexpr bool is_call<Pattern<N, Heads...>> = starts_with_call({&Heads::head...});

} // namespace detail

/// A capture, a call on patterns, or what a word makes of them.
template <class T>
concept AnyPattern = detail::is_pattern<T>;

/// A pattern, a list of such things, or a literal.
template <class T>
concept PatternArgument = AnyPattern<T> || detail::is_list<T> || std::is_convertible_v<const T&, Arg>;

/// A call of an op.
template <class T>
concept CallPattern = detail::is_call<T>;

/// A capture alone.
template <class T>
concept CapturePattern = detail::is_capture<T>;

/// Matches any argument and names it. Used twice on the left, it matches only the same argument twice.
/// A captured dim counts from the front, however the graph spells it.
template <Name Text>
inline constexpr detail::CaptureNamed<Text> capture{};

/// Matches any argument.
inline constexpr Pattern<0, detail::heads::Plain<detail::Action::wildcard, 0>> _{};

/// A C++ function that patterns can call, see `fn`.
template <class Lambda, Name Text, bool ForAnySizes = false>
struct Function {
  template <PatternArgument... Args>
  constexpr auto operator()(const Args&... args) const {
    return detail::compose<detail::heads::FunctionCall<Lambda, Key<Text>, sizeof...(Args), ForAnySizes>>(args...);
  }

  /// Says that it may pass sizes and numbers on, but never branches on them. A proof may then call it on symbols.
  static constexpr Function<Lambda, Text, true> for_any_sizes() { return {}; }
};

/// Makes a lambda without captures callable in a guard or on the right side: a condition, a computed attribute, or a
/// callback that builds the replacement by calling ops on its `Value`s.
///
/// It takes `Value`, `Arg`, `Type` (a tensor's), `Constant`, `Size`, `Shape`, `Ints`, numbers, `Dtype`, `MemoryFormat`
/// or `string_view`, and returns such a thing (but no `Type`), a `Truth`, a range of them, or an optional one. The rule
/// does not fire if an argument is not of the type taken or the result is `std::nullopt`. It can tell whether two
/// captures are one tensor, but not which, since its result is remembered for the same types. Explanations call it by
/// the name.
template <Name Text = "fn", std::copy_constructible Lambda>
constexpr Function<Lambda, Text> fn(Lambda) {
  return {};
}

} // namespace graft
