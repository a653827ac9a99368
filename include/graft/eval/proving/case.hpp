// Builds both sides of a rule for one case, compares them, and turns the solver's values into an instance.
#pragma once

#include <graft/eval/proving/comparison.hpp>
#include <graft/eval/proving/right_side.hpp>
#include <graft/pattern/rules.hpp>

namespace graft::detail::proof {

class Case {
public:
  Case(Workshop& shop, Semantics& semantics, Solver& solver, RuleSpan rule, Sweep sweep)
      : scene_(shop), builder_(scene_, semantics), open_(builder_, sweep), left_(builder_, open_, rule.literals),
        solved_(shop.formulas, shop.unknowns), solver_(&solver), rule_(rule) {}

  const std::string& blind_spot() const { return scene_.blind_spot; }
  bool has_free_list() const { return open_.has_free_list(); }
  bool assumes_small_numbers() const { return scene_.assumes_small_numbers; }
  std::size_t input_count() const { return open_.inputs().size(); }

  /// The engine refuses a replacement of another type, so that too is a premise.
  void build() {
    const RuleTable& table = rule_.tables.front();
    replaced_ = left_.build(table.left.front());
    void_unless(open_.reaches_level());
    if (!open_.has_its_dtypes()) throw Void{!open_.has_enough_inputs()};
    left_writes_ = builder_.writes;
    replacements_ = depending_on_dtypes([&] { return RightSide(builder_, left_, table, rule_.literals).build(); });
    if (replacements_.size() != replaced_.size()) throw Void{};
    for (std::size_t i = 0; i < replaced_.size(); ++i) {
      const Arg& before = replaced_[i];
      const Arg& after = replacements_[i];
      if (!before.is_tensor()) give_up("it replaces a number");
      if (!after.is_tensor() || before.rank() != after.rank() || before.dtype() != after.dtype()) throw Void{};
      for (std::size_t dim = 0; dim < before.rank(); ++dim)
        scene_.assume(scene_.f.same(before.size(dim), after.size(dim)));
    }
    comparison_.emplace(scene_.f, scene_.shop.unknowns, *solver_, table.caveats, solved_premises());
  }

  /// The engine drops a write only where nobody can see it, but it does not look at what a kept one writes.
  bool is_proved() {
    for (std::size_t i = 0; i < replaced_.size(); ++i) {
      if (!agree(scene_.tensor(replaced_[i]), scene_.tensor(replacements_[i]))) return false;
    }
    const auto is_same_write = [&](const SymbolicBuilder::Write& a, const SymbolicBuilder::Write& b) {
      return a.target == b.target && lean::equal(a.written->shape, b.written->shape) && agree(*a.written, *b.written);
    };
    if (!builder_.writes.empty() && !lean::equal(left_writes_, builder_.writes, is_same_write))
      give_up("its right side writes what its left side does not");
    return lean::all_of(scene_.needs, [&](Formula need) { return comparison_->implies(solved_(need)); });
  }

  Doubt premises() const { return comparison_->premises(); }
  Span<const Doubt> doubts() const { return comparison_->doubts(); }

  /// One as small as the solver finds, with its arguments in `arena`.
  std::optional<Instance> instance_at(const Doubt& doubt, Arena& arena) {
    std::vector<Formula> leaves;
    add_leaves(doubt.values, leaves);
    Shape sizes;
    for (const Arg& input : open_.inputs()) sizes.append(solved_(input.shape()));
    const std::size_t dim_count = sizes.size();
    for (const LeftSide::Node& node : left_.nodes()) {
      for_each_leaf(Arg::list(node.args), [&](const Arg& leaf) {
        if (leaf.tag() == ArgTag::symbolic) sizes.push_back(solved_(leaf.as_size()));
        else if (is_unknown_number(leaf) && !lean::contains(leaves, scene_.number(leaf)))
          leaves.push_back(scene_.number(leaf));
      });
    }
    const std::size_t bounded_count = sizes.size();
    for (const Formula leaf : leaves) {
      if (leaf->tag == Tag::element) sizes.push_back(flattened(leaf->bounds(), leaf->positions()));
    }
    const auto values = solver_->example(doubt.values, {}, leaves);
    for (const auto& [least, most] : {std::pair<Long, Long>{2, 5}, {1, 70}, {1, 5000}, {1, 200'000}, {0, 5000}}) {
      Formula is_small = doubt.positions;
      for (std::size_t i = 0; i < bounded_count; ++i) {
        is_small = scene_.f.both(is_small, scene_.f.at_most(i < dim_count ? least : -most, sizes[i]));
        is_small = scene_.f.both(is_small, scene_.f.at_most(sizes[i], most));
      }
      if (const auto integers = values ? solver_->example(is_small, sizes, {}) : std::nullopt)
        return instance_of({sizes, *integers, leaves, *values}, arena);
    }
    return std::nullopt;
  }

private:
  /// What the solver has found for each of some sizes and leaves.
  struct Values {
    Sizes sizes;
    Span<const Arg> of_sizes;
    Span<const Formula> leaves;
    Span<const Arg> of_leaves;

    Long of(Size size) const {
      return of_sizes[static_cast<std::size_t>(lean::find(sizes, size) - sizes.begin())].as_int();
    }
    Arg of(Formula leaf) const {
      return of_leaves[static_cast<std::size_t>(lean::find(leaves, leaf) - leaves.begin())];
    }
  };

  /// An equation that can be solved for a symbol removes it, so that most equal sizes are spelled alike.
  std::vector<Formula> solved_premises() {
    std::vector<Formula> premises = scene_.premises;
    for (const Formula given : scene_.premises) {
      const Formula premise = given->tag == Tag::zero ? solved_(given) : given;
      if (premise->tag != Tag::zero) continue;
      const Atom* symbol = nullptr;
      for (const Term& term : terms(premise->sizes[0])) {
        const Atom* const atom = term.atoms.size() == 1 ? term.atoms[0] : nullptr;
        if (atom != nullptr && atom->kind == AtomKind::symbol && solved_for(atom, premise->sizes[0]) &&
            (symbol == nullptr || atom->range.low < symbol->range.low))
          symbol = atom;
      }
      if (symbol == nullptr) continue;
      const Size value = *solved_for(symbol, premise->sizes[0]);
      solved_.set(symbol, value);
      if (symbol->range.low == 0) premises.push_back(scene_.f.at_most(0, value));
    }
    for (Formula& premise : premises) {
      premise = solved_(premise);
      if (premise->is(0)) throw Void{};
    }
    return premises;
  }

  bool agree(const SymbolicTensor& before, const SymbolicTensor& after) {
    const Index index = scene_.shop.unknowns.positions(before.shape);
    const Formula expected = before.at(index);
    const Formula found = after.at(index);
    return expected == found ||
           comparison_->sides_agree(solved_(before.shape), index, solved_(expected), solved_(found));
  }

  static void add_leaves(Formula formula, std::vector<Formula>& leaves) {
    if (formula->is_leaf() && !lean::contains(leaves, formula)) leaves.push_back(formula);
    for (const Formula operand : formula->is_leaf() ? Span<const Formula>() : formula->operands)
      add_leaves(operand, leaves);
  }

  std::optional<Instance> instance_of(const Values& values, Arena& arena) {
    Instance instance;
    HashMap<std::size_t, std::size_t> ids;
    for (const Arg& input : open_.inputs()) {
      InstanceInput made{.dtype = input.dtype(), .name = left_.name_of(input)};
      for (const Size size : input.shape()) made.shape.push_back(values.of(solved_(size)));
      if (product(made.shape) > 64 * Instance::most_elements) return std::nullopt;
      made.values.assign(static_cast<std::size_t>(lean::max<Long>(product(made.shape), 1)), 1);
      for (const Formula leaf : values.leaves) {
        if (leaf->tag != Tag::element || std::cmp_not_equal(leaf->bits, instance.entries.size())) continue;
        const auto at = static_cast<std::size_t>(values.of(flattened(leaf->bounds(), leaf->positions())));
        if (at < made.values.size()) made.values[at] = values.of(leaf).as_double();
      }
      ids[id_of(input)] = Instance::id(instance.entries.size(), 0);
      instance.entries.push_back({.input = made});
    }
    const auto concrete = [&](const Arg& leaf) -> Arg {
      if (leaf.is_tensor()) return Arg::operand(nullptr, ids[id_of(leaf)]);
      if (leaf.tag() == ArgTag::symbolic) return values.of(solved_(leaf.as_size()));
      return leaf.is_operand() ? values.of(scene_.number(leaf)) : leaf;
    };
    for (const LeftSide::Node& node : left_.nodes()) {
      const Span<const Arg> args = map_leaves(Arg::list(node.args), arena, concrete).items();
      for (std::size_t i = 0; i < node.results.items().size(); ++i) {
        if (const Arg& result = node.results.items()[i]; result.is_tensor())
          ids[id_of(result)] = Instance::id(instance.entries.size(), i);
      }
      instance.entries.push_back({.op = node.op, .args = {args.begin(), args.end()}});
    }
    for (const Arg& output : replaced_) instance.outputs.push_back(concrete(output));
    return instance;
  }

  Scene scene_;
  SymbolicBuilder builder_;
  OpenArguments open_;
  LeftSide left_;
  Substitution solved_;
  Solver* solver_;
  RuleSpan rule_;
  std::vector<Arg> replaced_;
  std::vector<Arg> replacements_;
  std::vector<SymbolicBuilder::Write> left_writes_;
  std::optional<Comparison> comparison_;
};

} // namespace graft::detail::proof
