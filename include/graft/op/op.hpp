// An op as a type.
#pragma once

// First, so that the compiler's notes show a short chain of includes.
#include <graft/op/mistake.hpp>

#include <array>
#include <concepts>
#include <cstddef>
#include <graft/op/argument_positions.hpp>
#include <graft/op/arguments.hpp>
#include <graft/op/op_def.hpp>
#include <graft/op/signature.hpp>
#include <type_traits>
#include <utility>

namespace graft {
namespace detail {

/// Calls on values are specialised in graph/, calls in patterns in pattern/.
template <bool OnValues>
struct Apply;

template <class O, class... Args>
concept MistakenCall = static_cast<bool>(ArgumentPositions<O, std::decay_t<const Args>...>::mistake);

template <class O, class... Args>
constexpr auto call_verdict() {
  return verdict<"a call on values", ArgumentPositions<O, std::decay_t<const Args>...>>();
}

} // namespace detail

/// The base of every op. The op gives its `OpDef` as the constant `def`:
///
///     inline constexpr struct Relu : Op<Relu> {
///       static constexpr OpDef def = pointwise("aten::relu(Tensor self) -> Tensor");
///     } relu;
template <class Derived>
struct Op {
  /// With a `Value` among the arguments it builds a node; otherwise it is a pattern.
  template <class... Args>
    requires(!(detail::is_value<Args> || ...) || !detail::MistakenCall<Derived, Args...>)
  constexpr auto operator()(const Args&... args) const {
    return detail::Apply<(detail::is_value<Args> || ...)>::template call<Derived, std::decay_t<const Args>...>(args...);
  }

  template <class... Args>
    requires((detail::is_value<Args> || ...) && detail::MistakenCall<Derived, Args...>)
  auto operator()(const Args&...) const -> decltype(detail::undefined(detail::call_verdict<Derived, Args...>()));

  /// A Hana map from `key<"name">` to `ArgumentInfo`.
  static constexpr auto arguments() {
    return detail::argument_map<Derived>(std::make_index_sequence<detail::Signature<Derived>::arity>());
  }
};

/// The type of an op.
template <class T>
concept Operator = std::derived_from<T, Op<T>> && std::same_as<decltype(T::def), const OpDef>;

/// A list of ops for a `Context`.
template <std::size_t N>
using OpList = std::array<const OpDef*, N>;

namespace detail {
template <Operator O>
constexpr OpList<1> as_op_list(O) {
  return {&O::def};
}
template <std::size_t N>
constexpr OpList<N> as_op_list(const OpList<N>& list) {
  return list;
}
} // namespace detail

/// An op or a list of ops.
template <class T>
concept Operators = requires(const T& part) { detail::as_op_list(part); };

/// Joins ops and lists of ops.
template <Operators... Parts>
constexpr auto ops(const Parts&... parts) {
  OpList<(0 + ... + std::tuple_size_v<std::remove_cvref_t<decltype(detail::as_op_list(parts))>>)> list{};
  [[maybe_unused]] std::size_t count = 0;
  const auto add = [&](const auto& part) {
    for (const OpDef* def : part) list[count++] = def;
  };
  (add(detail::as_op_list(parts)), ...);
  return list;
}

} // namespace graft
