// Makes formulas, each in its simplest spelling. Every simplification here is exact in IEEE arithmetic.
#pragma once

#include <graft/define/algebra.hpp>
#include <graft/eval/elements.hpp>
#include <graft/eval/proving/formula.hpp>
#include <graft/eval/proving/stops.hpp>

namespace graft::detail::proof {

class Formulas {
public:
  /// Over the reals, all floats are one dtype and nothing is rounded.
  explicit Formulas(bool over_reals) : over_reals_(over_reals) {}

  void start_case() { steps_ = 0; }

  bool over_reals() const { return over_reals_; }
  /// Whether its sums and products may be regrouped.
  bool is_ring(Dtype dtype) const {
    return category(dtype) == Category::integer || (over_reals_ && category(dtype) == Category::floating);
  }

  // Constants and leaves.

  Formula truth(bool value) { return made({.bits = value ? 1 : 0}); }

  /// Wrapped or rounded to the dtype.
  Formula whole(Long value, Dtype dtype) {
    if (dtype == Dtype::boolean) return truth(value != 0);
    if (category(dtype) == Category::floating)
      return real(sort(dtype) == Dtype::f64 ? static_cast<double>(value) : static_cast<float>(value), dtype);
    const std::size_t spare = 64 - 8 * byte_size(dtype);
    const std::uint64_t raised = wrapping(value) << spare;
    return made({.dtype = dtype,
                 .bits = dtype == Dtype::u8 ? static_cast<Long>(raised >> spare) : static_cast<Long>(raised) >> spare});
  }

  Formula real(double value, Dtype dtype) {
    if (dtype == Dtype::boolean) return truth(value != 0);
    if (category(dtype) != Category::floating) return whole(truncated(value), dtype);
    if (over_reals_ && !std::isfinite(value)) give_up("it has an infinity or a NaN, which the reals lack");
    if (over_reals_) value += 0.0;
    else if (dtype == Dtype::f32) value = convert<float>(value);
    else if (dtype == Dtype::f16) value = convert<double>(convert<Eigen::half>(value));
    else if (dtype == Dtype::bf16) value = convert<double>(convert<Eigen::bfloat16>(value));
    return made({.dtype = dtype, .bits = std::bit_cast<Long>(value)});
  }

  /// If it is an integer, its case must assume `is_exact_as_double`.
  Formula number(std::size_t which, Dtype dtype) { return made({Tag::number, dtype, static_cast<Long>(which)}); }

  Formula element(std::size_t input, Dtype dtype, Sizes shape, Index index) {
    index.append(shape);
    return made({Tag::element, dtype, static_cast<Long>(input), "", {}, index});
  }

  Formula integer(Size size) {
    if (size.is_constant()) return whole(*size.constant(), Dtype::i64);
    return made({Tag::integer, Dtype::i64, 0, "", {}, {&size, 1}});
  }

  /// Each position runs from 0 up to its bound.
  Formula reduction(std::string_view name, Index positions, Sizes bounds, Formula body) {
    positions.append(bounds);
    return made({Tag::reduction, body->dtype, 0, name, {&body, 1}, positions});
  }

  Formula call(std::string_view name, Dtype dtype, Span<const Formula> operands, Sizes sizes) {
    return made({Tag::call, dtype, 0, name, operands, sizes});
  }

  Formula function(std::string_view name, Dtype dtype, Span<const Formula> operands) {
    return made({Tag::function, dtype, 0, name, operands});
  }

  // Conditions on sizes.

  Formula at_most(Size a, Size b) {
    const Truth known = graft::at_most(a, b);
    return known != Truth::unknown ? truth(known == Truth::yes) : on_size(Tag::nonnegative, b - a);
  }

  Formula same(Size a, Size b) {
    const Truth known = graft::equal(a, b);
    if (known != Truth::unknown) return truth(known == Truth::yes);
    const Size difference = a - b;
    return on_size(Tag::zero, terms(difference)[0].coefficient < 0 ? -difference : difference);
  }

  Formula within(Size position, Size bound) { return both(at_most(0, position), at_most(position + 1, bound)); }

  // Logic.

  Formula complement(Formula a) {
    if (a->tag == Tag::constant) return a->dtype == Dtype::boolean ? truth(a->bits == 0) : whole(~a->bits, a->dtype);
    return a->tag == Tag::complement ? a->operands[0] : of(Tag::complement, a->dtype, {a});
  }
  Formula both(Formula a, Formula b) { return connected(Tag::both, false, a, b); }
  Formula either(Formula a, Formula b) { return connected(Tag::either, true, a, b); }

  Formula choice(Formula condition, Formula then, Formula otherwise) {
    if (condition->tag == Tag::constant || then == otherwise) return condition->is(0) ? otherwise : then;
    if (condition->tag == Tag::complement) return choice(condition->operands[0], otherwise, then);
    return of(Tag::choice, then->dtype, {condition, then, otherwise});
  }

  // Arithmetic, on operands of one dtype.

  /// A float of 16 bits is made from a float32, and read as one.
  Formula cast(Formula a, Dtype dtype) {
    dtype = sort(dtype);
    if (a->dtype == dtype) return a;
    if (a->tag == Tag::constant) return a->is_float() ? real(a->value(), dtype) : whole(a->bits, dtype);
    if (dtype == Dtype::boolean) return complement(equal(a, whole(0, a->dtype)));
    if (a->dtype == Dtype::boolean) return choice(a, whole(1, dtype), whole(0, dtype));
    if (a->tag == Tag::choice && a->operands[1]->tag == Tag::constant)
      return choice(a->operands[0], cast(a->operands[1], dtype), cast(a->operands[2], dtype));
    if (category(dtype) == Category::floating && !over_reals_ && is_small_integer(a)) {
      if (dtype != Dtype::f64) return cast(cast(a, Dtype::f64), dtype);
      if (a->tag == Tag::negative)
        return choice(equal(a->operands[0], whole(0, a->dtype)), whole(0, dtype),
                      negative(cast(a->operands[0], dtype)));
    }
    if ((is_narrow_float(a->dtype) || is_narrow_float(dtype)) && a->dtype != Dtype::f32 && dtype != Dtype::f32)
      return cast(cast(a, Dtype::f32), dtype);
    if (a->tag == Tag::cast && keeps_value(a->operands[0]->dtype, a->dtype) &&
        (a->operands[0]->dtype == dtype || !is_narrow_float(a->operands[0]->dtype)))
      return cast(a->operands[0], dtype);
    if (a->is_float() && category(dtype) == Category::floating) {
      if (a->tag == Tag::negative) return negative(cast(a->operands[0], dtype));
      if (a->tag == Tag::magnitude) return magnitude(cast(a->operands[0], dtype));
    }
    return of(Tag::cast, dtype, {a});
  }

  Formula sum(Formula a, Formula b) {
    if (a->dtype == Dtype::boolean) return either(a, b);
    if (is_neutral_in_sums(a) || is_neutral_in_sums(b)) return is_neutral_in_sums(a) ? b : a;
    if (b->is(0)) std::swap(a, b);
    return a->is(0) ? choice(equal(a, b), a, b) : commuting(Tag::sum, a->dtype, a, b);
  }

  Formula product(Formula a, Formula b) {
    if (a->dtype == Dtype::boolean) return both(a, b);
    if (a->is(1) || b->is(1)) return a->is(1) ? b : a;
    if (a->is(-1) || b->is(-1)) return negative(a->is(-1) ? b : a);
    if (a->tag == Tag::negative) return negative(product(a->operands[0], b));
    if (b->tag == Tag::negative) return negative(product(a, b->operands[0]));
    if (a == b && a->tag == Tag::magnitude) return product(a->operands[0], a->operands[0]);
    return commuting(Tag::product, a->dtype, a, b);
  }

  /// Of floats. Over the reals its dividend is 1.
  Formula quotient(Formula a, Formula b) {
    if (b->tag == Tag::constant && is_power_of_two(b->value()) && real(1 / b->value(), b->dtype)->is(1 / b->value()) &&
        is_power_of_two(1 / b->value()))
      return product(a, real(1 / b->value(), b->dtype));
    if (over_reals_ && !a->is(1)) return product(a, quotient(whole(1, a->dtype), b));
    return of(Tag::quotient, a->dtype, {a, b});
  }

  Formula negative(Formula a) {
    if (a->tag == Tag::constant)
      return a->is_float() ? real(-a->value(), a->dtype) : whole(static_cast<Long>(-wrapping(a->bits)), a->dtype);
    return a->tag == Tag::negative ? a->operands[0] : of(Tag::negative, a->dtype, {a});
  }

  Formula magnitude(Formula a) {
    if (a->dtype == Dtype::boolean || a->dtype == Dtype::u8 || a->tag == Tag::magnitude) return a;
    return a->tag == Tag::negative ? magnitude(a->operands[0]) : of(Tag::magnitude, a->dtype, {a});
  }

  Formula less(Formula a, Formula b) {
    if (a->dtype == Dtype::boolean) return both(complement(a), b);
    if (a->tag == Tag::constant && b->tag == Tag::constant)
      return truth(a->is_float() ? a->value() < b->value() : a->bits < b->bits);
    return a == b ? truth(false) : of(Tag::less, Dtype::boolean, {a, b});
  }

  /// As `==`: no NaN equals itself, and the zeros are equal.
  Formula equal(Formula a, Formula b) {
    if (a->tag == Tag::constant && b->tag == Tag::constant) return truth(a->is_float() ? a->is(b->value()) : a == b);
    return a == b && (over_reals_ || !a->is_float()) ? truth(true) : commuting(Tag::equal, Dtype::boolean, a, b);
  }

  /// To the bit, but any NaN is like any other.
  Formula identical(Formula a, Formula b) {
    return a == b ? truth(true) : commuting(Tag::identical, Dtype::boolean, a, b);
  }

  Formula less_or_equal(Formula a, Formula b) { return either(less(a, b), equal(a, b)); }
  Formula is_exact_as_double(Formula integer) {
    constexpr Long most = Long{1} << 53;
    return both(less(whole(-most, Dtype::i64), integer), less(integer, whole(most, Dtype::i64)));
  }
  Formula is_nan(Formula a) { return complement(equal(a, a)); }
  Formula is_finite(Formula a) {
    if (over_reals_ || !a->is_float()) return truth(true);
    return less(magnitude(a), real(std::numeric_limits<double>::infinity(), a->dtype));
  }

  /// The formula with other parts.
  Formula rebuilt(Formula model, Span<const Formula> parts, Sizes sizes) {
    if (lean::equal(parts, model->operands) && lean::equal(sizes, model->sizes)) return model;
    switch (model->tag) {
    case Tag::constant:
    case Tag::number:
    case Tag::element:
    case Tag::reduction:
    case Tag::call:
    case Tag::function: break;
    case Tag::integer: return integer(sizes[0]);
    case Tag::nonnegative: return at_most(0, sizes[0]);
    case Tag::zero: return same(sizes[0], 0);
    case Tag::complement: return complement(parts[0]);
    case Tag::both: return both(parts[0], parts[1]);
    case Tag::either: return either(parts[0], parts[1]);
    case Tag::choice: return choice(parts[0], parts[1], parts[2]);
    case Tag::cast: return cast(parts[0], model->dtype);
    case Tag::sum: return sum(parts[0], parts[1]);
    case Tag::product: return product(parts[0], parts[1]);
    case Tag::quotient: return quotient(parts[0], parts[1]);
    case Tag::negative: return negative(parts[0]);
    case Tag::magnitude: return magnitude(parts[0]);
    case Tag::less: return less(parts[0], parts[1]);
    case Tag::equal: return equal(parts[0], parts[1]);
    case Tag::identical: return identical(parts[0], parts[1]);
    }
    return made({model->tag, model->dtype, model->bits, model->name, parts, sizes});
  }

  /// The formula with what `change` makes of each operand.
  Formula changed(Formula model, FunctionRef<Formula(Formula)> change) {
    SmallVector<Formula, 4> parts;
    for (const Formula operand : model->operands) parts.push_back(change(operand));
    return rebuilt(model, parts, model->sizes);
  }

  /// The formula where the condition has that value.
  Formula given(Formula formula, Formula condition, bool value) { return replaced(formula, condition, truth(value)); }

  Formula replaced(Formula formula, Formula part, Formula by) {
    return formula == part ? by : changed(formula, [&](Formula operand) { return replaced(operand, part, by); });
  }

private:
  Dtype sort(Dtype dtype) const { return over_reals_ && category(dtype) == Category::floating ? Dtype::f64 : dtype; }

  static bool keeps_value(Dtype from, Dtype to) {
    return category(from) == category(to) && promote_types(from, to) == to;
  }
  static bool is_small_integer(Formula a) {
    return a->tag == Tag::negative ? is_small_integer(a->operands[0]) : a->tag == Tag::number && !a->is_float();
  }
  static bool is_power_of_two(double value) {
    int exponent = 0;
    return std::abs(std::frexp(value, &exponent)) == 0.5;
  }
  bool is_neutral_in_sums(Formula a) const { return a->is(0) && (is_ring(a->dtype) || std::signbit(a->value())); }

  /// `decisive` from either operand is the answer.
  Formula connected(Tag tag, bool decisive, Formula a, Formula b) {
    if (b->tag == Tag::constant) std::swap(a, b);
    if (a->tag == Tag::constant && a->dtype == Dtype::boolean) return (a->bits != 0) == decisive ? a : b;
    return a == b ? a : commuting(tag, a->dtype, a, b);
  }

  Formula commuting(Tag tag, Dtype dtype, Formula a, Formula b) {
    return a->id <= b->id ? of(tag, dtype, {a, b}) : of(tag, dtype, {b, a});
  }
  Formula of(Tag tag, Dtype dtype, std::initializer_list<Formula> operands) {
    return made({tag, dtype, 0, "", {operands.begin(), operands.size()}});
  }
  Formula on_size(Tag tag, Size size) { return made({tag, Dtype::boolean, 0, "", {}, {&size, 1}}); }

  Formula made(FormulaNode node) {
    constexpr std::size_t most_steps = 300'000;
    if (++steps_ > most_steps) give_up("its formulas are too long");
    node.dtype = sort(node.dtype);
    Hasher hasher;
    hasher.add(static_cast<std::uint64_t>(node.tag)).add(static_cast<std::uint64_t>(node.dtype));
    hasher.add(wrapping(node.bits));
    if (!node.name.empty()) hasher.add_text(node.name);
    for (const Formula operand : node.operands) hasher.add(operand->id);
    for (const Size size : node.sizes) hasher.add(wrapping(size.form().constant)).add_address(size.form().polynomial);
    const Formula found = known_.find(hasher.value(), [&](const FormulaNode& known) {
      return known.tag == node.tag && known.dtype == node.dtype && known.bits == node.bits && known.name == node.name &&
             lean::equal(known.operands, node.operands) && lean::equal(known.sizes, node.sizes);
    });
    if (found != nullptr) return found;
    if (!(dtypes::reals | dtypes::boolean).contains(node.dtype))
      give_up("the elements of ", to_string(node.dtype), " have no meaning");
    node.name = arena_.copy(node.name);
    node.operands = arena_.copy(node.operands);
    node.sizes = arena_.copy(node.sizes);
    node.id = count_++;
    node.is_positional = node.tag >= Tag::nonnegative && node.tag <= Tag::either &&
                         lean::all_of(node.operands, &FormulaNode::is_positional);
    return known_.insert(hasher.value(), arena_.make(node));
  }

  bool over_reals_;
  std::size_t count_ = 0;
  /// The formulas that this case has asked for.
  std::size_t steps_ = 0;
  Arena arena_;
  HashIndex<const FormulaNode> known_;
};

} // namespace graft::detail::proof
