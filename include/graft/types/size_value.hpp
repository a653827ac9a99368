// The value of a size, given those of its symbols.
#pragma once

#include <graft/types/polynomial_pool.hpp>
#include <graft/types/size.hpp>

namespace graft::detail {

/// The size with `replace(atom)` in place of each atom; nothing if that gives nothing for one.
template <class Replace>
[[gnu::cold]] std::optional<Size> substituted(Size size, const Replace& replace) {
  Size total = 0;
  for (const Term& term : terms(size)) {
    Size product = term.coefficient;
    for (const Atom* atom : term.atoms) {
      const std::optional<Size> factor = replace(*atom);
      if (!factor) return std::nullopt;
      product = product * *factor;
    }
    total = total + product;
  }
  return total;
}

/// `value_of` gives that of a symbol or of an opaque function, or nothing.
template <class Lookup>
[[gnu::cold]] std::optional<std::int64_t> size_at(Size size, const Lookup& value_of) {
  const auto of_atom = [&](const Atom& atom) -> std::optional<std::int64_t> {
    if (atom.kind == AtomKind::symbol || atom.kind == AtomKind::function) return value_of(atom);
    const std::optional<std::int64_t> a = size_at(Size(atom.arguments[0]), value_of);
    const std::optional<std::int64_t> b = size_at(Size(atom.arguments[1]), value_of);
    if (!a || !b) return std::nullopt;
    if (atom.kind == AtomKind::floor_div) return floor_quotient(*a, *b);
    return atom.kind == AtomKind::min ? lean::min(*a, *b) : lean::max(*a, *b);
  };
  const std::optional<Size> total = substituted(size, of_atom);
  return total ? total->constant() : std::nullopt;
}

} // namespace graft::detail
