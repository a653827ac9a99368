// Which parameter each argument of a call is for, worked out by the compiler.
#pragma once

#include <array>
#include <cstddef>
#include <graft/op/arguments.hpp>
#include <graft/op/mistake.hpp>
#include <graft/op/signature.hpp>
#include <string_view>

namespace graft::detail {

inline constexpr std::size_t no_position = ~std::size_t{0};

/// An argument without its name.
template <class T>
struct Unnamed {
  using type = T;
  static constexpr std::string_view name{};
  template <class O>
  static constexpr std::size_t position = no_position;
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): used within the call that owns the argument
  static constexpr const T& value(const T& argument) { return argument; }
};

template <Name Text, class T>
struct Unnamed<Named<Text, T>> {
  using type = T;
  static constexpr std::string_view name = Key<Text>::name;
  template <class O>
  static constexpr std::size_t position = [] {
    if constexpr (decltype(boost::hana::contains(O::arguments(), key<Text>))::value) {
      return std::remove_cvref_t<decltype(O::arguments()[key<Text>])>::position;
    } else {
      return no_position;
    }
  }();
  static constexpr const T& value(const Named<Text, T>& argument) { return argument.value; }
};

/// The name of a last argument that stands for all that are left out.
inline constexpr std::string_view the_rest = "etc.";

/// Gives the unnamed arguments their positions, and finds the first mistake. A pattern may leave out what has a
/// default.
constexpr Mistake place_arguments(std::string_view op, std::span<const Parameter> parameters,
                                  std::span<const std::string_view> names, std::span<std::size_t> positions) {
  std::uint64_t given = 0;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (names[i] == the_rest && i + 1 == names.size()) return {};
    if (names[i].empty()) positions[i] = i;
    if (positions[i] >= parameters.size()) {
      return {names[i].empty() ? Slip::too_many_arguments : Slip::unknown_argument, op, names[i]};
    }
    if ((given & Effects::bit(positions[i])) != 0)
      return {Slip::argument_given_twice, op, parameters[positions[i]].name};
    given |= Effects::bit(positions[i]);
  }
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    if ((given & Effects::bit(i)) == 0 && parameters[i].default_text.empty()) {
      return {Slip::missing_argument, op, parameters[i].name};
    }
  }
  return {};
}

template <class O, class... Args>
struct ArgumentPositions {
  struct Placed {
    std::array<std::size_t, sizeof...(Args)> positions;
    Mistake mistake;
  };
  static constexpr Placed placed = [] {
    const std::array<std::string_view, sizeof...(Args)> names{Unnamed<Args>::name...};
    Placed result{{Unnamed<Args>::template position<O>...}, {}};
    result.mistake = place_arguments(O::def.name(), Signature<O>::parsed.parameters, names, result.positions);
    return result;
  }();
  static constexpr const auto& positions = placed.positions;
  static constexpr Mistake mistake = placed.mistake;
};

} // namespace graft::detail
