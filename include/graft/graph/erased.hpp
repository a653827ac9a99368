// Calls an ordinary C++ lambda with arguments from a graph: the bridge for definitions, guards and callbacks.
#pragma once

#include <graft/graph/builder.hpp>

namespace graft::detail {

inline constexpr std::string_view unreadable_argument = "an argument is not of the type that its function takes";
inline constexpr std::string_view function_declined = "a function declined";

/// Whether `value` can be passed as a `T`.
template <class T>
bool readable_as(const Value& value) {
  const auto all_items = [&](auto test) { return value.is_list() && lean::all_of(value.items(), test); };
  const auto constant = [](const Arg& arg) { return arg.tag() == ArgTag::integer; };
  if constexpr (std::same_as<T, Type>) return value.is_tensor();
  else if constexpr (std::same_as<T, Shape>) return all_items(is_size);
  else if constexpr (std::same_as<T, Ints>) return all_items(constant);
  else if constexpr (std::same_as<T, Size>) return is_size(value);
  else if constexpr (std::same_as<T, Dtype>) return value.tag() == ArgTag::dtype;
  else if constexpr (std::same_as<T, MemoryFormat>) return value.tag() == ArgTag::memory_format;
  else if constexpr (std::same_as<T, std::string_view>) return value.has_text();
  else if constexpr (std::same_as<T, bool> || std::floating_point<T>) return value.is_number();
  else if constexpr (std::integral<T>) return constant(value) && std::in_range<T>(value.as_int());
  else return true;
}

template <class T>
decltype(auto) read_as(const Value& value) {
  if constexpr (std::same_as<T, Type>) return *value.type();
  else if constexpr (std::same_as<T, Shape>) return value.as_sizes();
  else if constexpr (std::same_as<T, Ints>) return value.as_ints();
  else if constexpr (std::same_as<T, Size>) return value.as_size();
  else if constexpr (std::same_as<T, Dtype>) return value.dtype();
  else if constexpr (std::same_as<T, MemoryFormat>) return value.as_memory_format();
  else if constexpr (std::same_as<T, std::string_view>) return value.as_string();
  else if constexpr (std::same_as<T, bool>) return value.as_bool();
  else if constexpr (std::floating_point<T>) return static_cast<T>(value.as_double());
  else if constexpr (std::integral<T>) return static_cast<T>(value.as_int());
  else return value;
}

template <class Method>
struct MethodTraits {};

template <class Function, class R, class... Parameters>
struct MethodTraits<R (Function::*)(Parameters...) const> {
  using Returned = R;
  static constexpr std::size_t arity = sizeof...(Parameters);
  template <template <class...> class Use>
  using WithParameters = Use<std::remove_cvref_t<Parameters>...>;

  /// Makes the builder fail if an argument is not what the function takes, or the function gives `std::nullopt`.
  static Value call(Builder& builder, Span<const Value> args) {
    if (args.size() != sizeof...(Parameters)) return builder.fail("a function has the wrong number of parameters");
    return [&]<std::size_t... I>(std::index_sequence<I...>) {
      if (!(readable_as<std::remove_cvref_t<Parameters>>(args[I]) && ...)) {
        return builder.fail(unreadable_argument);
      }
      const R returned = Function{}(read_as<std::remove_cvref_t<Parameters>>(args[I])...);
      if constexpr (requires { returned.has_value(); }) {
        if (!returned) return builder.fail(function_declined);
      }
      if constexpr (std::same_as<R, Truth>)
        return builder.value(returned == Truth::unknown ? Arg() : returned == Truth::yes);
      else return builder.value(returned);
    }(std::index_sequence_for<Parameters...>{});
  }
};

template <class Function, class R, class... Parameters>
struct MethodTraits<R (Function::*)(Parameters...) const noexcept>
    : MethodTraits<R (Function::*)(Parameters...) const> {};

/// Not generic, and not `mutable`.
template <class Function>
concept HasOneSignature = requires { typename MethodTraits<decltype(&Function::operator())>::Returned; };

template <class Function>
struct Erased : MethodTraits<decltype(&Function::operator())> {};

} // namespace graft::detail
