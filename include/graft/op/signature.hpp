// An op's schema as constants and as a Hana map.
#pragma once

#include <boost/hana/at_key.hpp>
#include <boost/hana/bool.hpp>
#include <boost/hana/contains.hpp>
#include <boost/hana/map.hpp>
#include <boost/hana/pair.hpp>
#include <boost/hana/type.hpp>
#include <graft/op/op_def.hpp>
#include <graft/support/name.hpp>

namespace graft {

/// The key of a name in an op's `arguments()` and a rule's `captures()`.
template <Name Text>
inline constexpr auto key = boost::hana::type_c<Key<Text>>;

/// An entry of an op's `arguments()`.
template <std::size_t Position, Kind Holds, bool IsList>
struct ArgumentInfo {
  static constexpr std::size_t position = Position;
  static constexpr Kind kind = Holds;
  static constexpr bool is_list = IsList;
};

namespace detail {

template <std::size_t MostItems>
struct ParsedSchema {
  Parameter items[MostItems]{};
  SchemaOutline outline;

  constexpr explicit ParsedSchema(const OpDef& def) : outline(def.parse_into(items)) {}
};

/// An op as a call names it. It does not point to the declaration, or the caller would compile the op's functions.
struct OpName {
  const char* schema_text;
  /// `aten::add.Tensor`, and its `fnv_hash`.
  std::string_view name;
  std::uint64_t name_hash;
};

/// The schema as constants. Instantiated only for the ops that a source file calls.
template <class O>
struct Signature {
  static constexpr ParsedSchema<most_items(O::def.signature_text())> parsed{O::def};
  static_assert(parsed.outline.malformed.empty(), "graft: this op's schema is malformed");

  static constexpr OpName id{O::def.schema_text, parsed.outline.name, fnv_hash(parsed.outline.name)};
  static constexpr Span<const Parameter> parameters{parsed.items, parsed.outline.arity};
};

template <class O, std::size_t Position>
inline constexpr Name<Signature<O>::parameters[Position].name.size() + 1> parameter_name{
    Signature<O>::parameters[Position].name};

template <class O, std::size_t... Position>
constexpr auto argument_map(std::index_sequence<Position...>) {
  constexpr auto& parameters = Signature<O>::parameters;
  return boost::hana::make_map(
      boost::hana::make_pair(key<parameter_name<O, Position>>,
                             ArgumentInfo<Position, parameters[Position].kind, parameters[Position].is_list>{})...);
}

} // namespace detail

} // namespace graft
