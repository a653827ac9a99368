// What a proof knows of an element, or of a condition.
#pragma once

#include <graft/eval/proving/indices.hpp>
#include <graft/types/dtype.hpp>

namespace graft::detail::proof {

enum class Tag : std::uint8_t {
  constant,
  // The leaves, which the solver takes for variables.
  number,    ///< The attribute number `bits`.
  element,   ///< Of the input number `bits`. Its sizes are the index and then the shape.
  integer,   ///< Its size, as a number.
  reduction, ///< `name` of its operand. Its sizes are the positions that it binds and then their bounds.
  call,      ///< An element of the op `name`, which has no meaning. Its sizes are the attributes and the index.
  // Conditions on one size.
  nonnegative,
  zero,
  // Logic, also on the bits of integers.
  complement,
  both,
  either,
  // Arithmetic.
  function, ///< The unknown function `name`.
  choice,
  cast,
  sum,
  product,
  quotient,
  negative,
  magnitude,
  less,
  equal,
  identical
};

struct FormulaNode;
/// Interned by `Formulas`, so that equal ones have one address.
using Formula = const FormulaNode*;

struct FormulaNode {
  Tag tag = Tag::constant;
  Dtype dtype = Dtype::boolean;
  /// A constant integer or bool, the bits of a constant as a double, or the number of a leaf.
  std::int64_t bits = 0;
  std::string_view name{};
  Span<const Formula> operands{};
  Sizes sizes{};
  /// In the order of creation.
  std::size_t id = 0;
  /// It is a condition on sizes alone.
  bool is_positional = false;

  bool is_leaf() const { return tag >= Tag::number && tag <= Tag::call; }
  bool is_float() const { return category(dtype) == Category::floating; }
  /// Of a constant.
  double value() const { return is_float() ? std::bit_cast<double>(bits) : static_cast<double>(bits); }
  bool is(double constant) const { return tag == Tag::constant && value() == constant; }

  /// The halves of the sizes of an element or a reduction.
  Sizes positions() const { return sizes.first(sizes.size() / 2); }
  Sizes bounds() const { return sizes.last(sizes.size() / 2); }
};

inline constexpr std::string_view sum_name = "sum";
inline constexpr std::string_view exp_name = "exp";

inline bool mentions(Formula formula, const Atom* symbol) {
  return lean::any_of(formula->sizes, [&](Size size) { return mentions(size, symbol); }) ||
         lean::any_of(formula->operands, [&](Formula operand) { return mentions(operand, symbol); });
}

/// Whether a size or a formula depends on one of the positions.
bool mentions_any(const auto& subject, Sizes positions) {
  return lean::any_of(positions, [&](Size position) { return mentions(subject, sole_atom(position)); });
}

} // namespace graft::detail::proof
