// A program as text, and the pipeline to run over it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <graft/support/quoting.hpp>
#include <graft/support/result.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace graft::test::properties {

using detail::concat;

struct Step;

/// Programs run at other values than the hints.
inline constexpr std::string_view symbol_declarations =
    "symbol n(min=1, max=7, hint=4)\nsymbol m(min=3, max=6, hint=5)\n";

/// Floats are multiples of 1/64, so that quantised arithmetic is exact.
enum class Fill : std::uint8_t {
  any_sign, ///< Floats in [-1, 1], integers in [-3, 3].
  positive  ///< Floats in [0.5, 1.5]; integers are 0 or 1, and so can be indices.
};

struct Input {
  std::string name;
  std::string type;
  bool is_weight = false;
  Fill fill = Fill::any_sign;
  /// An earlier input whose tensor the caller passes again, or empty.
  std::string same_as{};
};

struct Case {
  /// Also decides the elements of the inputs, and the options of the steps.
  std::uint64_t seed = 0;
  /// The weights come first.
  std::vector<Input> inputs{};
  /// One for each node; it has several lines if the node has subgraphs.
  std::vector<std::string> statements{};
  std::vector<std::string> outputs{};
  std::vector<const Step*> pipeline{};
};

inline std::string joined(const std::vector<std::string>& parts, std::string_view separator = ", ") {
  return detail::join(parts, separator, [](const std::string& part) { return part; });
}

/// The values that a text names, each once and with its `%`.
inline std::vector<std::string> values_in(std::string_view text) {
  std::vector<std::string> names;
  for (std::size_t at = text.find('%'); at != std::string_view::npos; at = text.find('%', at + 1)) {
    const std::string_view name = text.substr(at, 1 + detail::word_length(text.substr(at + 1), ""));
    if (std::ranges::count(names, name) == 0) names.emplace_back(name);
  }
  return names;
}

/// As `from_text` reads it.
inline std::string program_text(const Case& drawn) {
  std::string text(symbol_declarations);
  for (const Input& input : drawn.inputs) {
    text += concat("input ", input.name, ": ", input.type, input.is_weight ? "  # a weight" : "",
                   input.same_as.empty() ? "" : "  # the same tensor as ", input.same_as, '\n');
  }
  return concat(text, joined(drawn.statements, ""), "return ", joined(drawn.outputs), '\n');
}

} // namespace graft::test::properties
