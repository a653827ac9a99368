// Multiplies out the sums and products of integers and of reals, so that equal polynomials are spelled alike.
#pragma once

#include <algorithm>
#include <graft/eval/proving/unknowns.hpp>
#include <map>
#include <vector>

namespace graft::detail::proof {

/// In the result a sum over positions has a product for its body, all of whose factors depend on those positions.
class NormalForm {
public:
  NormalForm(Formulas& formulas, Unknowns& unknowns) : f_(&formulas), unknowns_(&unknowns) {}

  Formula operator()(Formula formula) {
    if (formula->operands.empty() || formula->is_positional) return formula;
    if (const Formula* const known = done_.find(formula)) return *known;
    const Formula made = f_->is_ring(formula->dtype) ? joined(expanded(formula), formula->dtype) : factor(formula);
    return done_[formula] = made;
  }

private:
  /// `coefficient` times the sum of the product of the factors, over the positions.
  struct Summand {
    Long coefficient = 1;
    std::vector<Formula> factors{};
    Index positions{};
    Shape bounds{};
  };
  using Summands = std::vector<Summand>;

  static constexpr std::size_t most_summands = 512;

  /// The inside of a leaf is left to whoever compares it with another.
  Formula factor(Formula formula) {
    return formula->is_leaf() ? formula : f_->changed(formula, [&](Formula operand) { return (*this)(operand); });
  }

  Summands expanded(Formula formula) {
    const Span<const Formula> parts = formula->operands;
    if (formula->tag == Tag::constant && std::abs(formula->value()) < 0x1p31 &&
        formula->is(std::trunc(formula->value())))
      return {{static_cast<Long>(formula->value())}};
    if (formula->tag == Tag::negative) return multiplied({{-1}}, expanded(parts[0]), formula->dtype);
    if (formula->tag == Tag::product) return multiplied(expanded(parts[0]), expanded(parts[1]), formula->dtype);
    if (formula->tag == Tag::function && formula->name == exp_name) return {exponential(parts[0])};
    Summands all;
    if (formula->tag == Tag::sum) {
      all = expanded(parts[0]);
      for (Summand& summand : expanded(parts[1])) all.push_back(std::move(summand));
    } else if (formula->tag == Tag::reduction && formula->name == sum_name) {
      add_sum(all, formula->positions(), formula->bounds(), parts[0]);
    } else {
      all.push_back({1, {factor(formula)}});
    }
    return all;
  }

  /// exp(a + b) = exp(a) * exp(b)
  Summand exponential(Formula exponent) {
    Summand product;
    for (const Summand& summand : expanded(exponent)) {
      const Formula part = joined({summand}, exponent->dtype);
      if (!part->is(0)) product.factors.push_back(f_->function(exp_name, exponent->dtype, {&part, 1}));
    }
    return product;
  }

  Summands multiplied(const Summands& left, const Summands& right, Dtype dtype) {
    if (left.size() * right.size() > most_summands) give_up("its products are too long to multiply out");
    Summands all;
    for (const Summand& a : left) {
      for (const Summand& given : right) {
        const Summand b = a.positions.empty() ? given : on_new_positions(given);
        Summand& both = all.emplace_back(a);
        if (__builtin_mul_overflow(a.coefficient, b.coefficient, &both.coefficient) ||
            (category(dtype) == Category::floating && std::abs(static_cast<double>(both.coefficient)) > 0x1p40))
          give_up("its constants are too large to multiply out");
        both.factors.insert(both.factors.end(), b.factors.begin(), b.factors.end());
        both.positions.append(b.positions);
        both.bounds.append(b.bounds);
      }
    }
    return all;
  }

  Summand on_new_positions(Summand summand) {
    if (summand.positions.empty()) return summand;
    const Index fresh = unknowns_->positions(summand.bounds);
    Substitution renamed(*f_, *unknowns_);
    for (std::size_t i = 0; i < fresh.size(); ++i) renamed.set(sole_atom(summand.positions[i]), fresh[i]);
    for (Formula& one : summand.factors) one = renamed(one);
    summand.positions = fresh;
    return summand;
  }

  /// A sum whose body changes at some position is the sum up to there, and the sum from there on.
  void add_sum(Summands& all, Sizes positions, Sizes bounds, Formula body) {
    for (std::size_t i = 0; i < positions.size(); ++i) {
      const Formula condition = threshold_in(body, positions, i);
      if (condition == nullptr) continue;
      const Size cut = clamped(condition->sizes[0] + positions[i] + 1, 0, bounds[i]);
      for (const bool is_before : {true, false}) {
        Index own(positions);
        Shape lengths(bounds);
        lengths[i] = is_before ? cut : bounds[i] - cut;
        own[i] = unknowns_->positions({&lengths[i], 1})[0];
        Substitution moved(*f_, *unknowns_);
        moved.set(sole_atom(positions[i]), is_before ? own[i] : own[i] + cut);
        add_sum(all, own, lengths, moved(f_->given(body, condition, is_before)));
      }
      return;
    }
    for (Summand& summand : expanded(body)) {
      summand.positions.append(positions);
      summand.bounds.append(bounds);
      all.push_back(std::move(summand));
    }
  }

  /// A condition that the position of that number is at most something which no sum varies.
  static Formula threshold_in(Formula formula, Sizes positions, std::size_t which) {
    if (formula->is_leaf() || formula->is_positional) return nullptr;
    if (formula->tag == Tag::choice && formula->operands[0]->tag == Tag::nonnegative &&
        !mentions_any(formula->operands[0]->sizes[0] + positions[which], positions))
      return formula->operands[0];
    for (const Formula operand : formula->operands) {
      if (const Formula found = threshold_in(operand, positions, which)) return found;
    }
    return nullptr;
  }

  Formula product_of(std::vector<Formula> factors, Dtype dtype) {
    std::ranges::sort(factors, {}, &FormulaNode::id);
    Formula product = f_->whole(1, dtype);
    for (const Formula one : factors) product = f_->product(product, one);
    return product;
  }

  /// Without its coefficient.
  Formula formula_of(const Summand& summand, Dtype dtype) {
    std::vector<Formula> outer;
    std::vector<Formula> inner;
    for (const Formula one : summand.factors) (mentions_any(one, summand.positions) ? inner : outer).push_back(one);
    const Formula body = product_of(inner, dtype);
    Index positions;
    Shape bounds;
    for (std::size_t i = 0; i < summand.positions.size(); ++i) {
      if (mentions(body, sole_atom(summand.positions[i]))) {
        positions.push_back(summand.positions[i]);
        bounds.push_back(summand.bounds[i]);
      } else {
        outer.push_back(f_->cast(f_->integer(summand.bounds[i]), dtype));
      }
    }
    if (!positions.empty()) outer.push_back(f_->reduction(sum_name, positions, bounds, body));
    return product_of(outer, dtype);
  }

  Formula joined(const Summands& summands, Dtype dtype) {
    std::map<std::size_t, std::pair<Formula, Long>> by_id;
    for (const Summand& summand : summands) {
      if (summand.bounds.contains(0)) continue;
      const Formula product = formula_of(summand, dtype);
      Long& coefficient = by_id.try_emplace(product->id, product, 0).first->second.second;
      coefficient = wrapping_sum(coefficient, summand.coefficient);
    }
    Formula total = f_->whole(0, dtype);
    for (const auto& [id, summand] : by_id) {
      const Formula coefficient = f_->whole(summand.second, dtype);
      if (!coefficient->is(0)) total = f_->sum(total, f_->product(coefficient, summand.first));
    }
    return total;
  }

  Formulas* f_;
  Unknowns* unknowns_;
  HashMap<Formula, Formula> done_;
};

} // namespace graft::detail::proof
