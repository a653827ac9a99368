// A rule: two patterns, a guard and a name, checked by the compiler and lowered to tables.
#pragma once

// First, so that the compiler's notes show a short chain of includes.
#include <graft/op/mistake.hpp>

#include <array>
#include <boost/hana/basic_tuple.hpp>
#include <boost/hana/map.hpp>
#include <boost/hana/unpack.hpp>
#include <cstddef>
#include <graft/pattern/check/check.hpp>
#include <graft/pattern/check/dtype_check.hpp>
#include <graft/pattern/check/subsumption.hpp>
#include <graft/pattern/query.hpp>
#include <graft/pattern/words.hpp>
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

/// `left >> right`: what matches the left side may be replaced by the right.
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
  Outline outline;
  bool is_plain;
  bool names_dtypes;
};

/// Whether it has a dtype literal or a `has_dtype`.
constexpr bool names_dtypes(Slice<Step> side) {
  for (const Step& step : side) {
    if (step.action == Action::literal && step.sort.kind == Kind::dtype) return true;
    if (step.action == Action::function && !step.is_generic && step.function->word == DtypeWord::is_in) return true;
  }
  return false;
}

/// False for what the checks on a set cannot follow: functions, several roots, and several results of one call.
constexpr bool is_plain(Slice<Step> side) {
  std::size_t chosen_results = 0;
  for (const Step& step : side) {
    if (step.action == Action::function || step.action == Action::roots) return false;
    chosen_results += step.is_call() && step.index != all_results ? 1U : 0U;
  }
  return chosen_results <= 1;
}

template <class Tree, Side Which>
consteval auto lower(Slice<Binding> bound, Kind wanted) {
  Lowered<Tree::size, Which == Side::left ? Tree::size : 1> lowered;
  Step* out = lowered.steps;
  const SideCheck check(Which, Tree::emit(out), bound, wanted);
  lowered.mistake = check.mistake();
  lowered.outline = Which == Side::guard || lowered.mistake ? Outline{} : outline_of(lowered.steps[0]);
  lowered.is_plain = Which == Side::guard || is_plain(lowered.steps);
  lowered.names_dtypes = names_dtypes(lowered.steps);
  lowered.binding_count = 0;
  if constexpr (Which == Side::left) {
    for (const Binding& binding : check.bindings()) lowered.bindings[lowered.binding_count++] = binding;
  }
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
    return {Binding{Key<Text>::name, Key<Text>::hash, Holds, Certain}...};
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
  return {Slip::result_count, left.callees.empty() ? "the left side" : left.op().name};
}

/// `form`, the mistake in the form of the rule, or else one in its dtypes.
constexpr Mistake or_dtype_mistake(const Mistake& form, Slice<Step> left, Slice<Step> right, Slice<Step> guard) {
  if (form || (guard.empty() && is_all_float(left[0]) && is_all_float(right[0]))) return form;
  DtypeSearch search(left, right, guard);
  return search.mistake(search.run());
}

template <class Left, class Right>
struct IdentityCheck {
  static constexpr auto& left = left_side<Left>;
  static constexpr auto& right = other_side<Captures<Left>, Right, Side::right, value_kind(left.steps[0])>;
  static constexpr Mistake mistake =
      or_dtype_mistake(first_mistake({left.mistake, right.mistake, count_mistake(left.steps[0], right.steps[0])}),
                       left.steps, right.steps, {});
};

template <class Left, class Right, class Guard>
struct GuardCheck {
  static constexpr auto& guard = other_side<Captures<Left>, Guard, Side::guard>;
  static constexpr Mistake mistake = !guard.names_dtypes
                                         ? guard.mistake
                                         : or_dtype_mistake(guard.mistake, left_side<Left>.steps,
                                                            IdentityCheck<Left, Right>::right.steps, guard.steps);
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

/// The mistakes that show only in the values of dtype literals. Each needs a type beforehand, so long rules go without.
template <Name Text, class Left, class Right, class Guard>
class LiteralDtypeCheck {
  static constexpr auto& left = left_side<Left>;
  static constexpr auto& right = IdentityCheck<Left, Right>::right;
  static constexpr std::size_t most_steps = 32;

  static constexpr DtypeSearch search(std::span<const Arg> literals) {
    return {left.steps, right.steps, guard_steps<Left, Guard>(), literals};
  }

  /// Each step of the left side, and each of the right side twice.
  static constexpr DtypeFault candidate(std::size_t number) {
    if (number < Left::size) return {Slip::no_dtype_matches, &left.steps[number]};
    number -= Left::size;
    return {number < Right::size ? Slip::dtype_not_taken : Slip::other_dtype, &right.steps[number % Right::size]};
  }

  template <std::size_t Number>
  struct Candidate {
    static constexpr Mistake mistake = search({}).mistake(candidate(Number));
  };

  template <std::size_t... Number>
  static constexpr const mistake::Finding& finding_of(DtypeFault fault, std::index_sequence<Number...>) {
    const mistake::Finding* const verdicts[] = {
        &finding<mistake::given_its_literals<typename decltype(verdict<Text, Candidate<Number>>())::type>>...};
    for (std::size_t i = 0; fault && i < sizeof...(Number); ++i) {
      if (candidate(i).slip == fault.slip && candidate(i).step == fault.step) return *verdicts[i];
    }
    return finding<mistake::no_mistake>;
  }

public:
  static constexpr const mistake::Finding& given([[maybe_unused]] std::span<const Arg> literals) {
    if constexpr (Left::size + Right::size <= most_steps &&
                  (left.names_dtypes || right.names_dtypes || names_dtypes(guard_steps<Left, Guard>()))) {
      if (std::is_constant_evaluated())
        return finding_of(search(literals).run(), std::make_index_sequence<Left::size + 2 * Right::size>());
    }
    return finding<mistake::no_mistake>;
  }
};

template <class Guard, class Condition>
using JoinedGuard = std::conditional_t<std::same_as<Guard, Always>, Condition, Plain<Action::both, Guard, Condition>>;

constexpr Traits with_caveat(Traits traits, bool Caveats::* caveat) {
  traits.caveats.*caveat = true;
  return traits;
}

template <Name Text, class Left, class Right, class Guard>
constexpr RuleTable table_of(Traits traits) {
  constexpr auto& left = left_side<Left>;
  constexpr auto& right = IdentityCheck<Left, Right>::right;
  return {.name = Key<Text>::name,
          .name_hash = Key<Text>::hash,
          .left = left.steps,
          .right = right.steps,
          .guard = guard_steps<Left, Guard>(),
          .left_outline = &left.outline,
          .right_outline = &right.outline,
          .unconditional = std::same_as<Guard, Always> && left.is_plain && right.is_plain,
          .capture_count = left.binding_count,
          .left_literals = Left::literal_count,
          .right_literals = Right::literal_count,
          .literal_count = Left::literal_count + Right::literal_count + Guard::literal_count,
          .traits = traits};
}

} // namespace detail

/// Made by `rule`.
template <Name Text, class Left, class Right, class Guard = detail::Always, detail::Traits Said = detail::Traits{}>
struct Rule {
  static constexpr std::string_view name = Key<Text>::name;

  /// The rule with a further condition, written in the words of query.hpp and with `fn`.
  template <class Condition>
    requires(!detail::Mistaken<detail::GuardCheck<Left, Right, detail::JoinedGuard<Guard, Condition>>>)
  constexpr auto when(const Pattern<Condition>& condition) const {
    using Joined = detail::JoinedGuard<Guard, Condition>;
    Rule<Text, Left, Right, Joined, Said> guarded{};
    std::copy(condition.literals.begin(), condition.literals.end(),
              std::copy(literals.begin(), literals.end(), guarded.literals.begin()));
    const mistake::Finding& found = detail::LiteralDtypeCheck<Text, Left, Right, Joined>::given(guarded.literals);
    return static_cast<const mistake::no_mistake&>(found).confirmed ? guarded : decltype(guarded){};
  }

  template <class Condition>
    requires detail::Mistaken<detail::GuardCheck<Left, Right, detail::JoinedGuard<Guard, Condition>>>
  auto when(const Pattern<Condition>&) const -> decltype(detail::undefined(
      detail::verdict<Text, detail::GuardCheck<Left, Right, detail::JoinedGuard<Guard, Condition>>>()));

  /// Where several rules match one node, one of a higher priority is tried first. The default is 0.
  template <int Priority>
  constexpr auto priority() const {
    return Rule<Text, Left, Right, Guard, detail::Traits{Said.caveats, Priority}>{literals};
  }

  /// Says that its sides may round differently, which `holds` then tolerates.
  constexpr auto up_to_rounding() const { return saying<&detail::Caveats::rounding>(); }
  /// Says that its sides may differ where an infinity or a NaN goes in or comes out, and in the sign of a zero.
  constexpr auto for_finite_values() const { return saying<&detail::Caveats::finite_only>(); }
  /// Says that its sides may differ where the left gives an infinity or a NaN, whatever goes in, and in the sign of a
  /// zero.
  constexpr auto for_finite_results() const { return saying<&detail::Caveats::finite_results>(); }

  /// A Hana map from `key<"name">` to `CaptureInfo`.
  static constexpr auto captures() {
    return boost::hana::unpack(detail::Captures<Left>{}, []<Name... Capture, detail::Sort... Holds, bool... Certain>(
                                                             CaptureInfo<Capture, Holds, Certain>... info) {
      return boost::hana::make_map(boost::hana::make_pair(key<Capture>, info)...);
    });
  }

  /// Internal.
  static constexpr std::array<detail::RuleTable, 1> tables{detail::table_of<Text, Left, Right, Guard>(Said)};
  std::array<Arg, Left::literal_count + Right::literal_count + Guard::literal_count> literals;

private:
  template <bool detail::Caveats::* Caveat>
  constexpr auto saying() const {
    return Rule<Text, Left, Right, Guard, detail::with_caveat(Said, Caveat)>{literals};
  }
};

/// `rule<"fuse_linear">(addmm(b, x, t(w)) >> linear(x, w, b))`. A rule with a mistake does not compile; see
/// mistake.hpp.
template <Name Text, class Left, class Right>
  requires(!detail::Mistaken<detail::IdentityCheck<Left, Right>>)
constexpr Rule<Text, Left, Right> rule(const Identity<Left, Right>& identity) {
  const Rule<Text, Left, Right> made{
      detail::compose<detail::Parent<Left, Right>>(identity.left, identity.right).literals};
  const mistake::Finding& found = detail::LiteralDtypeCheck<Text, Left, Right, detail::Always>::given(made.literals);
  return static_cast<const mistake::no_mistake&>(found).confirmed ? made : decltype(made){};
}

template <Name Text, class Left, class Right>
  requires detail::Mistaken<detail::IdentityCheck<Left, Right>>
auto rule(const Identity<Left, Right>&)
    -> decltype(detail::undefined(detail::verdict<Text, detail::IdentityCheck<Left, Right>>()));

} // namespace graft
