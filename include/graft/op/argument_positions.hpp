// Which parameter each argument of a call is for, worked out by the compiler.
#pragma once

#include <graft/op/arguments.hpp>
#include <graft/op/mistake.hpp>
#include <graft/op/signature.hpp>
#include <initializer_list>

namespace graft::detail {

/// Gives each argument the position of its parameter, and finds the first mistake. A call may leave out what has a
/// default.
constexpr Mistake place_arguments(std::string_view op, Span<const Parameter> parameters, const std::string_view* names,
                                  std::size_t count, std::size_t* positions) {
  const Parameter* const parameter = parameters.data();
  const std::size_t arity = parameters.size();
  std::uint64_t given = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const bool is_named = !names[i].empty();
    if (is_named && i + 1 == count && names[i] == Rest::name) return {};
    positions[i] = is_named ? find_parameter(parameters, names[i]).value_or(arity) : i;
    if (positions[i] >= arity) return {is_named ? Slip::unknown_argument : Slip::too_many_arguments, op, names[i]};
    const std::uint64_t bit = Effects::bit(positions[i]);
    if ((given & bit) != 0) return {Slip::argument_given_twice, op, parameter[positions[i]].name};
    given |= bit;
  }
  for (std::size_t i = 0; i < arity; ++i) {
    if ((given >> i % 64 & 1) == 0 && parameter[i].default_text.empty())
      return {Slip::missing_argument, op, parameter[i].name};
  }
  return {};
}

template <std::size_t Count>
struct PlacedArguments {
  std::size_t positions[Count + 1]{};
  Mistake mistake;

  constexpr PlacedArguments(std::string_view op, Span<const Parameter> parameters,
                            std::initializer_list<std::string_view> names)
      : mistake(place_arguments(op, parameters, names.begin(), Count, positions)) {}
};

/// `Keys` are those of the arguments, see `Argument`, so that calls which name the same ones share the work.
template <class O, class... Keys>
struct ArgumentPositions {
  static constexpr PlacedArguments<sizeof...(Keys)> placed{
      Signature<O>::id.name, Signature<O>::parameters, {Keys::name...}};
  static constexpr const Mistake& mistake = placed.mistake;
};

template <class O, class... Args>
using PositionsOf = ArgumentPositions<O, typename Argument<Args>::Key...>;

} // namespace graft::detail
