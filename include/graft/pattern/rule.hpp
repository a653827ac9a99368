// A rule: two patterns, a guard and a name, checked by the compiler and lowered to tables.
#pragma once

// First, so that the compiler's notes show a short chain of includes.
#include <graft/op/mistake.hpp>

#include <array>
#include <boost/hana/basic_tuple.hpp>
#include <boost/hana/map.hpp>
#include <boost/hana/unpack.hpp>
#include <cstddef>
#include <graft/pattern/check.hpp>
#include <graft/pattern/pattern.hpp>
#include <graft/pattern/query.hpp>
#include <utility>

namespace graft {

/// An entry of a rule's `captures()`.
template <Name Text, detail::Sort Holds, bool Certain>
struct CaptureInfo {
  static constexpr std::string_view name = Key<Text>::name;
  static constexpr Kind kind = Holds.kind;
  static constexpr bool is_list = Holds.is_list;
  /// Whether every match binds it; only then can the right side and the guard use it.
  static constexpr bool certain = Certain;
};

/// `left >> right`.
template <class Left, class Right>
struct Identity {
  Pattern<Left> left;
  Pattern<Right> right;
};

template <class Left, PatternArgument Right>
constexpr Identity<Left, detail::TreeOf<Right>> operator>>(const Pattern<Left>& left, const Right& right) {
  return {left, detail::compose<detail::TreeOf<Right>>(right)};
}

/// `a | b >> c` means `(a | b) >> c`, although C++ reads it otherwise.
template <class First, class Left, class Right>
constexpr auto operator|(const Pattern<First>& first, const Identity<Left, Right>& identity) {
  return (first | identity.left) >> identity.right;
}

namespace detail {

template <std::size_t Size, std::size_t MostBindings>
struct Lowered {
  Step steps[Size];
  Binding bindings[MostBindings];
  std::size_t binding_count;
  Mistake mistake;
};

template <class Tree, Side Which>
consteval auto lower(std::span<const Binding> bound, Kind wanted) {
  Lowered<Tree::size, Which == Side::left ? Tree::size : 1> lowered;
  Step* out = lowered.steps;
  const SideCheck check(Which, Tree::emit(out), bound, wanted);
  lowered.mistake = check.mistake();
  lowered.binding_count = Which == Side::left ? check.bindings().size() : 0;
  for (std::size_t i = 0; i < lowered.binding_count; ++i) lowered.bindings[i] = check.bindings()[i];
  return lowered;
}

template <class Tree>
inline constexpr auto left_side = lower<Tree, Side::left>({}, Kind::any);

template <class Tree, std::size_t... I>
auto capture_tuple(std::index_sequence<I...>) -> boost::hana::basic_tuple<
    CaptureInfo<Name<left_side<Tree>.bindings[I].name.size() + 1>(left_side<Tree>.bindings[I].name),
                left_side<Tree>.bindings[I].sort, left_side<Tree>.bindings[I].certain>...>;

/// What the left side binds, as a Hana tuple of `CaptureInfo`. Rules that bind the same share the checks of their other
/// sides.
template <class Left>
using Captures = decltype(capture_tuple<Left>(std::make_index_sequence<left_side<Left>.binding_count>()));

struct AsBindings {
  template <Name... Text, Sort... Holds, bool... Certain>
  constexpr std::array<Binding, sizeof...(Text)> operator()(CaptureInfo<Text, Holds, Certain>...) const {
    return {Binding{Key<Text>::name, Holds, Certain}...};
  }
};

template <class CaptureTuple>
inline constexpr auto bindings_of = boost::hana::unpack(CaptureTuple{}, AsBindings{});

template <class CaptureTuple, class Tree, Side Which, Kind Wanted = Kind::boolean>
inline constexpr auto other_side = lower<Tree, Which>(bindings_of<CaptureTuple>, Wanted);

constexpr Mistake count_mistake(const Step& left, const Step& right) {
  const std::size_t wanted = value_count(left);
  const std::size_t given = value_count(right);
  if (wanted == given || wanted == any_count || given == any_count) return {};
  return {Slip::result_count, left.op != nullptr ? left.op->def->name() : "alternatives"};
}

template <class Left, class Right>
struct IdentityCheck {
  static constexpr auto& right = other_side<Captures<Left>, Right, Side::right, value_kind(left_side<Left>.steps[0])>;
  static constexpr Mistake mistake =
      first_mistake({left_side<Left>.mistake, right.mistake, count_mistake(left_side<Left>.steps[0], right.steps[0])});
};

template <class Left, class Guard>
struct GuardCheck {
  static constexpr Mistake mistake = other_side<Captures<Left>, Guard, Side::guard>.mistake;
};

template <class Check>
concept Mistaken = static_cast<bool>(Check::mistake);

/// The guard of a rule that has none.
struct Always {
  static constexpr std::size_t literal_count = 0;
};

template <class Left, class Guard>
constexpr std::span<const Step> guard_steps() {
  if constexpr (std::same_as<Guard, Always>) return {};
  else return other_side<Captures<Left>, Guard, Side::guard>.steps;
}

constexpr std::uint64_t fnv_hash(std::string_view text) {
  std::uint64_t hash = 0xcbf29ce484222325U;
  for (const char c : text) hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001b3U;
  return hash;
}

} // namespace detail

/// Made by `rule`.
template <Name Text, class Left, class Right, class Guard = detail::Always, detail::Caveats Said = detail::Caveats{}>
struct Rule {
  static constexpr std::string_view name = Key<Text>::name;

  /// The rule with a further condition, written in the words of query.hpp and with `fn`.
  template <class Condition>
    requires(!detail::Mistaken<detail::GuardCheck<Left, Condition>>)
  constexpr auto when(const Pattern<Condition>& condition) const {
    using Joined = std::conditional_t<std::same_as<Guard, detail::Always>, Condition,
                                      detail::Plain<detail::Action::both, Guard, Condition>>;
    Rule<Text, Left, Right, Joined, Said> guarded{};
    std::copy(condition.literals.begin(), condition.literals.end(),
              std::copy(literals.begin(), literals.end(), guarded.literals.begin()));
    return guarded;
  }

  template <class Condition>
    requires detail::Mistaken<detail::GuardCheck<Left, Condition>>
  auto when(const Pattern<Condition>&) const
      -> decltype(detail::undefined(detail::verdict<Text, detail::GuardCheck<Left, Condition>>()));

  /// Says that its sides may round differently, which `holds` then tolerates.
  constexpr auto up_to_rounding() const {
    return Rule<Text, Left, Right, Guard, detail::Caveats{true, Said.finite_only}>{literals};
  }
  /// Says that its sides may differ where an infinity or a NaN goes in or comes out, and in the sign of a zero.
  constexpr auto for_finite_values() const {
    return Rule<Text, Left, Right, Guard, detail::Caveats{Said.rounding, true}>{literals};
  }

  /// A Hana map from `key<"name">` to `CaptureInfo`.
  static constexpr auto captures() {
    return boost::hana::unpack(detail::Captures<Left>{}, []<Name... Capture, detail::Sort... Holds, bool... Certain>(
                                                             CaptureInfo<Capture, Holds, Certain>... info) {
      return boost::hana::make_map(boost::hana::make_pair(key<Capture>, info)...);
    });
  }

  static constexpr std::array<detail::RuleTable, 1> tables{
      {{name, detail::fnv_hash(name), detail::left_side<Left>.steps, detail::IdentityCheck<Left, Right>::right.steps,
        detail::guard_steps<Left, Guard>(), detail::left_side<Left>.binding_count, Left::literal_count,
        Right::literal_count, Guard::literal_count, Said}}};
  std::array<Arg, Left::literal_count + Right::literal_count + Guard::literal_count> literals;
};

/// `rule<"fuse_linear">(addmm(b, x, t(w)) >> linear(x, w, b))`. A rule with a mistake does not compile; see
/// mistake.hpp.
template <Name Text, class Left, class Right>
  requires(!detail::Mistaken<detail::IdentityCheck<Left, Right>>)
constexpr Rule<Text, Left, Right> rule(const Identity<Left, Right>& identity) {
  return {detail::compose<detail::Parent<Left, Right>>(identity.left, identity.right).literals};
}

template <Name Text, class Left, class Right>
  requires detail::Mistaken<detail::IdentityCheck<Left, Right>>
auto rule(const Identity<Left, Right>&)
    -> decltype(detail::undefined(detail::verdict<Text, detail::IdentityCheck<Left, Right>>()));

} // namespace graft
