// Sets of rules.
#pragma once

// First, so that the compiler's notes show a short chain of includes.
#include <graft/op/mistake.hpp>

#include <array>
#include <concepts>
#include <cstddef>
#include <graft/pattern/check/set_check.hpp>
#include <graft/pattern/rule.hpp>
#include <initializer_list>
#include <type_traits>

namespace graft {
namespace detail {

template <class T>
concept TypedRules = requires(const T& set) {
  std::integral_constant<std::size_t, T::tables.size()>();
  Span<const Arg>(set.literals);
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

constexpr RuleSpan span_of(const TypedRules auto& set) { return {set.tables, set.literals}; }

} // namespace detail

/// A set without its type, such as a function of another source file returns. It is checked as a whole when a
/// `Rewriter` is made of it.
class RuleList {
public:
  RuleList() = default;
  template <detail::TypedRules Set>
  RuleList(const Set& set) : RuleList(detail::RuleSpan{Set::tables, set.literals}) {}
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
  for (const Span<const T> part : parts) {
    for (const T& item : part) *out++ = item;
  }
  return all;
}

template <class... Parts>
inline constexpr std::size_t list_count = total({std::same_as<Parts, RuleList>...});

template <class Check>
concept Mistaken = Check::mistake.slip != Slip::none;

template <class Set>
concept MistakenSet = TypedRules<Set> && Mistaken<SetCheck<Set>>;

} // namespace detail

/// Made by `rules`.
template <class... Parts>
struct Rules : detail::Literals<detail::total({Parts::literal_count...})> {
  /// Internal.
  static constexpr auto tables =
      detail::joined<detail::RuleTable, detail::total({Parts::tables.size()...})>({Parts::tables...});
};

/// Joins rules and sets. Where several match one node, the one of the highest priority that the engine allows is
/// applied, and of equals the earliest. A set in which rules conflict does not compile; see mistake.hpp.
template <class... Parts>
  requires(detail::list_count<Parts...> == 0 && !detail::Mistaken<detail::SetCheck<Rules<Parts...>>>)
constexpr Rules<Parts...> rules(const Parts&... parts) {
  using Set = Rules<Parts...>;
  const Set set{{detail::joined<Arg, Set::literal_count>({parts.literals...})}};
  if (!__builtin_is_constant_evaluated()) return set;
  const mistake::Finding& found = detail::SetCheck<Set>::given(set.literals);
  return static_cast<const mistake::no_mistake&>(found).confirmed ? set : Set{};
}

template <class... Parts>
  requires(detail::list_count<Parts...> == 0 && detail::Mistaken<detail::SetCheck<Rules<Parts...>>>)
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
