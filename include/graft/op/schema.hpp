// An op's signature, written in PyTorch's schema notation and parsed by the compiler or at start-up.
#pragma once

#include <cstddef>
#include <cstdint>
#include <graft/support/small_vector.hpp>
#include <graft/types/arg.hpp>
#include <optional>
#include <span>
#include <string_view>

namespace graft {

/// What a parameter, a result or a capture holds.
enum class Kind : std::uint8_t {
  tensor,
  scalar,
  integer,
  real,
  boolean,
  string,
  dtype,
  memory_format,
  layout,
  device,
  graph,
  any ///< Not checked: generators, the operands of a subgraph.
};

/// Whether an integer is a dim, so that `-1` and `rank - 1` are the same argument.
enum class DimRole : std::uint8_t {
  none,
  dim,    ///< `Dim`: a dim of the first tensor argument.
  new_dim ///< `NewDim`: where a dim is inserted into it.
};

/// An argument or a result in a schema.
struct Parameter {
  std::string_view name{};
  Kind kind = Kind::any;
  bool is_list = false;
  bool optional = false;
  bool optional_items = false;
  /// `SymInt`, `SymFloat`, `SymBool`, `Scalar`: may be computed at run time.
  bool symbolic = false;
  bool keyword_only = false;
  /// `Any... operands`: a list that a file spells item by item.
  bool variadic = false;
  /// `Tensor(a)`: shares storage with the parameters and results of that letter.
  char alias = 0;
  /// `Tensor(a!)`.
  bool written = false;
  /// Internal: it stands for a result among the arguments, as in the conditions of a target.
  bool is_result = false;
  /// Whether its integers are dims.
  DimRole dim_role = DimRole::none;
  /// `int[2]`: one number stands for that many.
  std::uint8_t length = 0;
  /// As the schema spells it; empty if the argument is required.
  std::string_view default_text{};
};

/// A parsed schema, which borrows from its text.
struct Schema {
  /// `aten::add.Tensor`.
  std::string_view name;
  SmallVector<Parameter, 8> parameters;
  SmallVector<Parameter, 2> results;
  /// The text that could not be parsed; empty on success.
  std::string_view malformed;
};

namespace detail {

constexpr std::string_view trim(std::string_view text) {
  while (text.starts_with(' ')) text.remove_prefix(1);
  while (text.ends_with(' ')) text.remove_suffix(1);
  return text;
}

/// Removes and returns the text up to the first `stop` outside brackets and quotes, and removes the stop too.
constexpr std::string_view take_until(std::string_view& text, char stop) {
  std::size_t end = 0;
  int depth = 0;
  for (bool quoted = false; end < text.size() && (text[end] != stop || depth > 0 || quoted); ++end) {
    const char c = text[end];
    if (c == '"' || c == '\'') quoted = !quoted;
    if (!quoted && (c == '(' || c == '[')) ++depth;
    if (!quoted && (c == ')' || c == ']')) --depth;
  }
  const std::string_view taken = text.substr(0, end);
  text.remove_prefix(std::min(end + 1, text.size()));
  return trim(taken);
}

constexpr bool consume(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

struct KindSpelling {
  std::string_view text;
  Kind kind;
  bool symbolic = false;
  /// Whether its integers are dims.
  DimRole dim_role = DimRole::none;
};

// A spelling comes before those that are its prefix.
inline constexpr KindSpelling kind_spellings[] = {{"Tensor", Kind::tensor},
                                                  {"SymInt", Kind::integer, true},
                                                  {"int", Kind::integer},
                                                  {"Dim", Kind::integer, false, DimRole::dim},
                                                  {"NewDim", Kind::integer, false, DimRole::new_dim},
                                                  {"bool", Kind::boolean},
                                                  {"float", Kind::real, true},
                                                  {"ScalarType", Kind::dtype},
                                                  {"Scalar", Kind::scalar, true},
                                                  {"str", Kind::string},
                                                  {"MemoryFormat", Kind::memory_format},
                                                  {"Layout", Kind::layout},
                                                  {"Device", Kind::device},
                                                  {"SymBool", Kind::boolean, true},
                                                  {"SymFloat", Kind::real, true},
                                                  {"Graph", Kind::graph},
                                                  {"Generator", Kind::any},
                                                  {"Any", Kind::any}};

constexpr std::optional<Parameter> parse_parameter(std::string_view text) {
  const KindSpelling* spelling = std::begin(kind_spellings);
  while (spelling != std::end(kind_spellings) && !consume(text, spelling->text)) ++spelling;
  if (spelling == std::end(kind_spellings)) return std::nullopt;
  Parameter parameter{.kind = spelling->kind, .symbolic = spelling->symbolic, .dim_role = spelling->dim_role};
  if (consume(text, "(")) {
    const std::string_view annotation = take_until(text, ')');
    if (annotation.empty()) return std::nullopt;
    parameter.alias = annotation[0];
    parameter.written = annotation.substr(1).starts_with('!');
  }
  parameter.optional_items = consume(text, "?[");
  if (parameter.optional_items || consume(text, "[")) {
    parameter.is_list = true;
    const std::string_view digits = take_until(text, ']');
    if (digits.size() > 1 || (digits.size() == 1 && (digits[0] < '1' || digits[0] > '9'))) return std::nullopt;
    parameter.length = static_cast<std::uint8_t>(digits.empty() ? 0 : digits[0] - '0');
  }
  if (consume(text, "...")) parameter.is_list = parameter.variadic = true;
  parameter.optional = consume(text, "?");
  if (!text.empty() && !text.starts_with(' ')) return std::nullopt;
  parameter.name = take_until(text, '=');
  parameter.default_text = trim(text);
  return parameter;
}

/// Returns the item that does not parse, or nothing.
constexpr std::string_view parse_parameters(std::string_view text, auto& parameters, bool need_names) {
  bool keyword_only = false;
  while (!text.empty()) {
    const std::string_view item = take_until(text, ',');
    if (item == "*") {
      keyword_only = true;
      continue;
    }
    std::optional<Parameter> parameter = parse_parameter(item);
    if (!parameter || (need_names && parameter->name.empty())) return item.empty() ? "," : item;
    parameter->keyword_only = keyword_only;
    parameters.push_back(*parameter);
  }
  return {};
}

} // namespace detail

/// Internal: parses `ns::name.overload(Tensor self, Dim dim=-1, *, Scalar alpha=1) -> (Tensor, Tensor)`.
constexpr Schema parse_schema(std::string_view text) {
  Schema schema{detail::take_until(text, '('), {}, {}, {}};
  schema.malformed = detail::parse_parameters(detail::take_until(text, ')'), schema.parameters, true);
  if (!schema.malformed.empty()) return schema;
  text = detail::trim(text);
  if (!detail::consume(text, "->")) {
    schema.malformed = "no `->`";
    return schema;
  }
  text = detail::trim(text);
  if (detail::consume(text, "(")) text = detail::take_until(text, ')');
  schema.malformed = detail::parse_parameters(text, schema.results, false);
  return schema;
}

/// Internal: the position of the parameter of that name.
constexpr std::optional<std::size_t> find_parameter(std::span<const Parameter> parameters, std::string_view name) {
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    if (parameters[i].name == name) return i;
  }
  return std::nullopt;
}

} // namespace graft
