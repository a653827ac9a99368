// The symbols of one case, and putting values in their place.
#pragma once

#include <graft/eval/proving/formulas.hpp>
#include <vector>

namespace graft::detail::proof {

/// Every case takes its symbols from the same rows, so that like cases ask the solver the same questions.
class Unknowns {
public:
  explicit Unknowns(Symbols& symbols) : symbols_(&symbols) {}

  Symbols& symbols() const { return *symbols_; }

  void start_case() {
    sizes_.used = integers_.used = positions_.used = numbers_ = 0;
    bounds_.clear();
  }

  Size size() { return next(sizes_, 'n', {.low = 0}); }
  Size integer() { return next(integers_, 'a', {}); }
  std::size_t number() { return numbers_++; }

  /// One for each dim, which runs from 0 up to its size.
  Index positions(Sizes shape) {
    Index index;
    for (const Size bound : shape) {
      index.push_back(next(positions_, 'i', {.low = 0}));
      bounds_.push_back(bound);
    }
    return index;
  }

  /// Nothing if the atom is no position.
  std::optional<Size> bound_of(const Atom* atom) const {
    for (std::size_t i = 0; i < bounds_.size(); ++i) {
      if (sole_atom(positions_.symbols[i]) == atom) return bounds_[i];
    }
    return std::nullopt;
  }

private:
  struct Row {
    std::vector<Size> symbols;
    std::size_t used = 0;
  };

  Size next(Row& row, char letter, Range range) {
    if (row.used == row.symbols.size()) row.symbols.push_back(symbols_->symbol(concat(letter, row.used), range));
    return row.symbols[row.used++];
  }

  Symbols* symbols_;
  Row sizes_;
  Row integers_;
  Row positions_;
  std::size_t numbers_ = 0;
  std::vector<Size> bounds_;
};

/// Replaces symbols, and takes from a quotient what the bounds of the positions settle.
class Substitution {
public:
  Substitution(Formulas& formulas, const Unknowns& unknowns) : formulas_(&formulas), unknowns_(&unknowns) {}

  /// The value may mention symbols that are replaced, but must not lead back to this one.
  void set(const Atom* symbol, Size value) {
    values_[symbol] = value;
    atoms_ = {};
    done_ = {};
  }

  Size operator()(Size size) {
    if (size.is_constant()) return size;
    if (const Atom* const atom = sole_atom(size)) return of_atom(*atom) + size.form().constant;
    return *substituted(size, [&](const Atom& atom) { return std::optional(of_atom(atom)); });
  }

  Shape operator()(Sizes sizes) {
    Shape all;
    for (const Size size : sizes) all.push_back((*this)(size));
    return all;
  }

  Formula operator()(Formula formula) {
    if (formula->operands.empty() && formula->sizes.empty()) return formula;
    if (const Formula* const known = done_.find(formula)) return *known;
    SmallVector<Formula, 4> parts;
    for (const Formula operand : formula->operands) parts.push_back((*this)(operand));
    const Formula made = formulas_->rebuilt(formula, parts, (*this)(formula->sizes));
    return done_[formula] = made;
  }

private:
  Size of_atom(const Atom& atom) {
    if (const Size* const known = atoms_.find(&atom)) return *known;
    const Size made = rebuilt(atom);
    return atoms_[&atom] = made;
  }

  Size rebuilt(const Atom& atom) {
    Shape parts;
    for (const Affine argument : atom.arguments) parts.push_back((*this)(Size(argument)));
    switch (atom.kind) {
    case AtomKind::floor_div: return quotient(parts[0], parts[1]);
    case AtomKind::min: return graft::min(parts[0], parts[1]);
    case AtomKind::max: return graft::max(parts[0], parts[1]);
    case AtomKind::function:
      if (atom.name == if_one_name) return if_one(parts[0], parts[1], parts[2]);
      if (atom.name == if_negative_name) return if_negative(parts[0], parts[1], parts[2]);
      return unknowns_->symbols().function(atom.name, parts, atom.range);
    case AtomKind::symbol: break;
    }
    const Size* const value = values_.find(&atom);
    return value != nullptr ? (*this)(*value) : unknowns_->symbols().size_of(atom);
  }

  /// `(q * b + r) // b` is `q` if `r` is made of positions, and below `b`.
  Size quotient(Size a, Size b) {
    if (b.is_constant() || a.is_constant()) return floor_div(a, b);
    Size whole = 0;
    Size most_left = 0;
    for (const Term& term : terms(a)) {
      const Size part = term.atoms.empty() ? Size(term.coefficient) : pool(a).size_of(term);
      if (const std::optional<Size> times = exact_quotient(part, b)) whole = whole + *times;
      else if (part.range().low < 0) return floor_div(a, b);
      else most_left = most_left + *substituted(part, [&](const Atom& atom) { return std::optional(highest(atom)); });
    }
    const bool are_factors_natural = lean::all_of(terms(a), [](const Term& term) {
      return lean::all_of(term.atoms, [](const Atom* atom) { return atom->range.low >= 0; });
    });
    return are_factors_natural && at_most(most_left + 1, b) == Truth::yes ? whole : floor_div(a, b);
  }

  Size highest(const Atom& atom) {
    const std::optional<Size> bound = unknowns_->bound_of(&atom);
    return bound ? (*this)(*bound) - 1 : unknowns_->symbols().size_of(atom);
  }

  Formulas* formulas_;
  const Unknowns* unknowns_;
  HashMap<const Atom*, Size> values_;
  HashMap<const Atom*, Size> atoms_;
  HashMap<Formula, Formula> done_;
};

} // namespace graft::detail::proof
