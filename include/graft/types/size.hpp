// Arithmetic and comparison of sizes. On constants all of it is constexpr.
#pragma once

#include <algorithm>
#include <cstdint>
#include <graft/support/quoting.hpp>
#include <graft/support/result.hpp>
#include <graft/types/symbols.hpp>
#include <numeric>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace graft {

/// The answer to a question about symbolic sizes or strides. A hint never gives `yes` or `no`.
enum class Truth : std::uint8_t { no, yes, unknown };

constexpr std::optional<std::int64_t> hint(Size size);

namespace detail {

/// Printing, saving and evaluating a size walk all of it, so the readers and inference refuse one that this does.
inline Status check_bulk(Size size) {
  constexpr Bulk most{.nesting = 128, .atoms = 100'000};
  const Bulk bulk = size.is_constant() ? Bulk{} : size.form().polynomial->bulk;
  if (bulk.nesting > most.nesting) return failure("is nested deeper than the limit of ", most.nesting, " levels");
  if (bulk.atoms > most.atoms) return failure("has, written out, more than the limit of ", most.atoms, " factors");
  return {};
}

inline Symbols& pool(Size a, Size b = 0) { return *(a.is_constant() ? b : a).form().polynomial->owner; }

/// All terms, the constant last.
inline std::vector<Term> terms(Size size) {
  std::vector<Term> all = size.is_constant() ? std::vector<Term>{} : size.form().polynomial->terms;
  if (size.form().constant != 0) all.push_back({size.form().constant, {}});
  return all;
}

/// The term of a size that is `k * symbol + c`, or null.
inline const Term* lone_symbol(Size size) {
  if (size.is_constant()) return nullptr;
  const std::vector<Term>& all = size.form().polynomial->terms;
  return all.size() == 1 && all[0].atoms.size() == 1 && all[0].atoms[0]->kind == AtomKind::symbol ? &all[0] : nullptr;
}

inline bool newer(const Atom* a, const Atom* b) { return a->id > b->id; }

inline Size symbolic_sum(Size a, Size b) {
  std::vector<Term> all = terms(a);
  for (Term& term : terms(b)) all.push_back(std::move(term));
  return pool(a, b).sum(std::move(all));
}

inline bool is_too_large_a_product(Size a, Size b) {
  if (a.is_constant() || b.is_constant()) return false;
  const std::vector<Term>& left = a.form().polynomial->terms;
  const std::vector<Term>& right = b.form().polynomial->terms;
  return left.size() * right.size() > most_terms || left[0].atoms.size() + right[0].atoms.size() > highest_degree;
}

inline Size symbolic_product(Size a, Size b) {
  if (is_too_large_a_product(a, b)) {
    const Size factors[] = {a, b};
    const auto [left, right] = std::pair(hint(a), hint(b));
    return pool(a).function("Mul", factors, a.range() * b.range(),
                            left && right ? std::optional(saturating_mul(*left, *right)) : std::nullopt);
  }
  std::vector<Term> all;
  for (const Term& left : terms(a)) {
    for (const Term& right : terms(b)) {
      Monomial atoms(left.atoms.size() + right.atoms.size());
      std::merge(left.atoms.begin(), left.atoms.end(), right.atoms.begin(), right.atoms.end(), atoms.begin(), newer);
      all.push_back({saturating_mul(left.coefficient, right.coefficient), std::move(atoms)});
    }
  }
  return pool(a, b).sum(std::move(all));
}

} // namespace detail

/// Arithmetic gives canonical forms, and saturates where it would overflow.
constexpr Size operator+(Size a, Size b) {
  if (!a.is_constant() && !b.is_constant()) return detail::symbolic_sum(a, b);
  return Size(detail::Affine{detail::saturating_add(a.form().constant, b.form().constant),
                             (a.is_constant() ? b : a).form().polynomial});
}
constexpr Size operator*(Size a, Size b) {
  if (a.is_constant() && b.is_constant()) return detail::saturating_mul(a.form().constant, b.form().constant);
  if (a == 1 || b == 1) return a == 1 ? b : a;
  return detail::symbolic_product(a, b);
}
constexpr Size operator-(Size a) { return a * -1; }
constexpr Size operator-(Size a, Size b) { return a + -b; }

namespace detail {

/// Proves `size >= 0` from the bounds, replacing up to `effort` floor-div, min and max terms by what bounds them.
inline bool provably_nonnegative(Size size, int effort = 4) {
  if (size.range().low >= 0) return true;
  if (size.is_constant() || effort == 0) return false;
  for (const Term& term : size.form().polynomial->terms) {
    const Atom& atom = *term.atoms.front();
    if (term.atoms.size() != 1 || atom.kind == AtomKind::symbol || atom.kind == AtomKind::function) continue;
    const Size a(atom.arguments[0]);
    const Size b(atom.arguments[1]);
    const bool adds = term.coefficient > 0;
    const Size rest = size - pool(size).sum({term});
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

inline std::optional<Size> symbolic_quotient(Size a, Size b) {
  const Term lead = terms(b).front();
  Size quotient = 0;
  // Each round removes the leading term, unless a coefficient saturates; hence the limit.
  for (int round = 0; round < 64 && a != 0; ++round) {
    const Term top = terms(a).front();
    const std::int64_t factor = floor_quotient(top.coefficient, lead.coefficient);
    if (saturating_mul(factor, lead.coefficient) != top.coefficient) return std::nullopt;
    Monomial rest = top.atoms;
    for (const Atom* atom : lead.atoms) {
      const auto found = std::find(rest.begin(), rest.end(), atom);
      if (found == rest.end()) return std::nullopt;
      rest.erase(found);
    }
    const Size step = rest.empty() ? Size(factor) : pool(a).sum({{factor, std::move(rest)}});
    quotient = quotient + step;
    a = a - step * b;
  }
  return a == 0 ? std::optional(quotient) : std::nullopt;
}

} // namespace detail

/// Whether `a <= b` for every value of the symbols (`yes`) or for none (`no`).
constexpr Truth at_most(Size a, Size b) {
  if (a == b || a.range().high <= b.range().low) return Truth::yes;
  if (a.range().low > b.range().high) return Truth::no;
  if (detail::provably_nonnegative(b - a)) return Truth::yes;
  return detail::provably_nonnegative(a - b - 1) ? Truth::no : Truth::unknown;
}

/// Whether `a == b` for every value of the symbols (`yes`) or for none (`no`).
constexpr Truth equal(Size a, Size b) {
  if (a == b) return Truth::yes;
  const Truth below = at_most(a, b);
  const Truth above = at_most(b, a);
  if (below == Truth::no || above == Truth::no) return Truth::no;
  return below == above ? below : Truth::unknown;
}

/// `a / b` if it divides without remainder for every value of the symbols.
constexpr std::optional<Size> exact_quotient(Size a, Size b) {
  if (b == 0) return std::nullopt;
  if (!a.is_constant() || !b.is_constant()) return detail::symbolic_quotient(a, b);
  const Size quotient = detail::floor_quotient(*a.constant(), *b.constant());
  return quotient * b == a ? std::optional(quotient) : std::nullopt;
}

/// The value in the traced example, if every symbol has one.
constexpr std::optional<std::int64_t> hint(Size size) {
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

namespace detail {

inline Size binary_atom(AtomKind kind, Size a, Size b, Range range, std::int64_t (*apply)(std::int64_t, std::int64_t)) {
  const auto [left, right] = std::pair(hint(a), hint(b));
  const auto both = left && right ? std::optional(apply(*left, *right)) : std::nullopt;
  return pool(a, b).atom({kind, "", {a.form(), b.form()}, range, both});
}

/// The atom that `size` is, apart from its constant term; null if it is more than that.
inline const Atom* sole_atom(Size size) {
  if (size.is_constant()) return nullptr;
  const std::vector<Term>& all = size.form().polynomial->terms;
  return all.size() == 1 && all[0].coefficient == 1 && all[0].atoms.size() == 1 ? all[0].atoms[0] : nullptr;
}

/// Canonical form: `whole + (rest // divisor)`, where rest's coefficients lie in [0, divisor) and share no factor with
/// it.
inline Size floor_div_by_constant(Size a, std::int64_t divisor) {
  if (a.is_constant()) return floor_quotient(*a.constant(), divisor);
  std::vector<Term> quotients = terms(a);
  for (Term& term : quotients) term.coefficient = floor_quotient(term.coefficient, divisor);
  const Size whole = pool(a).sum(std::move(quotients));
  std::vector<Term> remainders = terms(a);
  std::int64_t common = divisor;
  for (Term& term : remainders) {
    term.coefficient = term.coefficient % divisor + (term.coefficient % divisor < 0 ? divisor : 0);
    if (!term.atoms.empty()) common = std::gcd(common, term.coefficient);
  }
  for (Term& term : remainders) term.coefficient /= common;
  divisor /= common;
  const Size rest = pool(a).sum(std::move(remainders));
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

inline Size symbolic_floor_div(Size a, Size b) {
  if (const auto quotient = exact_quotient(a, b)) return *quotient;
  if (b.is_constant() && *b.constant() > 0) return floor_div_by_constant(a, *b.constant());
  // (q * b - 1) // b  =  q - 1, which is how a quotient is rounded up.
  if (const auto quotient = b.range().low > 0 ? exact_quotient(a + 1, b) : std::nullopt) return *quotient - 1;
  const bool natural = a.range().low >= 0 && b.range().low >= 0;
  return binary_atom(AtomKind::floor_div, a, b, natural ? Range{0, a.range().high} : Range{}, floor_quotient);
}

/// An order of sizes that depends on their canonical forms alone.
inline bool precedes(Size a, Size b) { return terms(a - b).front().coefficient < 0; }

inline Size symbolic_extreme(AtomKind kind, Size a, Size b) {
  using Pick = std::int64_t (*)(std::int64_t, std::int64_t);
  const Pick lower = [](std::int64_t x, std::int64_t y) { return std::min(x, y); };
  const Pick higher = [](std::int64_t x, std::int64_t y) { return std::max(x, y); };
  const Pick pick = kind == AtomKind::min ? lower : higher;
  if (precedes(b, a)) std::swap(a, b);
  return binary_atom(kind, a, b, {pick(a.range().low, b.range().low), pick(a.range().high, b.range().high)}, pick);
}

} // namespace detail

/// Python's `a // b`.
constexpr Size floor_div(Size a, Size b) {
  if (a.is_constant() && b.is_constant()) return detail::floor_quotient(*a.constant(), *b.constant());
  return detail::symbolic_floor_div(a, b);
}
/// `a / b` rounded up, for a positive `b`.
constexpr Size ceil_div(Size a, Size b) { return floor_div(a - 1, b) + 1; }
/// Python's `a % b`.
constexpr Size floor_mod(Size a, Size b) { return a - floor_div(a, b) * b; }

/// One of the two if the bounds decide, and otherwise a term of its own.
constexpr Size min(Size a, Size b) {
  if (at_most(a, b) == Truth::yes) return a;
  return at_most(b, a) == Truth::yes ? b : detail::symbolic_extreme(detail::AtomKind::min, a, b);
}
constexpr Size max(Size a, Size b) {
  if (at_most(a, b) == Truth::yes) return b;
  return at_most(b, a) == Truth::yes ? a : detail::symbolic_extreme(detail::AtomKind::max, a, b);
}

/// For people: `2*s0 + (s1 + 1)//2`.
inline std::string to_string(Size size) {
  const auto grouped = [](detail::Affine form) {
    const std::string text = to_string(Size(form));
    return text.find_first_of(" */") == std::string::npos ? text : "(" + text + ")";
  };
  std::string text;
  // Added terms before subtracted ones, and older symbols first.
  std::vector<detail::Term> terms = detail::terms(size);
  const auto added = std::find_if(terms.begin(), terms.end(), [](const auto& term) { return term.coefficient > 0; });
  if (added != terms.end()) std::rotate(terms.begin(), added, added + 1);
  for (detail::Term& term : terms) {
    std::reverse(term.atoms.begin(), term.atoms.end());
    const bool alone = term.atoms.size() == 1 && (term.coefficient == 1 || (term.coefficient == -1 && !text.empty()));
    const std::string atoms = detail::join(term.atoms, "*", [&](const detail::Atom* atom) {
      using enum detail::AtomKind;
      if (atom->kind == symbol) return detail::name_text(atom->name);
      if (atom->kind == floor_div) {
        return detail::concat(alone ? "" : "(", grouped(atom->arguments[0]), "//", grouped(atom->arguments[1]),
                              alone ? "" : ")");
      }
      const std::string arguments =
          detail::join(atom->arguments, ", ", [](auto form) { return to_string(Size(form)); });
      if (atom->kind != function) return detail::concat(atom->kind == min ? "min(" : "max(", arguments, ')');
      const bool is_taken = atom->name == "min" || atom->name == "max";
      return detail::concat(is_taken ? detail::in_quotes(atom->name) : detail::name_text(atom->name), '(', arguments,
                            ')');
    });
    // The lowest integer has no magnitude that could be read again.
    const bool negative = term.coefficient < 0 && term.coefficient != Range{}.low;
    const std::string digits = std::to_string(term.coefficient).substr(negative ? 1 : 0);
    if (!text.empty()) text += negative ? " - " : " + ";
    else if (negative) text += '-';
    text += atoms.empty() ? digits : (digits == "1" ? atoms : detail::concat(digits, '*', atoms));
  }
  return text.empty() ? "0" : text;
}

} // namespace graft
