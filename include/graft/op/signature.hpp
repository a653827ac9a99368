// An op's schema as constants and as a Hana map.
#pragma once

#include <array>
#include <boost/hana/at_key.hpp>
#include <boost/hana/bool.hpp>
#include <boost/hana/contains.hpp>
#include <boost/hana/map.hpp>
#include <boost/hana/pair.hpp>
#include <boost/hana/type.hpp>
#include <cstddef>
#include <graft/op/op_def.hpp>
#include <graft/support/name.hpp>
#include <utility>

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

template <std::size_t Arity, std::size_t ResultCount>
struct ParsedSchema {
  std::array<Parameter, Arity> parameters;
  std::array<Parameter, ResultCount> results;
  bool malformed;
};

template <std::size_t... P, std::size_t... R>
constexpr ParsedSchema<sizeof...(P), sizeof...(R)> parsed_schema(const Schema& schema, std::index_sequence<P...>,
                                                                 std::index_sequence<R...>) {
  return {{schema.parameters[P]...}, {schema.results[R]...}, !schema.malformed.empty()};
}

constexpr std::pair<std::size_t, std::size_t> counts(const Schema& schema) {
  return {schema.parameters.size(), schema.results.size()};
}

/// The schema as constants. Instantiated only for the ops that a source file calls.
template <class O>
struct Signature {
  static constexpr auto sizes = counts(O::def.schema());
  static constexpr std::size_t arity = sizes.first;
  static constexpr auto parsed =
      parsed_schema(O::def.schema(), std::make_index_sequence<arity>(), std::make_index_sequence<sizes.second>());
  static_assert(!parsed.malformed, "graft: this op's schema is malformed");
};

template <class O, std::size_t Position>
inline constexpr Name<Signature<O>::parsed.parameters[Position].name.size() + 1> parameter_name{
    Signature<O>::parsed.parameters[Position].name};

template <class O, std::size_t... Position>
constexpr auto argument_map(std::index_sequence<Position...>) {
  constexpr auto& parameters = Signature<O>::parsed.parameters;
  return boost::hana::make_map(
      boost::hana::make_pair(key<parameter_name<O, Position>>,
                             ArgumentInfo<Position, parameters[Position].kind, parameters[Position].is_list>{})...);
}

} // namespace detail

} // namespace graft
