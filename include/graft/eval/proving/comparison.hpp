// Shows that two formulas are equal. The solver is asked about positions or about elements, never about both at once:
// so cases that differ in dtype share the questions of the first kind, and cases that differ in rank those of the
// second.
#pragma once

#include <algorithm>
#include <graft/eval/proving/normal_form.hpp>
#include <graft/eval/proving/solver.hpp>
#include <graft/pattern/table/table.hpp>
#include <numeric>
#include <vector>

namespace graft::detail::proof {

/// Where a counterexample may lie: a condition on sizes, and one on numbers and elements.
struct Doubt {
  Formula positions;
  Formula values;
};

class Comparison {
public:
  Comparison(Formulas& formulas, Unknowns& unknowns, Solver& solver, Caveats caveats, Span<const Formula> premises)
      : f_(&formulas), unknowns_(&unknowns), solver_(&solver), caveats_(caveats), normal_(formulas, unknowns),
        path_(formulas.truth(true)), on_numbers_(path_) {
    for (const Formula premise : premises) {
      Formula& kind = premise->is_positional ? path_ : on_numbers_;
      kind = f_->both(kind, premise);
    }
  }

  Doubt premises() const { return {path_, on_numbers_}; }
  /// What has stood in the way so far, the likeliest cause first.
  Span<const Doubt> doubts() const { return doubts_; }

  /// Whether a condition on sizes follows from the premises.
  bool implies(Formula condition) {
    const Formula otherwise = f_->both(path_, f_->complement(condition));
    if (solver_->can_hold(otherwise, Detail::exact) == Truth::no) return true;
    doubts_.push_back({otherwise, on_numbers_});
    return false;
  }

  /// Whether the elements at `index` agree wherever that lies within `shape`, as closely as the rule promises.
  bool sides_agree(Sizes shape, Sizes index, Formula left, Formula right) {
    const Setting inside(path_, within(shape, index));
    return agree(with_fixed_numbers(left, on_numbers_), with_fixed_numbers(right, on_numbers_), true);
  }

private:
  Formula within(Sizes shape, Sizes index) const {
    Formula all = path_;
    for (std::size_t dim = 0; dim < shape.size(); ++dim) all = f_->both(all, f_->within(index[dim], shape[dim]));
    return all;
  }

  /// Puts in each constant that a premise says something is equal to, but for the two zeros of the floats.
  Formula with_fixed_numbers(Formula formula, Formula premise) const {
    const Span<const Formula> parts = premise->operands;
    if (premise->tag == Tag::both) return with_fixed_numbers(with_fixed_numbers(formula, parts[0]), parts[1]);
    for (std::size_t i = 0; premise->tag == Tag::equal && i < 2; ++i) {
      if (parts[i]->tag != Tag::constant || (parts[i]->is(0) && !f_->is_ring(parts[i]->dtype))) continue;
      return f_->replaced(formula, parts[1 - i], parts[i]);
    }
    return formula;
  }

  bool agree(Formula left, Formula right, bool are_results) {
    if (left == right) return true;
    Formula condition = free_condition(left, {});
    if (condition == nullptr) condition = free_condition(right, {});
    if (condition == nullptr) return agree_without_conditions(left, right, are_results);
    return lean::all_of(std::array{true, false}, [&](bool value) {
      const Setting branch(path_, f_->both(path_, value ? condition : f_->complement(condition)));
      return solver_->can_hold(path_, Detail::coarse) == Truth::no ||
             agree(f_->given(left, condition, value), f_->given(right, condition, value), are_results);
    });
  }

  /// The first condition on sizes that depends on no position which is `bound` or which a reduction binds.
  static Formula free_condition(Formula formula, Index bound) {
    if (formula->is_positional) return mentions_any(formula, bound) ? nullptr : formula;
    if (formula->tag == Tag::reduction) bound.append(formula->positions());
    for (const Formula operand : formula->operands) {
      if (const Formula found = free_condition(operand, bound)) return found;
    }
    return nullptr;
  }

  bool agree_without_conditions(Formula left, Formula right, bool are_results) {
    const std::size_t earlier_doubts = doubts_.size();
    std::vector<Formula> leaves;
    const auto simplest = [&](Formula formula) { return normal_(merged(normal_(formula), leaves)); };
    const Formula expected = simplest(left);
    const Formula found = simplest(right);
    Formula differ = f_->complement(f_->identical(expected, found));
    if (!differ->is(0)) {
      if (are_results) differ = f_->both(differ, counts_as_difference(merged(left, leaves), expected, found, leaves));
      differ = f_->both(differ, on_numbers_);
    }
    if (solver_->can_hold(differ, Detail::exact) != Truth::no && solver_->can_hold(path_, Detail::exact) != Truth::no) {
      doubts_.insert(doubts_.begin() + static_cast<std::ptrdiff_t>(earlier_doubts), {path_, differ});
      for (std::size_t i = earlier_doubts + 1; are_results && i < doubts_.size(); ++i) doubts_[i].values = differ;
      return false;
    }
    doubts_.resize(earlier_doubts);
    return true;
  }

  Formula counts_as_difference(Formula left, Formula expected, Formula found, Span<const Formula> leaves) {
    if (f_->over_reals()) return is_defined(left);
    if (!caveats_.finite_only && !caveats_.finite_results) return f_->truth(true);
    Formula counts = f_->both(f_->is_finite(expected), f_->complement(f_->equal(expected, found)));
    for (const Formula leaf : leaves) {
      if (caveats_.finite_only && (leaf->tag == Tag::element || leaf->tag == Tag::number))
        counts = f_->both(counts, f_->is_finite(leaf));
    }
    return counts;
  }

  /// No divisor is 0, of those that are sure to count.
  Formula is_defined(Formula formula) {
    Formula all = f_->truth(true);
    if (formula->tag == Tag::quotient) {
      const Formula divisor = normal_(formula->operands[1]);
      all = f_->complement(f_->equal(divisor, f_->whole(0, divisor->dtype)));
    }
    if (formula->is_leaf() || formula->tag == Tag::choice) return all;
    for (const Formula operand : formula->operands) all = f_->both(all, is_defined(operand));
    return all;
  }

  /// The formula with one of `leaves` for each leaf that is equal to it. The others join the list.
  Formula merged(Formula formula, std::vector<Formula>& leaves) {
    if (!formula->is_leaf()) return f_->changed(formula, [&](Formula operand) { return merged(operand, leaves); });
    if (lean::contains(leaves, formula)) return formula;
    for (const Formula known : leaves) {
      if (are_same_leaf(known, formula)) return known;
    }
    return leaves.emplace_back(formula);
  }

  bool are_same_leaf(Formula a, Formula b) {
    if (a->tag != b->tag || a->dtype != b->dtype || a->bits != b->bits || a->name != b->name ||
        a->sizes.size() != b->sizes.size() || a->operands.size() != b->operands.size())
      return false;
    if (a->tag == Tag::element) return are_same_element(a, b);
    if (a->tag == Tag::reduction) return are_same_reduction(a, b);
    return implies(same_sizes(a->sizes, b->sizes)) &&
           lean::equal(a->operands, b->operands, [&](Formula x, Formula y) { return agree(x, y, false); });
  }

  Formula same_sizes(Sizes a, Sizes b) const {
    Formula all = f_->truth(true);
    for (std::size_t i = 0; i < a.size(); ++i) all = f_->both(all, f_->same(a[i], b[i]));
    return all;
  }

  /// A reshape divides, which flattening its index undoes.
  bool are_same_element(Formula a, Formula b) {
    const Size distance = flattened(a->bounds(), a->positions()) - flattened(b->bounds(), b->positions());
    if (distance == 0) return true;
    const bool is_reshaped = divides(a->positions()) || divides(b->positions());
    return implies(is_reshaped ? f_->same(distance, 0) : same_sizes(a->positions(), b->positions()));
  }

  static bool divides(Sizes index) {
    return index.size() > 1 && lean::any_of(terms(index.back()), [](const Term& term) {
             return lean::contains(term.atoms, AtomKind::floor_div, &Atom::kind);
           });
  }

  /// A sum may run over its positions in any order.
  bool are_same_reduction(Formula a, Formula b) {
    const Index shared = unknowns_->positions(a->bounds());
    const Formula body = body_on(a, shared);
    std::vector<std::size_t> order(shared.size());
    std::iota(order.begin(), order.end(), 0);
    for (const bool has_to_be_spelled_alike : {true, false}) {
      do {
        Index index;
        Shape bounds;
        for (const std::size_t i : order) index.push_back(shared[i]), bounds.push_back(a->bounds()[i]);
        if (lean::equal(bounds, b->bounds()) != has_to_be_spelled_alike || !implies(same_sizes(bounds, b->bounds())))
          continue;
        const Setting inside(path_, within(a->bounds(), shared));
        if (agree(body, body_on(b, index), false)) return true;
      } while (a->name == sum_name && std::next_permutation(order.begin(), order.end()));
    }
    return false;
  }

  Formula body_on(Formula reduction, Sizes index) const {
    Substitution renamed(*f_, *unknowns_);
    for (std::size_t i = 0; i < index.size(); ++i) renamed.set(sole_atom(reduction->positions()[i]), index[i]);
    return renamed(reduction->operands[0]);
  }

  Formulas* f_;
  Unknowns* unknowns_;
  Solver* solver_;
  Caveats caveats_;
  NormalForm normal_;
  /// The premises on sizes, and what holds on the way to the formulas at hand.
  Formula path_;
  Formula on_numbers_;
  std::vector<Doubt> doubts_;
};

} // namespace graft::detail::proof
