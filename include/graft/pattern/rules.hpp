// Sets of rules.
#pragma once

// First, so that the compiler's notes show a short chain of includes.
#include <graft/op/mistake.hpp>

#include <array>
#include <cstddef>
#include <graft/pattern/rule.hpp>
#include <initializer_list>
#include <span>
#include <string_view>

namespace graft {

/// A rule, or a set made by `rules`.
template <class T>
concept RuleSet = requires(const T& set) {
  std::span<const detail::RuleTable>(T::tables);
  std::span<const Arg>(set.literals);
};

namespace detail {

// Lists rather than folds, which clang stops at 256 elements.
constexpr std::size_t total(std::initializer_list<std::size_t> counts) {
  std::size_t sum = 0;
  for (const std::size_t count : counts) sum += count;
  return sum;
}

template <class T, std::size_t N>
constexpr std::array<T, N> joined(std::initializer_list<std::span<const T>> parts) {
  std::array<T, N> all{};
  [[maybe_unused]] T* out = all.data();
  for (const std::span<const T> part : parts) {
    for (const T& item : part) *out++ = item;
  }
  return all;
}

/// The first name that two rules have; empty if there is none. Linear, to stay within the compilers' limits.
constexpr std::string_view repeated_name(std::span<const RuleTable> tables) {
  const std::size_t slot_count = 2 * tables.size() + 1;
  SmallVector<const RuleTable*, 1> slots(slot_count, nullptr);
  for (const RuleTable& table : tables) {
    std::size_t slot = table.name_hash % slot_count;
    for (; slots[slot] != nullptr; slot = (slot + 1) % slot_count) {
      if (slots[slot]->name_hash == table.name_hash && slots[slot]->name == table.name) return table.name;
    }
    slots[slot] = &table;
  }
  return {};
}

} // namespace detail

/// Made by `rules`.
template <RuleSet... Parts>
struct Rules {
  static constexpr auto tables =
      detail::joined<detail::RuleTable, detail::total({Parts::tables.size()...})>({Parts::tables...});
  std::array<Arg, detail::total({std::tuple_size_v<decltype(Parts::literals)>...})> literals;
};

namespace detail {
template <class Set>
inline constexpr std::string_view name_clash = repeated_name(Set::tables);
} // namespace detail

/// Joins rules and sets. Where several match one node, the earliest that the engine allows is applied.
template <RuleSet... Parts>
  requires(detail::name_clash<Rules<Parts...>>.empty())
constexpr Rules<Parts...> rules(const Parts&... parts) {
  return {detail::joined<Arg, std::tuple_size_v<decltype(Rules<Parts...>::literals)>>({parts.literals...})};
}

template <RuleSet... Parts>
  requires(!detail::name_clash<Rules<Parts...>>.empty())
mistake::two_rules_of_one_name<
    Name<detail::name_clash<Rules<Parts...>>.size() + 1>(detail::name_clash<Rules<Parts...>>)>
rules(const Parts&...);

} // namespace graft
