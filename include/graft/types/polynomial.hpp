// The representation of symbolic sizes: sums of products of atoms, and their bounds.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

namespace graft {

class Symbols;

/// Inclusive bounds. The limits of `int64_t` stand for "open".
struct Range {
  std::int64_t low = std::numeric_limits<std::int64_t>::min();
  std::int64_t high = std::numeric_limits<std::int64_t>::max();
};

namespace detail {

// Sizes come from files, so their arithmetic saturates where it would overflow.
constexpr std::int64_t saturated(bool negative) { return negative ? Range{}.low : Range{}.high; }
constexpr std::int64_t saturating_add(std::int64_t a, std::int64_t b) {
  std::int64_t sum = 0;
  return __builtin_add_overflow(a, b, &sum) ? saturated(a < 0) : sum;
}
constexpr std::int64_t saturating_mul(std::int64_t a, std::int64_t b) {
  std::int64_t product = 0;
  return __builtin_mul_overflow(a, b, &product) ? saturated((a < 0) != (b < 0)) : product;
}
/// Python's `//`, with 0 for a divisor of 0.
constexpr std::int64_t floor_quotient(std::int64_t a, std::int64_t b) {
  if (b == 0 || b == -1) return saturating_mul(a, b);
  return a / b - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0);
}

constexpr Range operator+(Range a, Range b) { return {saturating_add(a.low, b.low), saturating_add(a.high, b.high)}; }
constexpr Range operator*(Range a, Range b) {
  const auto [low, high] = std::minmax({saturating_mul(a.low, b.low), saturating_mul(a.low, b.high),
                                        saturating_mul(a.high, b.low), saturating_mul(a.high, b.high)});
  return {low, high};
}

/// Sizes come from files, and multiplying sums out could take any time. A larger product stays an opaque function.
inline constexpr std::size_t most_terms = 256;
inline constexpr std::size_t highest_degree = 128;

/// How large a size is when it is written out. Sizes share their parts, so this can double with every operation.
struct Bulk {
  /// How deep its atoms lie within each other; 1 if they are all symbols.
  std::int64_t nesting = 1;
  std::int64_t atoms = 0;

  constexpr void include(Bulk part, std::int64_t levels_down) {
    nesting = std::max(nesting, part.nesting + levels_down);
    atoms = saturating_add(atoms, part.atoms);
  }
};

struct Polynomial;

/// A polynomial without a constant term (null if there is none), plus a constant.
struct Affine {
  std::int64_t constant = 0;
  const Polynomial* polynomial = nullptr;
  friend constexpr bool operator==(Affine, Affine) = default;
};

enum class AtomKind : std::uint8_t { symbol, floor_div, min, max, function };

/// An indivisible factor of a term.
struct Atom {
  AtomKind kind = AtomKind::symbol;
  std::string name; // of a symbol or a function
  std::vector<Affine> arguments;
  Range range;
  std::optional<std::int64_t> hint;
  std::size_t id = 0; // order of creation, which is the canonical order
  Bulk bulk{.atoms = 1};
};

/// Atoms in descending order of id, repeated for powers.
using Monomial = std::vector<const Atom*>;

struct Term {
  std::int64_t coefficient = 0;
  Monomial atoms;
};

/// Graded lexicographic order, highest first: the one that long division needs.
inline bool leads(const Monomial& a, const Monomial& b) {
  if (a.size() != b.size()) return a.size() > b.size();
  return std::lexicographical_compare(a.begin(), a.end(), b.begin(), b.end(),
                                      [](const Atom* x, const Atom* y) { return x->id > y->id; });
}

/// Interned by its owner, so equal polynomials have one address.
struct Polynomial {
  Symbols* owner = nullptr;
  std::vector<Term> terms;
  Range range;
  Bulk bulk;
};

} // namespace detail
} // namespace graft
