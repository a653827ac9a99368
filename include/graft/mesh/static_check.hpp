// Runs a check of meshes in the compiler, and turns its refusal into a short error.
#pragma once

#include <graft/mesh/refusal.hpp>
#include <graft/op/mistake.hpp>

namespace graft {
namespace mistake {
/// The facts are those of the message at run time, in their order.
template <Name Reason, auto... Facts>
struct mesh_check_fails;
} // namespace mistake

namespace detail::placing {

// A check is a type whose `run` gives a `Checked`. Each function has an overload for when it fails, whose result is
// undefined. That names `T::Static`, which fails quietly for a value's type: clang 19 forms it before it looks at the
// constraints.

template <class Check>
inline constexpr Refusal refusal_of = CheckedAccess::refusal(Check::run());

template <class Check>
inline constexpr bool passes = refusal_of<Check>.reason == meshes::Reason::none;

template <class Check>
constexpr auto value_of() {
  return *Check::run();
}

template <class Check, std::size_t Index>
constexpr auto spelled_fact() {
  constexpr Fact fact = refusal_of<Check>.facts[Index];
  if constexpr (fact.is_text) return Name<fact.text.size() + 1>(fact.text);
  else return fact.number;
}

template <class Check>
constexpr auto why() {
  return []<std::size_t... Index>(std::index_sequence<Index...>) {
    constexpr std::string_view name = refusal_of<Check>.wording().name;
    return std::type_identity<
        mistake::mesh_check_fails<Name<name.size() + 1>(name), spelled_fact<Check, Index>()...>>{};
  }(std::make_index_sequence<refusal_of<Check>.count>());
}

} // namespace detail::placing
} // namespace graft
