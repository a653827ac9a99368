// The checked steps of a rule's sides, as constants. Each costs the compiler one variable and one evaluation.
#pragma once

#include <graft/pattern/check/check.hpp>
#include <graft/pattern/check/dtype_check.hpp>
#include <graft/pattern/check/subsumption.hpp>
#include <graft/pattern/pattern.hpp>
#include <graft/pattern/table/flatten.hpp>
#include <initializer_list>

namespace graft::detail {

struct LoweredFacts {
  std::uint32_t left_size;
  /// Of the right side, or of the guard.
  std::uint32_t other_size;
  std::uint32_t binding_count;
  /// The `Feature`s of all the sides so far.
  unsigned features;
  Outline left_outline;
  Outline right_outline;
  Mistake mistake;
  bool is_sound;
};

/// The steps of a left side and then of a right side, if there is one; or those of a guard.
template <std::size_t HeadCount>
struct Lowered {
  Step steps[HeadCount];
  Binding bindings[HeadCount];
  LoweredFacts facts;
};

/// A `Lowered` of both sides, without its type.
struct Sides {
  const Step* steps;
  const Binding* bindings;
  const LoweredFacts& facts;

  template <std::size_t N>
  constexpr Sides(const Lowered<N>& lowered) : steps(lowered.steps), bindings(lowered.bindings), facts(lowered.facts) {}

  constexpr Span<const Step> left() const { return {steps, facts.left_size}; }
  constexpr Span<const Step> right() const { return {steps + facts.left_size, facts.other_size}; }
};

constexpr Mistake count_mistake(const Step& left, const Step& right) {
  const std::size_t wanted = value_count(left);
  const std::size_t given = value_count(right);
  if (wanted == given || wanted == any_count || given == any_count) return {};
  return {Slip::result_count, left.head->callees.empty() ? "the left side" : left.op().name};
}

constexpr Mistake dtype_mistake(Span<const Step> left, Span<const Step> right, Span<const Step> guard) {
  DtypeSearch search(left, right, guard);
  return search.mistake(search.run());
}

constexpr void lower_sides(std::initializer_list<const Head*> heads, Step* left, Binding* bindings,
                           LoweredFacts& facts) {
  Flattener flattener{heads.begin(), left};
  flattener.add();
  facts.left_size = left->size;
  SideCheck check;
  facts.binding_count = check.check_left(*left, bindings);
  if (flattener.next != heads.end()) {
    Step* const right = flattener.out;
    flattener.add();
    facts.other_size = right->size;
    const bool are_ordinary = left->head->is_ordinary && right->head->is_ordinary;
    check.check_right(*right, are_ordinary ? Kind::tensor : value_kind(*left));
    if (!are_ordinary && !check.mistake) check.mistake = count_mistake(*left, *right);
    if ((flattener.features & may_refuse_float) != 0 && !check.mistake)
      check.mistake = dtype_mistake({left, right}, {right, flattener.out}, {});
    if (check.mistake.slip == Slip::none)
      set_outline(*left, facts.left_outline), set_outline(*right, facts.right_outline);
  }
  facts.features = flattener.features;
  facts.is_sound = check.mistake.slip == Slip::none;
  if (!facts.is_sound) facts.mistake = check.mistake;
}

constexpr void lower_guard(Sides sides, std::initializer_list<const Head*> heads, Step* guard, LoweredFacts& facts) {
  Flattener flattener{heads.begin(), guard};
  flattener.add();
  SideCheck check;
  check.assume(sides.bindings, sides.facts.binding_count);
  check.check_guard(*guard);
  if ((flattener.features & names_dtypes) != 0 && !check.mistake)
    check.mistake = dtype_mistake(sides.left(), sides.right(), {guard, flattener.out});
  facts.other_size = guard->size;
  facts.features = flattener.features | sides.facts.features;
  facts.is_sound = check.mistake.slip == Slip::none;
  if (!facts.is_sound) facts.mistake = check.mistake;
}

template <std::size_t N>
constexpr Lowered<N> lower(std::initializer_list<const Head*> heads) {
  Lowered<N> made{};
  lower_sides(heads, made.steps, made.bindings, made.facts);
  return made;
}

template <std::size_t N>
constexpr Lowered<N> lower(Sides sides, std::initializer_list<const Head*> guard) {
  Lowered<N> made{};
  lower_guard(sides, guard, made.steps, made.facts);
  return made;
}

/// In place of a right side or a guard that is not there.
using Nothing = Pattern<0>;

template <class Left, class Right>
inline constexpr int lowered = 0;
template <std::size_t A, class... Left, std::size_t B, class... Right>
inline constexpr Lowered<sizeof...(Left) + sizeof...(Right)> lowered<Pattern<A, Left...>, Pattern<B, Right...>> =
    lower<sizeof...(Left) + sizeof...(Right)>({&Left::head..., &Right::head...});

template <class Left, class Right, class Guard>
inline constexpr int lowered_guard = 0;
template <class Left, class Right, std::size_t N, class... Guard>
inline constexpr Lowered<sizeof...(Guard)> lowered_guard<Left, Right, Pattern<N, Guard...>> =
    lower<sizeof...(Guard)>(lowered<Left, Right>, {&Guard::head...});

template <class Left, class Right, class Guard>
inline constexpr Span<const Step> guard_steps{lowered_guard<Left, Right, Guard>.steps,
                                              lowered_guard<Left, Right, Guard>.facts.other_size};
template <class Left, class Right>
inline constexpr Span<const Step> guard_steps<Left, Right, Nothing>{};

} // namespace graft::detail
