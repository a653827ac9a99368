// Turns what an archive demands of its inputs into nodes, for a format that holds a graph and nothing else.
#pragma once

#include <cmath>
#include <graft/aten/assertions.hpp>
#include <graft/aten/sizes.hpp>
#include <graft/graph/graph_builder.hpp>
#include <graft/io/guards/model_guards.hpp>
#include <vector>

namespace graft::detail {

/// The value of a term that has operands. The builder fails if no op computes it.
inline Value guard_node(GraphBuilder& build, GuardOp op, Span<const Value> operands) {
  const Value& a = operands.front();
  const Value& b = operands.back();
  const auto floored = [&](const Value& x) -> Value { return aten::size_trunc(aten::size_floordiv(x, 1)); };
  const auto is_true = [&](const Value& x) -> Value {
    return x.dtype() == Dtype::boolean ? x : Value(aten::size_ne(x, 0));
  };
  switch (op) {
  case GuardOp::choose: return aten::sym_ite(is_true(a), operands[1], b);
  case GuardOp::either: return aten::size_or(is_true(a), is_true(b));
  case GuardOp::both: return aten::size_and(is_true(a), is_true(b));
  case GuardOp::deny: return aten::sym_not(is_true(a));
  case GuardOp::equal: return aten::size_eq(a, b);
  case GuardOp::unequal: return aten::size_ne(a, b);
  case GuardOp::less: return aten::size_lt(a, b);
  case GuardOp::at_most: return aten::size_le(a, b);
  case GuardOp::greater: return aten::size_gt(a, b);
  case GuardOp::at_least: return aten::size_ge(a, b);
  case GuardOp::bit_or: return aten::size_or(a, b);
  case GuardOp::bit_and: return aten::size_and(a, b);
  case GuardOp::shift_left: return aten::size_lshift(a, b);
  case GuardOp::shift_right: return aten::size_rshift(a, b);
  case GuardOp::add: return aten::size_add(a, b);
  case GuardOp::subtract: return aten::size_sub(a, b);
  case GuardOp::multiply: return aten::size_mul(a, b);
  case GuardOp::divide: return aten::size_truediv(a, b);
  case GuardOp::floor_divide: return aten::size_floordiv(a, b);
  case GuardOp::remainder: return aten::size_mod(a, b);
  case GuardOp::negate: return a.tag() == ArgTag::integer ? build.value(Arg(-a.as_size())) : Value(aten::size_neg(a));
  case GuardOp::power: return aten::size_pow(a, b);
  case GuardOp::abs: return aten::sym_max(a, aten::size_neg(a));
  case GuardOp::floor: return floored(a);
  case GuardOp::ceil: return aten::size_neg(floored(aten::size_neg(a)));
  case GuardOp::trunc: return aten::size_trunc(a);
  case GuardOp::to_float: return aten::sym_float(a);
  case GuardOp::sqrt: return aten::sym_sqrt(a);
  case GuardOp::max:
  case GuardOp::min: break;
  default: return build.fail("no op computes a part of it");
  }
  Value extreme = a;
  for (const Value& next : operands.subspan(1))
    extreme = op == GuardOp::max ? Value(aten::sym_max(extreme, next)) : Value(aten::sym_min(extreme, next));
  return extreme;
}

inline void assert_guard(GraphBuilder& build, Span<const ValueId> inputs, const InputGuard& guard) {
  // A conjunction gets an assertion for each part, so that a part is computed only if those before it hold.
  std::vector<Value> values;
  for (const std::size_t last : guard.conjuncts()) {
    while (values.size() <= last) {
      const GuardTerm& term = guard.terms[values.size()];
      std::vector<Value> operands;
      for (const std::size_t position : term.operands) operands.push_back(values[position]);
      const Value read = reads_input(term.op) ? build.value(inputs[term.input]) : build.value(term.number);
      if (term.op == GuardOp::size) values.push_back(aten::sym_size(read, term.dim));
      else if (term.op == GuardOp::stride) values.push_back(aten::sym_stride(read, term.dim));
      else if (term.op == GuardOp::offset) values.push_back(aten::sym_storage_offset(read));
      else values.push_back(operands.empty() ? read : guard_node(build, term.op, operands));
    }
    const std::string message = concat("the model was exported under the guard ", guard.text);
    aten::assert_scalar(values[last], std::string_view(message));
  }
}

/// Gives an input that the model is specialised to a type that takes a number, and asserts which.
inline void assert_fixed_number(GraphBuilder& build, Graph& graph, const ModelArgument& argument) {
  const ValueId input = graph.inputs()[argument.input];
  const Arg& number = *argument.fixed;
  const bool is_real = number.tag() == ArgTag::real;
  const TypeKind kind = is_real                           ? TypeKind::real
                        : number.tag() == ArgTag::boolean ? TypeKind::boolean
                                                          : TypeKind::integer;
  const Size value = is_real ? graph.store().symbols().fresh({}) : number.as_size();
  graph.set_type(input, graph.store().intern({.kind = kind, .dtype = number.dtype(), .value = value}));
  if (!is_real) return;
  const Value given = build.value(input);
  const std::string message = concat("the model is specialised to the value of ", argument.name);
  aten::assert_scalar(std::isnan(number.as_double()) ? Value(aten::size_ne(given, given))
                                                     : Value(aten::size_eq(given, number)),
                      std::string_view(message));
}

/// `graph` has the inputs of the model, in their order. Its first nodes will refuse what the model's archive does.
inline Status assert_guards(const Model& model, Graph& graph) {
  GraphBuilder build(graph);
  build.insert_before(graph.first());
  const std::vector<ModelArgument> arguments = arguments_of(model);
  for (const ModelArgument& argument : arguments) {
    if (argument.fixed && argument.fixed->is_number()) assert_fixed_number(build, graph, argument);
  }
  if (!build.status()) return build.status();
  for (const InputGuard& guard : InputGuards(model, arguments).enforceable()) {
    assert_guard(build, graph.inputs(), guard);
    if (!build.status())
      return failure("the guard `", guard.text, "` cannot become an assertion: ", build.status().error().message);
  }
  return {};
}

} // namespace graft::detail
