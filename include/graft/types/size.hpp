// Arithmetic and comparison of sizes. On constants all of it is constexpr; the rest is the work of their `Symbols`.
#pragma once

#include <graft/types/polynomial.hpp>

namespace graft {

/// The answer to a question about symbolic sizes or strides. A hint never gives `yes` or `no`.
enum class Truth : std::uint8_t { no, yes, unknown };

/// An integer that may depend on symbols. Two sizes are `==` when their canonical forms are the same;
/// `equal` and `at_most` say what is known beyond that. Sizes of two pools must not be mixed.
class Size {
public:
  constexpr Size(std::int64_t constant = 0) : form_{constant, nullptr} {}
  constexpr explicit Size(detail::Affine form) : form_(form) {}

  /// Whether it depends on no symbol.
  constexpr bool is_constant() const { return form_.polynomial == nullptr; }
  /// The value, if it depends on no symbol.
  constexpr std::optional<std::int64_t> constant() const {
    if (!is_constant()) return std::nullopt;
    return form_.constant;
  }
  /// Bounds that hold for every value of the symbols.
  constexpr Range range() const {
    const Range offset{form_.constant, form_.constant};
    return is_constant() ? offset : detail::operator+(offset, form_.polynomial->range);
  }
  /// Internal.
  constexpr detail::Affine form() const { return form_; }

  constexpr bool operator==(const Size& other) const {
    return form_.constant == other.form_.constant && form_.polynomial == other.form_.polynomial;
  }

private:
  detail::Affine form_;
};

/// What a declaration can ask of the `Symbols` of a graph, without compiling their algebra.
class SymbolSource {
public:
  /// A symbol that is equal to no other, for a size that depends on data.
  virtual Size fresh(Range range = {.low = 0}) = 0;
  /// A function about which nothing is known but that equal arguments give equal results.
  virtual Size function(std::string_view name, Span<const Size> arguments, Range range = {},
                        std::optional<std::int64_t> hint = {}) = 0;

  /// Internal: the functions of these names below, for sizes of which at least one has these symbols.
  enum class Arithmetic : std::uint8_t { add, multiply, floor_div, min, max };
  virtual Size compute(Arithmetic how, Size a, Size b) = 0;
  virtual std::optional<Size> exact_quotient(Size a, Size b) = 0;
  virtual Truth at_most(Size a, Size b) = 0;

protected:
  ~SymbolSource() = default;
};

namespace detail {

constexpr bool are_constant(Size a, Size b) { return a.is_constant() && b.is_constant(); }
inline SymbolSource& source_of(Size a, Size b) { return *(a.is_constant() ? b : a).form().polynomial->owner; }

[[gnu::noinline]] inline Size computed(SymbolSource::Arithmetic how, Size a, Size b) {
  return source_of(a, b).compute(how, a, b);
}

} // namespace detail

/// Arithmetic gives canonical forms, and saturates where it would overflow.
constexpr Size operator+(Size a, Size b) {
  if (!detail::are_constant(a, b)) return detail::computed(SymbolSource::Arithmetic::add, a, b);
  return detail::saturating_add(a.form().constant, b.form().constant);
}
constexpr Size operator*(Size a, Size b) {
  if (!detail::are_constant(a, b)) return detail::computed(SymbolSource::Arithmetic::multiply, a, b);
  return detail::saturating_mul(a.form().constant, b.form().constant);
}
constexpr Size operator-(Size a) { return a * -1; }
constexpr Size operator-(Size a, Size b) { return a + -b; }

/// Python's `a // b`.
constexpr Size floor_div(Size a, Size b) {
  if (!detail::are_constant(a, b)) return detail::computed(SymbolSource::Arithmetic::floor_div, a, b);
  return detail::floor_quotient(a.form().constant, b.form().constant);
}

/// `a / b` rounded up, for a positive `b`.
constexpr Size ceil_div(Size a, Size b) { return floor_div(a - 1, b) + 1; }

/// Python's `a % b`.
constexpr Size floor_mod(Size a, Size b) { return a - floor_div(a, b) * b; }

/// One of the two if the bounds decide, and otherwise a term of its own.
constexpr Size min(Size a, Size b) {
  if (!detail::are_constant(a, b)) return detail::computed(SymbolSource::Arithmetic::min, a, b);
  return a.form().constant <= b.form().constant ? a : b;
}
constexpr Size max(Size a, Size b) {
  if (!detail::are_constant(a, b)) return detail::computed(SymbolSource::Arithmetic::max, a, b);
  return a.form().constant <= b.form().constant ? b : a;
}

/// Whether `a <= b` for every value of the symbols (`yes`) or for none (`no`).
[[gnu::noinline]] constexpr Truth at_most(Size a, Size b) {
  if (!detail::are_constant(a, b)) return detail::source_of(a, b).at_most(a, b);
  return a.form().constant <= b.form().constant ? Truth::yes : Truth::no;
}

/// Whether `a == b` for every value of the symbols (`yes`) or for none (`no`).
[[gnu::noinline]] constexpr Truth equal(Size a, Size b) {
  if (a == b) return Truth::yes;
  const Truth below = at_most(a, b);
  const Truth above = at_most(b, a);
  if (below == Truth::no || above == Truth::no) return Truth::no;
  return below == above ? below : Truth::unknown;
}

/// `a / b` if it divides without remainder for every value of the symbols.
[[gnu::noinline]] constexpr std::optional<Size> exact_quotient(Size a, Size b) {
  if (b == 0) return std::nullopt;
  if (!detail::are_constant(a, b)) return detail::source_of(a, b).exact_quotient(a, b);
  const Size quotient = floor_div(a, b);
  if (quotient * b != a) return std::nullopt;
  return quotient;
}

/// The value in the traced example, if every symbol has one.
[[gnu::noinline]] constexpr std::optional<std::int64_t> hint(Size size) {
  std::int64_t total = size.form().constant;
  if (size.is_constant()) return total;
  for (const detail::Term& term : size.form().polynomial->terms) {
    std::int64_t product = term.coefficient;
    for (const detail::Atom* atom : term.atoms) {
      if (!atom->hint) return std::nullopt;
      product = detail::saturating_mul(product, *atom->hint);
    }
    total = detail::saturating_add(total, product);
  }
  return total;
}

} // namespace graft
