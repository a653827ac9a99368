// The words with which a rule sees constants, and makes new ones. They need a run that offers the constants, such as
// `rewrite(model, rules, backend)` or a pass of the driver; in any other a rule that uses them declines.
#pragma once

#include <graft/pattern/pattern.hpp>

namespace graft {
namespace detail {

/// Null, and the builder fails, if there is none.
inline MatchSite* site_with_constants(Builder& builder, std::string_view word) {
  MatchSite* const site = builder.match_site(word);
  if (site == nullptr || site->constants != nullptr) return site;
  builder.fail("this run does not offer the constants, as `rewrite(model, rules, backend)` does");
  return nullptr;
}

} // namespace detail

/// As the parameter of a rule's function: a tensor that is constant, and not complex. For any other the rule declines.
/// Once such a rule has fired, the weights that it has read are frozen.
struct Constant {
  const Type& type;
  /// In the order of their indices, whatever the strides. The rule declines for an integer that no double holds.
  Span<const double> elements;

  /// The same within a callback. If it is no such tensor, the builder fails and there are no elements.
  static Constant read(const Value& tensor) {
    static constexpr Type no_tensor{};
    if (!tensor.is_tensor()) return tensor.builder().fail(detail::unreadable_argument), Constant{no_tensor, {}};
    detail::MatchSite* const site = detail::site_with_constants(tensor.builder(), "Constant");
    return {*tensor.type(), site != nullptr ? site->constants->elements(*site, tensor) : Span<const double>()};
  }
};

/// Whether it is the same in every call: a number, `None`, a weight that nothing writes, what is computed from such
/// things alone, or a list of them.
inline bool is_constant(const Value& x) {
  if (x.is_list()) return lean::all_of(x.items(), [&](const Arg& item) { return is_constant({x.builder(), item}); });
  if (!x.is_operand()) return x.tag() != ArgTag::symbolic;
  detail::MatchSite* const site = detail::site_with_constants(x.builder(), "is_constant");
  return site != nullptr && site->constants->is_constant(*site, x);
}

/// The tensor as a new weight, computed now. The rule declines if it is not constant. What is no tensor stays as it is.
inline Value precomputed(const Value& x) {
  if (!x.is_tensor()) return x;
  detail::MatchSite* const site = detail::site_with_constants(x.builder(), "precomputed");
  return {x.builder(), site != nullptr ? site->constants->precomputed(*site, x) : Arg()};
}

namespace detail {

struct IsConstant {
  bool operator()(const Value& x) const { return is_constant(x); }
};
struct Precomputed {
  Value operator()(const Value& x) const { return precomputed(x); }
};

} // namespace detail

/// The same in a guard or on the right side.
constexpr auto is_constant(const AnyPattern auto& x) { return fn<"is_constant">(detail::IsConstant{})(x); }
constexpr auto precomputed(const AnyPattern auto& x) {
  return fn<"precomputed">(detail::Precomputed{}).for_any_sizes()(x);
}

} // namespace graft
