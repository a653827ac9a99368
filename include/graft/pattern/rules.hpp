// Sets of rules.
#pragma once

// First, so that the compiler's notes show a short chain of includes.

#include <array>
#include <graft/pattern/check/set_check.hpp>
#include <graft/pattern/rule.hpp>
#include <initializer_list>

namespace graft {
namespace detail {

template <class T>
concept TypedRules = requires { std::integral_constant<std::size_t, T::tables.size() + T::literal_count>(); };

/// What a set is at run time. g++ takes quadratic time to name anything after the type of a large set, so the code
/// that gets a set sees only this.
template <std::size_t TableCount, std::size_t LiteralCount>
struct RuleArray : Literals<LiteralCount> {
  std::array<RuleTable, TableCount> rows;
};

/// `literals` are those of all the tables, in turn.
struct RuleSpan {
  Span<const RuleTable> tables;
  Span<const Arg> literals;

  /// Calls `visit` with each rule alone.
  void for_each(auto&& visit) const {
    std::size_t first = 0;
    for (const RuleTable& table : tables) {
      visit(RuleSpan{{&table, 1}, literals.subspan(first, table.literal_count)});
      first += table.literal_count;
    }
  }
};

template <std::size_t TableCount, std::size_t LiteralCount>
constexpr RuleSpan span_of(const RuleArray<TableCount, LiteralCount>& set) {
  return {set.rows, set.literals};
}
template <Name Text, class Left, class Right, class Guard, int Priority, unsigned Caveats>
constexpr RuleSpan span_of(const Rule<Text, Left, Right, Guard, Priority, Caveats>& one) {
  return {one.tables, one.literals};
}

} // namespace detail

/// A set without its type, such as a function of another source file returns. It is checked as a whole when a
/// `Rewriter` is made of it.
class RuleList {
public:
  RuleList() = default;
  template <std::size_t TableCount, std::size_t LiteralCount>
  RuleList(const detail::RuleArray<TableCount, LiteralCount>& set) : RuleList(span_of(set)) {}
  template <Name Text, class Left, class Right, class Guard, int Priority, unsigned Caveats>
  RuleList(const Rule<Text, Left, Right, Guard, Priority, Caveats>& one) : RuleList(detail::span_of(one)) {}
  /// Internal.
  explicit RuleList(detail::RuleSpan set) { append(set); }

  /// Adds rules at the end.
  RuleList& operator+=(const RuleList& more) {
    append(span_of(RuleList(more)));
    return *this;
  }

  friend detail::RuleSpan span_of(const RuleList& list) { return {list.tables_, list.literals_}; }

private:
  void append(detail::RuleSpan more) {
    tables_.append(more.tables);
    literals_.append(more.literals);
  }

  detail::Vector<detail::RuleTable> tables_;
  detail::Vector<Arg> literals_;
};

/// A rule, a set made by `rules`, or a `RuleList`.
template <class T>
concept RuleSet = detail::TypedRules<T> || std::same_as<T, RuleList>;

namespace detail {

// Lists rather than folds, which clang stops at 256 elements.
constexpr std::size_t total(std::initializer_list<std::size_t> counts) {
  std::size_t sum = 0;
  for (const std::size_t count : counts) sum += count;
  return sum;
}

template <class T, std::size_t N>
constexpr std::array<T, N> joined(std::initializer_list<Span<const T>> parts) {
  std::array<T, N> all{};
  [[maybe_unused]] T* out = all.data();
  for (const Span<const T>& part : parts) {
    for (const T& item : part) *out++ = item;
  }
  return all;
}

template <class... Parts>
inline constexpr std::size_t list_count = total({__is_same(Parts, RuleList)...});

template <class Set>
concept SettledSet = TypedRules<Set> && findings_of<Set>.is_final;

template <class Set>
concept MistakenSet = TypedRules<Set> && findings_of<Set>.conflict.slip != Slip::none;

} // namespace detail

/// Made by `rules`.
template <class... Parts>
struct Rules : detail::RuleArray<detail::total({Parts::tables.size()...}), detail::total({Parts::literal_count...})> {
  /// Internal.
  static constexpr auto tables =
      detail::joined<detail::RuleTable, detail::total({Parts::tables.size()...})>({Parts::tables...});
};

/// Joins rules and sets. Where several match one node, the one of the highest priority that the engine allows is
/// applied, and of equals the earliest. A set in which rules conflict does not compile; see mistake.hpp.
template <class... Parts>
  requires(detail::list_count<Parts...> == 0 && !detail::MistakenSet<Rules<Parts...>>)
constexpr Rules<Parts...> rules(const Parts&... parts) {
  using Set = Rules<Parts...>;
  const Set set{{{detail::joined<Arg, Set::literal_count>({parts.literals...})}, Set::tables}};
  if constexpr (detail::findings_of<Set>.suspect_count > 0) {
    if (!__builtin_is_constant_evaluated()) return set;
    const mistake::Finding& found = detail::SetCheck<Set>::given(set.literals);
    if (!static_cast<const mistake::no_mistake&>(found).confirmed) return {};
  }
  return set;
}

template <class... Parts>
  requires(detail::list_count<Parts...> == 0 && detail::MistakenSet<Rules<Parts...>>)
auto rules(const Parts&...) -> decltype(detail::undefined(
    detail::verdict<"", std::enable_if_t<detail::list_count<Parts...> == 0, detail::SetCheck<Rules<Parts...>>>>()));

/// With a `RuleList` among the parts it joins them at run time.
template <class... Parts>
  requires(detail::list_count<Parts...> > 0)
RuleList rules(const Parts&... parts) {
  RuleList all;
  for (const RuleList& part : {RuleList(parts)...}) all += part;
  return all;
}

} // namespace graft
