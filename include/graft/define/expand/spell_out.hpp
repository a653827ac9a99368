// Builds the definition of one call.
#pragma once

#include <graft/define/algebra.hpp>
#include <graft/define/definitions.hpp>
#include <graft/define/expand/sizing_builder.hpp>
#include <vector>

namespace graft::detail {

/// Builds the op's definition in `definitions`, or else that of its declaration. The results are yet to be cast.
inline Value build_definition(Builder& build, const Definitions& definitions, const OpInfo& op, Call call,
                              const ResultTypes& types, Arena& arena) {
  const Definition* const definition = definitions.find(op.def);
  if (definition == nullptr) return call_definition(build, *op.def, call.args);
  const auto widen = [&](const Arg& leaf) -> Arg { return widened(Value(build, leaf)); };
  if (definition->precision == Precision::widened) call.args = map_leaves(Arg::list(call.args), arena, widen).items();
  return definition->build({build, op, call, types});
}

/// Adds the nodes that define a call on the builder's values, and gives one value for each result, of the declared
/// dtype. After a failure there may be unused nodes.
inline Result<std::vector<Value>> spell_out(GraphBuilder& build, const Definitions& definitions, const OpInfo& op,
                                            Span<const Arg> args) {
  Arena arena;
  const Result<Call> call = checked_call(op, args, build.store().symbols(), arena);
  if (!call) return call.error();
  const Result<ResultTypes> types = infer_types(build.store(), op, args);
  if (!types) return types.error();

  const Value built = build_definition(build, definitions, op, *call, *types, arena);
  std::vector<Value> results;
  if (!types->empty()) for_each_leaf(built, [&](const Arg& leaf) { results.emplace_back(build, leaf); });
  if (!build.status()) return build.status().error();
  if (results.size() != types->size()) return failure("it gives ", results.size(), " results, not ", types->size());
  for (std::size_t i = 0; i < results.size(); ++i) results[i] = cast(results[i], (*types)[i]->dtype);
  return results;
}

/// Fills an empty graph with the definition of a call. It has an input for each operand and an output for each result.
inline Status spell_out_as_graph(Graph& body, const Definitions& definitions, const OpInfo& op, Span<const Arg> args) {
  Arena arena;
  const Arg on_inputs = map_leaves(Arg::list(args), arena, [&](const Arg& leaf) {
    if (!leaf.is_operand()) return leaf;
    const ValueId input = body.add_input(body.store().intern(*leaf.type()));
    return Arg::operand(&body.type(input), input.index);
  });
  SizingBuilder build(body);
  const Result<std::vector<Value>> results = spell_out(build, definitions, op, on_inputs.items());
  if (!results) return results.error();
  for (const Value& result : *results) build.output(result);
  return build.status();
}

} // namespace graft::detail
