// The types that patterns are made of. Each knows its number of steps and literals, and writes its steps.
#pragma once

#include <array>
#include <boost/hana/unpack.hpp>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <graft/graph/infer/erased.hpp>
#include <graft/op/op.hpp>
#include <graft/pattern/table/table.hpp>
#include <optional>
#include <type_traits>
#include <utility>

namespace graft::detail {

/// The sort of a C++ type, as a literal or in the signature of a function.
template <class T>
constexpr Sort sort_of() {
  if constexpr (std::same_as<T, bool> || std::same_as<T, Truth>) return {Kind::boolean};
  else if constexpr (std::integral<T> || std::same_as<T, Size>) return {Kind::integer};
  else if constexpr (std::floating_point<T>) return {Kind::real};
  else if constexpr (std::convertible_to<T, std::string_view>) return {Kind::string};
  else if constexpr (std::same_as<T, Dtype>) return {Kind::dtype};
  else if constexpr (std::same_as<T, MemoryFormat>) return {Kind::memory_format};
  else if constexpr (std::same_as<T, Layout>) return {Kind::layout};
  else if constexpr (std::same_as<T, Type>) return {Kind::tensor};
  else if constexpr (std::same_as<T, Shape> || std::same_as<T, Ints>) return {Kind::integer, true};
  else if constexpr (requires(T optional) { optional.has_value(); }) return sort_of<typename T::value_type>();
  else return {};
}

template <class... Children>
struct Parent {
  static constexpr std::uint32_t size = (1 + ... + Children::size);
  static constexpr std::size_t literal_count = (0 + ... + Children::literal_count);

  /// Writes `head` and the children, and returns the place of the head.
  static constexpr Step& write(Step*& out, const Step& head) {
    Step& step = *out++ = head;
    step.size = size;
    (Children::emit(out), ...);
    return step;
  }
};

/// A step that is no more than its action and its children.
template <Action What, class... Children>
struct Plain : Parent<Children...> {
  static constexpr Step& emit(Step*& out) { return Parent<Children...>::write(out, {.action = What}); }
};

template <Name Text, class... Inner>
struct CaptureTree : Parent<Inner...> {
  static constexpr bool is_bare_capture = sizeof...(Inner) == 0;
  template <class Matched>
  using Around = CaptureTree<Text, Matched>;

  static constexpr Step head{.action = Action::capture, .name = Key<Text>::name, .name_hash = Key<Text>::hash};
  static constexpr Step& emit(Step*& out) { return Parent<Inner...>::write(out, head); }
};

/// A capture of the sub-pattern `Scope`.
template <Name Scope, Name Text, class... Inner>
struct LocalTree : Parent<Inner...> {
  static constexpr bool is_bare_capture = sizeof...(Inner) == 0;
  template <class Matched>
  using Around = LocalTree<Scope, Text, Matched>;

  static constexpr Step& emit(Step*& out) {
    return Parent<Inner...>::write(
        out,
        {.action = Action::capture, .name = Key<Text>::name, .name_hash = Key<Text>::hash, .scope = Key<Scope>::name});
  }
};

template <Name Text, class Body>
struct NamedTree : Parent<Body> {
  static constexpr Step& emit(Step*& out) {
    return Parent<Body>::write(out, {.action = Action::named, .name = Key<Text>::name});
  }
};

/// `etc`, which is a mark on its call and no step.
struct RestTree {
  static constexpr std::uint32_t size = 0;
  static constexpr std::size_t literal_count = 0;
  static constexpr void emit(Step*&) {}
};

template <Sort Holds, bool IsNone>
struct LiteralTree {
  static constexpr std::uint32_t size = 1;
  static constexpr std::size_t literal_count = 1;
  static constexpr Step& emit(Step*& out) {
    return *out++ = {.action = Action::literal, .sort = Holds, .is_none = IsNone};
  }
};

template <class O>
inline constexpr OpFacts op_facts{O::def.schema_text,           O::def.name(),
                                  fnv_hash(O::def.name()),      O::def.commutes,
                                  O::def.numbers_are_tensors,   Signature<O>::parsed.parameters,
                                  Signature<O>::parsed.results, {O::def, Signature<O>::parsed.parameters}};

/// The ops of a call. Each of `Positions` is an `ArgumentPositions`.
template <class... Positions>
struct Callees;
template <class... O, class... Positions>
struct Callees<std::pair<O, Positions>...> {
  static constexpr Callee all[] = {{&op_facts<O>, Positions::positions.data(), Positions::mistake}...};
  static constexpr Step head{.action = sizeof...(O) == 1 ? Action::call : Action::family, .callees = all};
};

/// In place of `Callees`: every op that a predicate accepts.
template <class Select>
struct Selected {
  static bool select(const OpDef& op) { return Select{}(op); }
  static constexpr Step head{.action = Action::family, .select = select};
};

template <class Ops, class... Arguments>
struct CallTree : Parent<Arguments...> {
  static constexpr Step& emit(Step*& out) {
    Step& step = Parent<Arguments...>::write(out, Ops::head);
    step.open = (std::same_as<Arguments, RestTree> || ...);
    std::size_t number = 0;
    for (Step* child = &step + 1; child != out; child += child->size, ++number) {
      child->position = static_cast<std::uint32_t>(step.callees.empty() ? number : step.callees[0].positions[number]);
    }
    return step;
  }
};

template <class Function>
inline constexpr auto parameter_sorts =
    boost::hana::unpack(typename Erased<Function>::ParameterTypes{}, [](auto... type) {
      return std::array<Sort, sizeof...(type)>{sort_of<typename decltype(type)::type>()...};
    });

/// The base of a function whose two arguments must be of one kind.
struct OnLikeArguments {};

template <class Function>
inline constexpr FunctionFacts function_facts = [] {
  FunctionFacts facts{&Erased<Function>::call, parameter_sorts<Function>, std::derived_from<Function, OnLikeArguments>};
  if constexpr (requires { DtypeWord{Function::dtype_word}; }) facts.word = Function::dtype_word;
  if constexpr (requires { DtypeSet{Function::members}; }) facts.members = Function::members;
  return facts;
}();

template <class Function, Name Text, class... Arguments>
struct FunctionTree : Parent<Arguments...> {
  static constexpr Step& emit(Step*& out) {
    Step& step = Parent<Arguments...>::write(
        out, {.action = Action::function, .is_generic = !HasOneSignature<Function>, .name = Key<Text>::name});
    if constexpr (HasOneSignature<Function>) {
      step.sort = sort_of<std::remove_cvref_t<typename Erased<Function>::Returned>>();
      step.function = &function_facts<Function>;
    }
    return step;
  }
};

/// `Inner` with one field changed in its first step that is not a sub-pattern's name.
template <auto Field, auto Setting, class Inner>
struct Marked {
  static constexpr std::uint32_t size = Inner::size;
  static constexpr std::size_t literal_count = Inner::literal_count;
  static constexpr Step& emit(Step*& out) {
    Step& step = Inner::emit(out);
    Step* marked = &step;
    while (marked->action == Action::named) ++marked;
    marked->*Field = Setting;
    return step;
  }
};

/// `Inner` with each call that it may be marked.
template <class Inner>
struct SingleUse {
  static constexpr std::uint32_t size = Inner::size;
  static constexpr std::size_t literal_count = Inner::literal_count;
  static constexpr void mark(Step& step) {
    Step& inner = unwrapped(step);
    if (inner.action == Action::choice) for_each_child(inner, mark);
    else inner.single_use = true;
  }
  static constexpr Step& emit(Step*& out) {
    Step& step = Inner::emit(out);
    mark(step);
    return step;
  }
};

template <class Tree>
inline constexpr bool is_call_tree = false;
template <class Inner>
inline constexpr bool is_call_tree<SingleUse<Inner>> = is_call_tree<Inner>;
template <class Ops, class... Arguments>
inline constexpr bool is_call_tree<CallTree<Ops, Arguments...>> = true;
template <Name Text, class Body>
inline constexpr bool is_call_tree<NamedTree<Text, Body>> = is_call_tree<Body>;
template <auto Field, auto Setting, class Inner>
inline constexpr bool is_call_tree<Marked<Field, Setting, Inner>> = is_call_tree<Inner>;

} // namespace graft::detail
