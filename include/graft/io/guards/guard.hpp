// A guard of an archive: a condition on the inputs, outside of which the traced graph is not the model.
#pragma once

#include <graft/types/arg.hpp>
#include <string>
#include <vector>

namespace graft::detail {

/// What a term of a guard computes, as Python does.
enum class GuardOp : std::uint8_t {
  // clang-format off
  number,
  value, size, stride, offset,
  choose, either, both, deny,
  equal, unequal, less, at_most, greater, at_least,
  bit_or, bit_xor, bit_and, shift_left, shift_right,
  add, subtract, multiply, divide, floor_divide, remainder, negate, power,
  max, min, abs, floor, ceil, trunc, round, to_float, is_dense,
  sqrt, log2, sin, cos, tan, sinh, cosh, tanh, asin, acos, atan
  // clang-format on
};

/// Whether the term reads an input: its value, if that is a number, or else where a tensor's elements lie.
constexpr bool reads_input(GuardOp op) { return op >= GuardOp::value && op <= GuardOp::offset; }

struct GuardTerm {
  GuardOp op = GuardOp::number;
  /// The positions of earlier terms. Those of `choose` are the condition and the two choices.
  SmallVector<std::size_t, 3> operands{};
  Arg number{};
  /// The position among the inputs of the graph.
  std::size_t input = 0;
  std::size_t dim = 0;
};

/// The terms form a tree in which operands come first, so that no use of a guard needs recursion.
struct InputGuard {
  /// For messages.
  std::string text;
  /// The last one is the condition. There are none if the text could not be read.
  std::vector<GuardTerm> terms{};

  /// The positions of the terms that must all be true.
  std::vector<std::size_t> conjuncts() const {
    std::vector<std::size_t> found;
    for (std::vector<std::size_t> pending{terms.size() - 1}; !terms.empty() && !pending.empty();) {
      const std::size_t position = pending.back();
      pending.pop_back();
      const GuardTerm& term = terms[position];
      if (term.op == GuardOp::both) pending.insert(pending.end(), {term.operands[1], term.operands[0]});
      else found.push_back(position);
    }
    return found;
  }
};

/// How tightly Python's operators bind, from the loosest.
enum class Precedence : std::uint8_t {
  either,
  both,
  deny,
  relation,
  bit_or,
  bit_xor,
  bit_and,
  shift,
  sum,
  product,
  sign
};

struct GuardOperator {
  std::string_view spelling;
  GuardOp op;
  Precedence precedence;
};

/// The binary operators other than `**`.
inline constexpr GuardOperator guard_operators[] = {
    {"or", GuardOp::either, Precedence::either},     {"and", GuardOp::both, Precedence::both},
    {"==", GuardOp::equal, Precedence::relation},    {"!=", GuardOp::unequal, Precedence::relation},
    {"<", GuardOp::less, Precedence::relation},      {"<=", GuardOp::at_most, Precedence::relation},
    {">", GuardOp::greater, Precedence::relation},   {">=", GuardOp::at_least, Precedence::relation},
    {"|", GuardOp::bit_or, Precedence::bit_or},      {"^", GuardOp::bit_xor, Precedence::bit_xor},
    {"&", GuardOp::bit_and, Precedence::bit_and},    {"<<", GuardOp::shift_left, Precedence::shift},
    {">>", GuardOp::shift_right, Precedence::shift}, {"+", GuardOp::add, Precedence::sum},
    {"-", GuardOp::subtract, Precedence::sum},       {"*", GuardOp::multiply, Precedence::product},
    {"/", GuardOp::divide, Precedence::product},     {"//", GuardOp::floor_divide, Precedence::product},
    {"%", GuardOp::remainder, Precedence::product}};

struct GuardFunction {
  std::string_view spelling;
  GuardOp op;
  /// 0 stands for two or more.
  std::size_t arity = 1;
};

/// The first spelling of each is the one that graft writes.
inline constexpr GuardFunction guard_functions[] = {{"max", GuardOp::max, 0},
                                                    {"min", GuardOp::min, 0},
                                                    {"torch.sym_max", GuardOp::max, 2},
                                                    {"torch.sym_min", GuardOp::min, 2},
                                                    {"torch.sym_ite", GuardOp::choose, 3},
                                                    {"torch.sym_not", GuardOp::deny},
                                                    {"abs", GuardOp::abs},
                                                    {"math.floor", GuardOp::floor},
                                                    {"math.ceil", GuardOp::ceil},
                                                    {"math.trunc", GuardOp::trunc},
                                                    {"int", GuardOp::trunc},
                                                    {"torch.sym_int", GuardOp::trunc},
                                                    {"cast_symbool_to_symint_guardless", GuardOp::trunc},
                                                    {"round", GuardOp::round},
                                                    {"torch.sym_float", GuardOp::to_float},
                                                    {"float", GuardOp::to_float},
                                                    {"IsNonOverlappingAndDenseIndicator", GuardOp::is_dense, 0},
                                                    {"torch._sym_sqrt", GuardOp::sqrt},
                                                    {"math.sqrt", GuardOp::sqrt},
                                                    {"math.log2", GuardOp::log2},
                                                    {"math.sin", GuardOp::sin},
                                                    {"math.cos", GuardOp::cos},
                                                    {"math.tan", GuardOp::tan},
                                                    {"math.sinh", GuardOp::sinh},
                                                    {"math.cosh", GuardOp::cosh},
                                                    {"math.tanh", GuardOp::tanh},
                                                    {"math.asin", GuardOp::asin},
                                                    {"math.acos", GuardOp::acos},
                                                    {"math.atan", GuardOp::atan}};

} // namespace graft::detail
