// The algebra of symbolic sizes.
#pragma once

#include <graft/types/polynomial_pool.hpp>
#include <graft/types/size.hpp>

namespace graft {
namespace detail {

/// Sizes come from files, and multiplying sums out could take any time. A larger product stays an opaque function.
inline constexpr std::size_t most_terms = 256;
inline constexpr std::size_t highest_degree = 128;

using Combine = std::int64_t (*)(std::int64_t, std::int64_t);

[[gnu::noinline, gnu::cold]] inline std::optional<std::int64_t> combined_hint(Size a, Size b, Combine combine) {
  if (!hint(a) || !hint(b)) return std::nullopt;
  return combine(*hint(a), *hint(b));
}

[[gnu::cold]] inline Size binary_atom(AtomKind kind, Size a, Size b, Range range, Combine combine) {
  const Affine arguments[] = {a.form(), b.form()};
  return pool(a, b).intern({kind, "", arguments, range, combined_hint(a, b, combine)});
}

inline Size symbolic_sum(Size a, Size b) {
  if (a.is_constant() || b.is_constant()) {
    return Size(
        Affine{saturating_add(a.form().constant, b.form().constant), (a.is_constant() ? b : a).form().polynomial});
  }
  TermList all = terms(a);
  all.append(terms(b));
  return pool(a).sum(all);
}

inline bool is_too_large_a_product(Size a, Size b) {
  if (a.is_constant() || b.is_constant()) return false;
  const Span<const Term> left = a.form().polynomial->terms;
  const Span<const Term> right = b.form().polynomial->terms;
  return left.size() * right.size() > most_terms || left[0].atoms.size() + right[0].atoms.size() > highest_degree;
}

inline Monomial monomial_product(Monomial a, Monomial b, Arena& arena) {
  if (a.empty() || b.empty()) return a.empty() ? b : a;
  const Span<const Atom*> merged = arena.array<const Atom*>(a.size() + b.size());
  for (std::size_t i = 0, j = 0; i + j < merged.size();) {
    const Atom*& next = merged[i + j];
    next = j == b.size() || (i < a.size() && a[i]->id > b[j]->id) ? a[i++] : b[j++];
  }
  return merged;
}

inline Size symbolic_product(Size a, Size b) {
  if (a == 1 || b == 1) return a == 1 ? b : a;
  if (is_too_large_a_product(a, b)) {
    const Size factors[] = {a, b};
    return pool(a).function("Mul", factors, a.range() * b.range(), combined_hint(a, b, saturating_mul));
  }
  Arena arena;
  TermList all;
  for (const Term& left : terms(a)) {
    for (const Term& right : terms(b)) {
      all.push_back(
          {saturating_mul(left.coefficient, right.coefficient), monomial_product(left.atoms, right.atoms, arena)});
    }
  }
  return pool(a, b).sum(all);
}

/// Proves `size >= 0` from the bounds, replacing up to `effort` floor-div, min and max terms by what bounds them.
[[gnu::noinline, gnu::cold]] inline bool provably_nonnegative(Size size, int effort = 4) {
  if (size.range().low >= 0) return true;
  if (size.is_constant() || effort == 0) return false;
  for (const Term& term : size.form().polynomial->terms) {
    const Atom& atom = *term.atoms.front();
    if (term.atoms.size() != 1 || atom.kind == AtomKind::symbol || atom.kind == AtomKind::function) continue;
    const Size a(atom.arguments[0]);
    const Size b(atom.arguments[1]);
    const bool adds = term.coefficient > 0;
    const Size rest = size - pool(size).size_of(term);
    if (atom.kind == AtomKind::floor_div) {
      if (b.range().low < 1) continue;
      return provably_nonnegative(rest * b + (adds ? a - b + 1 : a) * term.coefficient + b - 1, effort - 1);
    }
    const bool with_a = provably_nonnegative(rest + a * term.coefficient, effort - 1);
    const bool with_b = provably_nonnegative(rest + b * term.coefficient, effort - 1);
    return adds == (atom.kind == AtomKind::max) ? with_a || with_b : with_a && with_b;
  }
  return false;
}

[[gnu::cold]] inline std::optional<Size> symbolic_quotient(Size a, Size b) {
  const Term lead = terms(b)[0];
  Size quotient = 0;
  // Each round removes the leading term, unless a coefficient saturates; hence the limit.
  for (int round = 0; round < 64 && a != 0; ++round) {
    const Term top = terms(a)[0];
    const std::int64_t factor = floor_quotient(top.coefficient, lead.coefficient);
    Vector<const Atom*> rest;
    std::size_t divided = 0;
    for (const Atom* atom : top.atoms) {
      if (divided < lead.atoms.size() && atom == lead.atoms[divided]) ++divided;
      else rest.push_back(atom);
    }
    if (divided < lead.atoms.size() || saturating_mul(factor, lead.coefficient) != top.coefficient) break;
    const Size step = rest.empty() ? Size(factor) : pool(a).size_of({factor, rest});
    quotient = quotient + step;
    a = a - step * b;
  }
  if (a != 0) return std::nullopt;
  return quotient;
}

/// Canonical form: `whole + (rest // divisor)`, where rest's coefficients lie in [0, divisor) and share no factor with
/// it.
[[gnu::cold]] inline Size floor_div_by_constant(Size a, std::int64_t divisor) {
  if (a.is_constant()) return floor_quotient(a.form().constant, divisor);
  TermList quotients = terms(a);
  for (Term& term : quotients) term.coefficient = floor_quotient(term.coefficient, divisor);
  const Size whole = pool(a).sum(quotients);
  TermList remainders = terms(a);
  std::int64_t common = divisor;
  for (Term& term : remainders) {
    term.coefficient = term.coefficient % divisor + (term.coefficient % divisor < 0 ? divisor : 0);
    if (!term.atoms.empty()) common = greatest_common_divisor(common, term.coefficient);
  }
  for (Term& term : remainders) term.coefficient /= common;
  divisor /= common;
  const Size rest = pool(a).sum(remainders);
  const Range range{floor_quotient(rest.range().low, divisor), floor_quotient(rest.range().high, divisor)};
  if (range.low == range.high) return whole + range.low;
  if (const Atom* inner = sole_atom(rest); inner != nullptr && inner->kind == AtomKind::floor_div) {
    // (x // m + c) // n  =  (x + c * m) // (m * n)
    if (const Size m(inner->arguments[1]); m.is_constant() && *m.constant() > 0) {
      return whole +
             floor_div_by_constant(Size(inner->arguments[0]) + m * rest.form().constant, *(m * divisor).constant());
    }
  }
  return whole + binary_atom(AtomKind::floor_div, rest, divisor, range, floor_quotient);
}

[[gnu::cold]] inline Size symbolic_floor_div(Size a, Size b) {
  if (const auto quotient = exact_quotient(a, b)) return *quotient;
  if (b.is_constant() && *b.constant() > 0) return floor_div_by_constant(a, *b.constant());
  // (q * b - 1) // b  =  q - 1, which is how a quotient is rounded up.
  if (const auto quotient = exact_quotient(a + 1, b.range().low > 0 ? b : 0)) return *quotient - 1;
  const bool natural = a.range().low >= 0 && b.range().low >= 0;
  return binary_atom(AtomKind::floor_div, a, b, natural ? Range{0, a.range().high} : Range{}, floor_quotient);
}

[[gnu::cold]] inline Size symbolic_extreme(AtomKind kind, Size a, Size b) {
  if (at_most(a, b) == Truth::yes) return kind == AtomKind::min ? a : b;
  if (at_most(b, a) == Truth::yes) return kind == AtomKind::min ? b : a;
  const Combine lower = [](std::int64_t x, std::int64_t y) { return lean::min(x, y); };
  const Combine higher = [](std::int64_t x, std::int64_t y) { return lean::max(x, y); };
  const Combine pick = kind == AtomKind::min ? lower : higher;
  // The order of the arguments depends on their canonical forms alone.
  if (terms(b - a)[0].coefficient < 0) std::swap(a, b);
  return binary_atom(kind, a, b, {pick(a.range().low, b.range().low), pick(a.range().high, b.range().high)}, pick);
}

} // namespace detail

/// Owns the symbols of a model. `symbol(name, range, hint)` gives the one of that name, and `fresh` a new one.
class Symbols final : public detail::PolynomialPool {
  Size compute(Arithmetic how, Size a, Size b) override {
    if (how == Arithmetic::add) return detail::symbolic_sum(a, b);
    if (how == Arithmetic::multiply) return detail::symbolic_product(a, b);
    if (how == Arithmetic::floor_div) return detail::symbolic_floor_div(a, b);
    return detail::symbolic_extreme(how == Arithmetic::min ? detail::AtomKind::min : detail::AtomKind::max, a, b);
  }

  std::optional<Size> exact_quotient(Size a, Size b) override { return detail::symbolic_quotient(a, b); }

  Truth at_most(Size a, Size b) override {
    if (a == b || a.range().high <= b.range().low) return Truth::yes;
    if (a.range().low > b.range().high) return Truth::no;
    if (detail::provably_nonnegative(b - a)) return Truth::yes;
    return detail::provably_nonnegative(a - b - 1) ? Truth::no : Truth::unknown;
  }
};

} // namespace graft
