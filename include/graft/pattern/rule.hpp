// A rule: two patterns, a guard and a name, checked by the compiler and lowered to tables.
#pragma once

// First, so that the compiler's notes show a short chain of includes.

#include <boost/hana/map.hpp>
#include <graft/pattern/query.hpp>
#include <graft/pattern/table/lowered.hpp>
#include <graft/pattern/words.hpp>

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
struct Identity : detail::Literals<Left::literal_count + Right::literal_count> {};

/// `left >> right`: what matches the left side may be replaced by the right.
template <std::size_t A, class... Left, std::size_t B, class... Right>
constexpr Identity<Pattern<A, Left...>, Pattern<B, Right...>>
operator>>([[maybe_unused]] const Pattern<A, Left...>& left, [[maybe_unused]] const Pattern<B, Right...>& right) {
  if constexpr (A + B == 0) return {};
  else return {detail::Literals<A + B>::gathered(left, right)};
}
template <std::size_t A, class... Left, PatternArgument Right>
  requires(!AnyPattern<Right>)
constexpr auto operator>>(const Pattern<A, Left...>& left, const Right& right) {
  return left >> literal(right);
}

/// `a | b >> c` means `(a | b) >> c`, although C++ reads it otherwise.
template <std::size_t A, class... First, class Left, class Right>
constexpr auto operator|(const Pattern<A, First...>& first, const Identity<Left, Right>& identity) {
  using Made = Identity<decltype(first | Left{}), Right>;
  return Made{Made::gathered(first, identity)};
}

namespace detail {

/// The sources of a `verdict`, which only a rule with a mistake instantiates.
template <class Left, class Right>
struct IdentityCheck {
  static constexpr Mistake mistake = lowered<Left, Right>.facts.mistake;
};
template <class Left, class Right, class Guard>
struct GuardCheck {
  static constexpr Mistake mistake = lowered_guard<Left, Right, Guard>.facts.mistake;
};

/// The mistakes that show only in the values of dtype literals. Each needs a type beforehand, so long rules go without.
template <Name Text, class Left, class Right, class Guard>
class LiteralDtypeCheck {
  static constexpr Span<const Step> left = Sides(lowered<Left, Right>).left();
  static constexpr Span<const Step> right = Sides(lowered<Left, Right>).right();
  static constexpr std::size_t most_steps = 32;

  static constexpr DtypeSearch search(Span<const Arg> literals) {
    return {left, right, guard_steps<Left, Right, Guard>, literals};
  }
  /// Each step of the left side, and each of the right side twice.
  static constexpr DtypeFault candidate(std::size_t number) {
    if (number < left.size()) return {Slip::no_dtype_matches, &left[number]};
    number -= left.size();
    return {number < right.size() ? Slip::dtype_not_taken : Slip::other_dtype, &right[number % right.size()]};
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
  static constexpr const mistake::Finding& given([[maybe_unused]] Span<const Arg> literals) {
    if constexpr (left.size() + right.size() <= most_steps) {
      if (__builtin_is_constant_evaluated())
        return finding_of(search(literals).run(), std::make_index_sequence<left.size() + 2 * right.size()>());
    }
    return finding<mistake::no_mistake>;
  }
};

/// It is defined in define/words.hpp, since it makes PyTorch's ops.
template <class V>
struct LayingOut;

template <class Guard, class Condition>
struct Conjunction : Joined<heads::Plain<Action::both, 2>, Guard, Condition> {};
template <class Condition>
struct Conjunction<Nothing, Condition> {
  using Made = Condition;
};
template <class Guard, class Condition>
using JoinedGuard = typename Conjunction<Guard, Condition>::Made;

/// The `Caveats` in the type of a rule.
enum CaveatBit : std::uint8_t { says_rounding = 1, says_finite_only = 2, says_finite_results = 4 };

constexpr RuleTable table_of(std::string_view name, Sides sides, Span<const Step> guard, std::size_t left_literals,
                             std::size_t right_literals, std::size_t literal_count, int priority, unsigned caveats) {
  const LoweredFacts& facts = sides.facts;
  return {name,
          fnv_hash(name),
          sides.left(),
          sides.right(),
          guard,
          &facts.left_outline,
          &facts.right_outline,
          guard.empty() && (facts.features & opaque_to_sets) == 0,
          facts.binding_count,
          left_literals,
          right_literals,
          literal_count,
          priority,
          {(caveats & says_rounding) != 0, (caveats & says_finite_only) != 0, (caveats & says_finite_results) != 0}};
}

template <const auto& Both, std::size_t... I>
constexpr auto capture_map(std::index_sequence<I...>) {
  const auto entry = []<Name Text, Sort Holds, bool Certain>(CaptureInfo<Text, Holds, Certain> info) {
    return boost::hana::make_pair(key<Text>, info);
  };
  return boost::hana::make_map(
      entry(CaptureInfo<Name<Both.bindings[I].capture->name.size() + 1>(Both.bindings[I].capture->name),
                        Both.bindings[I].sort, Both.bindings[I].certain>{})...);
}

} // namespace detail

/// Made by `rule`.
template <Name Text, class Left, class Right, class Guard = detail::Nothing, int Priority = 0, unsigned Caveats = 0>
struct Rule : detail::Literals<Left::literal_count + Right::literal_count + Guard::literal_count> {
  static constexpr std::string_view name = Text.view();

  /// The rule with a further condition, written in the words of query.hpp and with `fn`.
  template <AnyPattern Condition, class Joined = detail::JoinedGuard<Guard, Condition>>
    requires(detail::lowered_guard<Left, Right, Joined>.facts.is_sound)
  constexpr auto when([[maybe_unused]] const Condition& condition) const {
    using Guarded = Rule<Text, Left, Right, Joined, Priority, Caveats>;
    Guarded guarded{};
    if constexpr (Guarded::literal_count > 0) guarded = {Guarded::gathered(*this, condition)};
    if constexpr ((detail::lowered_guard<Left, Right, Joined>.facts.features & detail::names_dtypes) != 0) {
      const mistake::Finding& found = detail::LiteralDtypeCheck<Text, Left, Right, Joined>::given(guarded.literals);
      if (!static_cast<const mistake::no_mistake&>(found).confirmed) return Guarded{};
    }
    return guarded;
  }
  template <std::size_t N, class... Heads, class Joined = detail::JoinedGuard<Guard, Pattern<N, Heads...>>>
    requires(!detail::lowered_guard<Left, Right, Joined>.facts.is_sound)
  auto when(const Pattern<N, Heads...>&) const
      -> decltype(detail::undefined(detail::verdict<Text, detail::GuardCheck<Left, Right, Joined>>()));
  mistake::wrap_the_lambda_in_fn when(detail::AnyArgument) const;

  /// The rule with a copy after its right side wherever that would have other strides than the root. The engine then
  /// has no cause to refuse it for its strides, and `lower` or `tidy` drops each copy that nothing needs.
  template <class Keep = detail::LayingOut<Value>>
  constexpr auto keeping_layout() const {
    using Root = detail::CaptureNamed<"the root">;
    using Named = decltype(as(Root{}, Left{}));
    using Kept = decltype(Function<Keep, "keeping_layout", true>{}(Right{}, Root{}));
    if constexpr (!detail::lowered<Named, Kept>.facts.is_sound)
      detail::undefined(detail::verdict<Text, detail::IdentityCheck<Named, Kept>>());
    return Rule<Text, Named, Kept, Guard, Priority, Caveats>{{this->literals}};
  }

  /// Where several rules match one node, one of a higher priority is tried first. The default is 0.
  template <int Given>
  constexpr auto priority() const {
    return Rule<Text, Left, Right, Guard, Given, Caveats>{{this->literals}};
  }

  /// Says that its sides may round differently, which `holds` then tolerates.
  constexpr auto up_to_rounding() const {
    return Rule<Text, Left, Right, Guard, Priority, Caveats | detail::says_rounding>{{this->literals}};
  }
  /// Says that its sides may differ where an infinity or a NaN goes in or comes out, and in the sign of a zero.
  constexpr auto for_finite_values() const {
    return Rule<Text, Left, Right, Guard, Priority, Caveats | detail::says_finite_only>{{this->literals}};
  }
  /// Says that its sides may differ where the left gives an infinity or a NaN, whatever goes in, and in the sign of a
  /// zero.
  constexpr auto for_finite_results() const {
    return Rule<Text, Left, Right, Guard, Priority, Caveats | detail::says_finite_results>{{this->literals}};
  }

  /// A Hana map from `key<"name">` to `CaptureInfo`.
  static constexpr auto captures() {
    constexpr auto& both = detail::lowered<Left, Right>;
    return detail::capture_map<both>(std::make_index_sequence<both.facts.binding_count>());
  }

  /// Internal.
  static constexpr std::array<detail::RuleTable, 1> tables{
      detail::table_of(Text.view(), detail::lowered<Left, Right>, detail::guard_steps<Left, Right, Guard>,
                       Left::literal_count, Right::literal_count, Rule::literal_count, Priority, Caveats)};
};

/// `rule<"fuse_linear">(addmm(b, x, t(w)) >> linear(x, w, b))`. A rule with a mistake does not compile; see
/// mistake.hpp.
template <Name Text, class Left, class Right>
  requires(detail::lowered<Left, Right>.facts.is_sound)
constexpr Rule<Text, Left, Right> rule(const Identity<Left, Right>& identity) {
  if constexpr ((detail::lowered<Left, Right>.facts.features & detail::names_dtypes) != 0) {
    const mistake::Finding& found =
        detail::LiteralDtypeCheck<Text, Left, Right, detail::Nothing>::given(identity.literals);
    if (!static_cast<const mistake::no_mistake&>(found).confirmed) return {};
  }
  return {{identity.literals}};
}
template <Name Text, class Left, class Right>
  requires(!detail::lowered<Left, Right>.facts.is_sound)
auto rule(const Identity<Left, Right>&)
    -> decltype(detail::undefined(detail::verdict<Text, detail::IdentityCheck<Left, Right>>()));

} // namespace graft
