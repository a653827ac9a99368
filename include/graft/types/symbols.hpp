// The pool that owns the symbols of a model and interns the polynomials over them.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <graft/support/hash_index.hpp>
#include <graft/support/result.hpp>
#include <graft/types/polynomial.hpp>
#include <initializer_list>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace graft {

/// An integer that may depend on symbols. Two sizes are `==` when their canonical forms are the same;
/// `equal` and `at_most` in size.hpp say what is known beyond that. Sizes of two pools must not be mixed.
class Size {
public:
  constexpr Size(std::int64_t constant = 0) : form_{constant, nullptr} {}
  constexpr explicit Size(detail::Affine form) : form_(form) {}

  /// Whether it depends on no symbol.
  constexpr bool is_constant() const { return form_.polynomial == nullptr; }
  /// The value, if it depends on no symbol.
  constexpr std::optional<std::int64_t> constant() const {
    return is_constant() ? std::optional(form_.constant) : std::nullopt;
  }
  /// Bounds that hold for every value of the symbols.
  constexpr Range range() const {
    const Range offset{form_.constant, form_.constant};
    return is_constant() ? offset : detail::operator+(offset, form_.polynomial->range);
  }
  /// Internal.
  constexpr detail::Affine form() const { return form_; }

  friend constexpr bool operator==(Size, Size) = default;

private:
  detail::Affine form_;
};

/// Owns symbols. Sizes point into their pool, which therefore cannot be copied or moved.
class Symbols {
public:
  Symbols() = default;
  Symbols(const Symbols&) = delete;
  Symbols& operator=(const Symbols&) = delete;

  /// The symbol of that name. The first call fixes its bounds and its hint (its value in the traced example).
  Size symbol(std::string_view name, Range range = {.low = 0}, std::optional<std::int64_t> hint = {}) {
    return atom({detail::AtomKind::symbol, std::string(name), {}, range, hint});
  }

  /// A symbol that is equal to no other, for a size that depends on data.
  Size fresh(Range range = {.low = 0}) {
    for (;;) {
      const std::size_t before = atoms_.size();
      const Size size = symbol(detail::concat('u', next_fresh_++), range);
      if (atoms_.size() > before) return size;
    }
  }

  /// A function about which nothing is known but that equal arguments give equal results.
  Size function(std::string_view name, std::span<const Size> arguments, Range range = {},
                std::optional<std::int64_t> hint = {}) {
    detail::Atom call{detail::AtomKind::function, std::string(name), {}, range, hint};
    for (const Size argument : arguments) call.arguments.push_back(argument.form());
    return atom(std::move(call));
  }

  /// Internal: whether it has no symbol, so that every size is constant.
  bool empty() const { return atoms_.empty(); }

  /// Internal: grows with every `fresh` symbol.
  std::size_t fresh_count() const { return next_fresh_; }

  /// Internal: whether any size may lack a hint, as one that depends on data does.
  bool has_unhinted() const { return has_unhinted_; }

  /// Internal: interns an atom.
  Size atom(detail::Atom wanted) {
    detail::Hasher hasher;
    hasher.add(static_cast<std::uint64_t>(wanted.kind)).add_text(wanted.name);
    for (const detail::Affine argument : wanted.arguments) {
      hasher.add(static_cast<std::uint64_t>(argument.constant)).add_address(argument.polynomial);
      if (argument.polynomial != nullptr) wanted.bulk.include(argument.polynomial->bulk, 1);
    }
    const detail::Atom* found = atom_index_.find(hasher.value(), [&](const detail::Atom& known) {
      return known.kind == wanted.kind && known.name == wanted.name && known.arguments == wanted.arguments;
    });
    if (found == nullptr) {
      wanted.id = atoms_.size();
      has_unhinted_ = has_unhinted_ || !wanted.hint;
      atoms_.push_back(std::make_unique<detail::Atom>(std::move(wanted)));
      found = atom_index_.insert(hasher.value(), atoms_.back().get());
    }
    return sum({{1, {found}}});
  }

  /// Internal: interns a sum of terms in any order.
  Size sum(std::vector<detail::Term> terms) {
    std::sort(terms.begin(), terms.end(), [](const auto& a, const auto& b) { return detail::leads(a.atoms, b.atoms); });
    std::int64_t constant = 0;
    std::vector<detail::Term> merged;
    for (detail::Term& term : terms) {
      if (term.atoms.empty()) {
        constant = detail::saturating_add(constant, term.coefficient);
      } else if (!merged.empty() && merged.back().atoms == term.atoms) {
        merged.back().coefficient = detail::saturating_add(merged.back().coefficient, term.coefficient);
      } else {
        merged.push_back(std::move(term));
      }
    }
    std::erase_if(merged, [](const detail::Term& term) { return term.coefficient == 0; });
    return Size(detail::Affine{constant, merged.empty() ? nullptr : intern(std::move(merged))});
  }

private:
  static Range range_of(std::span<const detail::Term> terms) {
    using detail::operator+, detail::operator*;
    Range total{0, 0};
    for (const detail::Term& term : terms) {
      Range product{term.coefficient, term.coefficient};
      for (const detail::Atom* atom : term.atoms) product = product * atom->range;
      total = total + product;
    }
    return total;
  }

  const detail::Polynomial* intern(std::vector<detail::Term> terms) {
    detail::Hasher hasher;
    detail::Bulk bulk;
    for (const detail::Term& term : terms) {
      hasher.add(static_cast<std::uint64_t>(term.coefficient));
      for (const detail::Atom* atom : term.atoms) {
        hasher.add(atom->id);
        bulk.include(atom->bulk, 0);
      }
    }
    const auto same = [](const auto& a, const auto& b) { return a.coefficient == b.coefficient && a.atoms == b.atoms; };
    const detail::Polynomial* found = polynomial_index_.find(hasher.value(), [&](const detail::Polynomial& known) {
      return std::equal(terms.begin(), terms.end(), known.terms.begin(), known.terms.end(), same);
    });
    if (found != nullptr) return found;
    const Range total = range_of(terms);
    polynomials_.push_back(
        std::make_unique<detail::Polynomial>(detail::Polynomial{this, std::move(terms), total, bulk}));
    return polynomial_index_.insert(hasher.value(), polynomials_.back().get());
  }

  std::vector<std::unique_ptr<detail::Atom>> atoms_;
  std::vector<std::unique_ptr<detail::Polynomial>> polynomials_;
  detail::HashIndex<const detail::Atom> atom_index_;
  detail::HashIndex<const detail::Polynomial> polynomial_index_;
  std::size_t next_fresh_ = 0;
  bool has_unhinted_ = false;
};

} // namespace graft
