// Nodes that are built from the arguments of a node which quantises.
#pragma once

#include <algorithm>
#include <graft/define/expand/expander.hpp>
#include <graft/numerics/pair/side.hpp>

namespace graft::detail::numerics {

/// The floats that `integers` stand for, which the op has made with those arguments.
inline Value undo_quantization(Builder& build, const OpInfo& quantizer, Span<const Arg> args, const Arg& integers) {
  const std::string_view name = quantizer.def->dequantizer_name;
  const OpInfo* op = build.store().context().find(dotted_name(name));
  if (op == nullptr) return build.fail(concat(name, " is not in the context"));
  if (op->parameters.size() < args.size())
    return build.fail(concat(name, " takes fewer arguments than ", quantizer.name));
  SmallVector<Arg, 12> all(op->defaults);
  std::ranges::copy(args, all.begin());
  all[0] = integers;
  if (const auto position = find_parameter(op->parameters, "output_dtype")) all[*position] = Dtype::f32;
  return build.call(*op, all);
}

/// Whether the reading of the origin is the integers that its quantiser has made.
inline bool is_read_as_integers(const Side& side, ValueId origin) {
  return side.quantizer(origin) && category(side.graph().type(side.reading(origin)).dtype) != Category::floating;
}

/// The numbers that the reading of an origin stands for. The builder is for a copy of the side's graph.
inline Value real_reading(GraphBuilder& build, const Side& side, ValueId origin) {
  if (!is_read_as_integers(side, origin)) return build.value(side.reading(origin));
  const NodeId node = side.quantizer(origin);
  Arena arena;
  return undo_quantization(build, side.graph().op(node), arguments_in(build, side.graph(), node, arena),
                           build.value(side.graph().result(node)));
}

/// What the first user of a weight gets, before any view of it.
inline ValueId as_first_used(const Side& side, ValueId weight) {
  const Graph& graph = side.graph();
  const NodeId user = side.consumers(weight)[0];
  std::size_t operand = 0;
  while (side.weight(graph.operand(user, operand)) != weight) ++operand;
  ValueId value = side.origin(graph.operand(user, operand));
  for (NodeId view; (view = graph.producer(value)) && graph.form(view).effects.is_view();) {
    // A cast counts as a view, since it may give its operand.
    if (graph.type(value).dtype != graph.type(graph.operand(view, 0)).dtype) break;
    value = side.origin(graph.operand(view, 0));
  }
  return value;
}

/// The same for a weight that is used. It may be stored as integers, which several nodes dequantise or plain ops
/// decode.
inline ValueId real_weight(const Side& side, ValueId weight) {
  if (may_be_codes(side.graph().type(weight).dtype)) {
    if (const ValueId decoded = as_first_used(side, weight); decoded != weight) return side.reading(decoded);
  }
  const ValueId reading = side.reading(weight);
  for (const NodeId user : side.graph().users(reading)) {
    if (user && dequantizes(side.graph().op(user)) && side.graph().operand(user, 0) == reading)
      return side.graph().result(user);
  }
  return reading;
}

/// Whether the quantiser takes its limits and the dtype of its codes as arguments, under PyTorch's names.
inline bool takes_limits(const OpInfo& quantizer) {
  const auto takes = [&](const char* name) { return find_parameter(quantizer.parameters, name).has_value(); };
  return takes("quant_min") && takes("quant_max") && takes("dtype");
}

/// True where the limits of a quantiser that takes them have changed an element.
inline Value clipped_by(GraphBuilder& build, const Graph& graph, NodeId quantizer) {
  constexpr std::int64_t far = std::int64_t{1} << 30;
  const OpInfo& op = graph.op(quantizer);
  Arena arena;
  SmallVector<Arg, 12> args(arguments_in(build, graph, quantizer, arena));
  for (const auto& [name, limit] : {std::pair("quant_min", -far), {"quant_max", far}}) {
    Arg& arg = args[*find_parameter(op.parameters, name)];
    arg = arg.is_tensor() ? aten::full_like(Value(build, arg), limit, "dtype"_a = Dtype::i64) : Arg(limit);
  }
  args[*find_parameter(op.parameters, "dtype")] = Dtype::i32;
  const Value unlimited = build.call(op, args);
  return aten::ne(unlimited, cast(build.value(graph.result(quantizer)), Dtype::i32));
}

} // namespace graft::detail::numerics
