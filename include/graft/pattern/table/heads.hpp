// The types that patterns are made of. Each gives its `Head` as the constant `head`.
#pragma once

#include <graft/graph/erased.hpp>
#include <graft/op/op_list.hpp>
#include <graft/pattern/check/sorts.hpp>
#include <graft/pattern/table/table.hpp>
#include <initializer_list>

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
  else if constexpr (std::same_as<T, Type> || TensorReader<T>) return {Kind::tensor};
  else if constexpr (std::same_as<T, Shape> || std::same_as<T, Ints>) return {Kind::integer, true};
  else if constexpr (requires(T optional) { optional.has_value(); }) return sort_of<typename T::value_type>();
  else return {};
}

template <class O>
inline constexpr OpFacts op_facts{Signature<O>::id,
                                  O::def.commutes,
                                  O::def.numbers_are_tensors,
                                  Signature<O>::parameters,
                                  {Signature<O>::parameters.end(), Signature<O>::parsed.outline.result_count},
                                  {O::def, Signature<O>::parameters}};

template <std::size_t Count>
struct CallPlaces {
  Place places[Count + 1]{};

  constexpr explicit CallPlaces(Span<const Callee> callees) {
    for (const Callee& callee : callees) {
      if (callee.mistake) return;
    }
    for (std::size_t i = 0; i < Count; ++i) places[i] = place_of(callees, i);
  }
};

/// `count` arguments, of which the last is `etc` if the call is `open`.
constexpr Head call_head(Span<const Callee> callees, const Place* places, std::size_t count, bool open) {
  Head head{.action = callees.size() == 1 ? Action::call : Action::family,
            .features = may_refuse_float,
            .arity = static_cast<std::uint32_t>(count),
            .open = open,
            .callees = callees,
            .places = places};
  if (!callees.empty()) head.positions = callees[0].positions, head.name_hash = callees[0].op->name_hash;
  if (callees.size() != 1 || callees[0].mistake) return head;
  const OpFacts& op = *callees[0].op;
  head.is_ordinary = op.gives_a_tensor;
  const bool gives_tensors = op.results.size() == 1 && op.results[0].kind == Kind::tensor;
  if (count > 0 && gives_tensors && op.constraint.keeps_float(op.parameters)) head.features = 0;
  return head;
}

template <class... Parameters>
struct FunctionPlaces {
  static constexpr Place places[] = {{.sort = sort_of<Parameters>(), .op = "a function"}..., {}};
};

/// The signature of a built-in function.
struct BuiltinFacts {
  std::string_view name;
  Sort result;
  const Place* places;
  std::uint32_t parameter_count;
};

inline constexpr Place operand_places[] = {{.op = "an operator"}, {.op = "an operator"}};

constexpr BuiltinFacts facts_of(Builtin builtin, std::uint32_t arity) {
  const Place* const of_tensor = FunctionPlaces<Type, std::int64_t>::places;
  constexpr Sort truth{Kind::boolean};
  switch (builtin) {
  case Builtin::none: break;
  case Builtin::dtype: return {"dtype", {Kind::dtype}, of_tensor, 1};
  case Builtin::rank: return {"rank", {Kind::integer}, of_tensor, 1};
  case Builtin::shape: return {"shape", {Kind::integer, true}, of_tensor, 1};
  case Builtin::size: return {"size", {Kind::integer}, of_tensor, 2};
  case Builtin::is_contiguous: return {"is_contiguous", truth, of_tensor, 1};
  case Builtin::has_dtype: return {"has_dtype", truth, of_tensor, arity};
  case Builtin::equal: return {"==", truth, operand_places, 2};
  case Builtin::unequal: return {"!=", truth, operand_places, 2};
  case Builtin::less: return {"<", truth, operand_places, 2};
  case Builtin::at_most: return {"<=", truth, operand_places, 2};
  case Builtin::add: return {"+", {}, operand_places, 2};
  case Builtin::subtract: return {"-", {}, operand_places, 2};
  case Builtin::multiply: return {"*", {}, operand_places, 2};
  case Builtin::remainder: return {"%", {}, operand_places, 2};
  case Builtin::divide: return {"/", {Kind::real}, FunctionPlaces<double, double>::places, 2};
  case Builtin::negate: return {"!", truth, FunctionPlaces<Arg, Arg>::places, 1};
  case Builtin::choice: return {"if_", {}, FunctionPlaces<bool, Type, Type>::places, 3};
  case Builtin::again: return {"again", {}, FunctionPlaces<Arg, Arg>::places, 2};
  }
  return {};
}

constexpr Head builtin_head(Builtin builtin, std::uint32_t arity, DtypeSet members) {
  const BuiltinFacts facts = facts_of(builtin, arity);
  return {.action = Action::function,
          .features = static_cast<std::uint8_t>(opaque_to_sets | (builtin == Builtin::has_dtype ? names_dtypes : 0)),
          .arity = arity,
          .sort = facts.result,
          .name = facts.name,
          .places = facts.places,
          .builtin = builtin,
          .parameter_count = facts.parameter_count,
          .like_arguments = builtin >= Builtin::equal && builtin <= Builtin::remainder,
          .members = members};
}

/// The operators on patterns are declared here too, so that only patterns find them.
namespace heads {

/// No more than its action and the number of its children.
template <Action What, std::uint32_t Arity>
struct Plain {
  static constexpr Head head{.action = What, .features = What == Action::roots ? opaque_to_sets : 0, .arity = Arity};
};

template <Mark What, std::uint32_t Result = 0>
struct Marked {
  static constexpr Head head{.mark = What, .result = Result};
};

/// `Text` and `Scope` are `Key`s. With a child, the capture is bound to what that matches.
template <class Text, class Scope = void, std::uint32_t Arity = 0>
struct Capture {
  static constexpr Head head = [] {
    Head made{.action = Action::capture, .arity = Arity, .name = Text::name, .name_hash = Text::hash};
    if constexpr (!std::is_void_v<Scope>) made.scope_hash = Scope::hash;
    return made;
  }();
};

template <class Text>
struct Subpattern {
  static constexpr Head head{.action = Action::named, .arity = 1, .name = Text::name, .name_hash = Text::hash};
};

template <Kind Holds, bool IsNone>
struct Literal {
  static constexpr Head head{.action = Action::literal,
                             .features = Holds == Kind::dtype ? names_dtypes | may_refuse_float : 0,
                             .sort = {Holds},
                             .is_none = IsNone};
};

/// A call of any of the ops in `Ops`, an `OpList`, on arguments with those `Keys`.
template <class Ops, class... Keys>
struct Call;
template <class... O, class... Keys>
struct Call<OpList<O...>, Keys...> {
  static constexpr std::size_t arity = (std::size_t{0} + ... + (std::is_same_v<Keys, Rest> ? 0 : 1));
  static constexpr Callee callees[] = {
      {&op_facts<O>, ArgumentPositions<O, Keys...>::placed.positions, ArgumentPositions<O, Keys...>::mistake}...};
  static constexpr CallPlaces<arity> placed{callees};
  static constexpr Head head = call_head(callees, placed.places, arity, arity < sizeof...(Keys));
};

/// A call of any op that `Select` accepts.
template <class Select, std::size_t Arity, bool Open>
struct SelectedCall {
  static bool select(const OpDef& op) { return Select{}(op); }
  static constexpr CallPlaces<Arity> placed{{}};
  static constexpr Head head = [] {
    Head made = call_head({}, placed.places, Arity, Open);
    made.select = select;
    return made;
  }();
};

template <Builtin Which, std::uint32_t Arity, Dtype... Members>
struct BuiltinCall {
  static constexpr Head head = builtin_head(Which, Arity, set_of({Members...}));
};

template <class Lambda, class Text, std::uint32_t Arity, bool ForAnySizes>
struct FunctionCall {
  static constexpr Head head = [] {
    Head made{.action = Action::function,
              .features = opaque_to_sets,
              .arity = Arity,
              .name = Text::name,
              .signature_slip = Erased<Lambda>::slip,
              .for_any_sizes = ForAnySizes};
    if constexpr (Erased<Lambda>::slip == Slip::none) {
      made.sort = sort_of<std::remove_cvref_t<typename Erased<Lambda>::Returned>>();
      made.places = Erased<Lambda>::template WithParameters<FunctionPlaces>::places;
      made.call = Erased<Lambda>::thunk;
      made.parameter_count = Erased<Lambda>::arity;
    }
    return made;
  }();
};

} // namespace heads
} // namespace graft::detail
