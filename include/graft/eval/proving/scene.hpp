// One case of a rule: its ops, ranks, dims and dtypes are fixed, and its sizes, numbers and elements are unknown.
#pragma once

#include <deque>
#include <functional>
#include <graft/eval/proving/choices.hpp>
#include <graft/eval/proving/unknowns.hpp>
#include <graft/graph/store.hpp>
#include <graft/pattern/table/table.hpp>
#include <vector>

namespace graft::detail::proof {

/// The longest list of tensors, and of results, in a proof.
inline constexpr std::size_t longest_list = 3;

using Elements = std::function<Formula(const Index&)>;

/// A tensor, or a number as one without dims.
struct SymbolicTensor {
  Dtype dtype;
  Shape shape;
  Elements at;
  /// The number of the value in whose storage it may lie.
  std::size_t owner = 0;
  /// Over the reals: a hash of the calls that have made it, and whether one of those may round.
  std::uint64_t history = 0;
  bool is_rounded = false;

  std::size_t rank() const { return shape.size(); }
  /// Its element at an index of a shape that it is broadcast to.
  Formula broadcast_at(Sizes wider, Sizes index) const { return at(broadcast_index(shape, wider, index)); }
};

/// What outlasts the cases of a rule.
struct Workshop {
  Workshop(const Context& context, bool over_reals) : store(context), formulas(over_reals), unknowns(store.symbols()) {}

  Store store;
  Formulas formulas;
  Unknowns unknowns;
  /// The ops, ranks, dims and lengths on the left side.
  Choices structure;
  /// Within one structure: the dtypes, and all that may depend on them.
  Choices variants;
  /// The number of calls that its cases have made.
  std::size_t calls = 0;
  /// The ops that each `any_op` stands for.
  HashMap<const Head*, Vector<const OpInfo*>> families;
};

class Scene {
public:
  explicit Scene(Workshop& workshop) : shop(workshop), f(workshop.formulas) {
    shop.unknowns.start_case();
    f.start_case();
  }

  Workshop& shop;
  Formulas& f;
  Arena arena;
  bool is_on_the_left = true;
  /// What the case assumes, and what the right side needs in order to run.
  std::vector<Formula> premises;
  std::vector<Formula> needs;
  /// The latest thing that the case knows nothing of, which is the likely cause if no proof is found.
  std::string blind_spot;
  /// It has taken the integers that the rule multiplies for small.
  bool assumes_small_numbers = false;

  void assume(Formula condition) {
    if (condition->is(0)) throw Void{};
    if (condition->tag == Tag::both) assume(condition->operands[0]), assume(condition->operands[1]);
    else if (condition->tag != Tag::constant) premises.push_back(condition);
  }

  /// For what a kernel checks, but inference does not.
  void need(Formula condition) {
    if (is_on_the_left) assume(condition);
    else needs.push_back(condition);
  }

  /// Makes a case of each answer.
  bool decide(Formula condition) {
    if (condition->tag == Tag::constant) return !condition->is(0);
    if (lean::contains(premises, condition)) return true;
    if (lean::contains(premises, f.complement(condition))) return false;
    const bool holds = choices().choose(2) == 0;
    assume(holds ? condition : f.complement(condition));
    return holds;
  }

  Choices& choices() const { return is_on_the_left ? shop.structure : shop.variants; }

  Arg add_tensor(SymbolicTensor tensor) {
    const Type type{.dtype = tensor.dtype, .shape = arena.copy<Size>(tensor.shape)};
    return add(type, std::move(tensor));
  }

  /// An int64 or a float64, which is known only at run time as far as a declaration can tell.
  Arg add_number(Formula value) {
    if (value->tag == Tag::constant) return value->is_float() ? Arg(value->value()) : Arg(value->bits);
    const Type type =
        value->is_float() ? Type{.kind = TypeKind::real, .dtype = Dtype::f64} : integer_type(shop.unknowns.integer());
    return add(type, {value->dtype, {}, [value](const Index&) { return value; }});
  }

  /// It lives as long as the case.
  SymbolicTensor& tensor(const Arg& arg) {
    if (arg.is_operand()) return values_[id_of(arg)];
    return values_.emplace_back(SymbolicTensor{arg.dtype(), {}, [this, arg](const Index&) { return number(arg); }});
  }

  Formula number(const Arg& arg) {
    if (arg.is_operand()) return values_[id_of(arg)].at({});
    if (arg.tag() == ArgTag::boolean) return f.truth(arg.as_bool());
    return arg.tag() == ArgTag::real ? f.real(arg.as_double(), Dtype::f64) : f.integer(arg.as_size());
  }

  std::size_t value_count() const { return values_.size(); }

  Arg list(Span<const Arg> items) { return Arg::list(arena.copy(items)); }

private:
  Arg add(const Type& type, SymbolicTensor tensor) {
    tensor.history = tensor.owner = values_.size();
    values_.push_back(std::move(tensor));
    return Arg::operand(arena.make(type), values_.size() - 1);
  }

  std::deque<SymbolicTensor> values_;
};

/// Whether it is a size or a number that a case leaves unknown.
inline bool is_unknown_number(const Arg& arg) {
  return arg.tag() == ArgTag::symbolic || (arg.is_operand() && !arg.is_tensor());
}

bool any_leaf(const Arg& arg, const auto& test) {
  bool found = false;
  for_each_leaf(arg, [&](const Arg& leaf) { found = found || lean::invoke(test, leaf); });
  return found;
}

} // namespace graft::detail::proof
