// Checks a graph's structure and its recorded types.
#pragma once

#include <cstddef>
#include <graft/graph/draft.hpp>
#include <graft/graph/graph.hpp>
#include <graft/graph/text.hpp>
#include <graft/support/result.hpp>
#include <string>
#include <vector>

namespace graft {

/// How much `verify` checks; each level includes those before it.
enum class Scrutiny : std::uint8_t {
  structure, ///< Every value is made before it is used.
  types,     ///< Every call of a declared op is legal, and has the shapes and dtypes that inference gives.
  strides    ///< Where both the recorded and the inferred strides are known, they agree.
};

namespace detail {

/// Gives `inferred` the recorded size wherever inference made up a symbol, since those are equal up to renaming.
inline Type with_recorded_symbols(Type inferred, const Type& recorded, const Type& inferred_again, Shape& shape) {
  shape = inferred.shape;
  for (std::size_t dim = 0; dim < shape.size() && shape.size() == recorded.rank(); ++dim) {
    if (shape[dim] == inferred_again.shape[dim]) continue;
    shape[dim] = recorded.shape[dim];
    inferred.has_strides = false;
  }
  inferred.shape = shape;
  if (inferred.value != inferred_again.value) inferred.value = recorded.value;
  return inferred;
}

inline Status verify_types(const Graph& graph, NodeId node, Scrutiny scrutiny) {
  Arena arena;
  const std::span<const Arg> args = arguments(graph, node, arena);
  const std::size_t symbols_before = graph.store().symbols().fresh_count();
  const Result<ResultTypes> types = infer_types(graph.store(), graph.op(node), args);
  if (!types) return types.error();
  if (types->size() != graph.form(node).result_count) {
    return failure("it has ", graph.form(node).result_count, " results, but ", types->size(), " are inferred");
  }
  // What differs between two runs of inference depends on data.
  const bool made_symbols = graph.store().symbols().fresh_count() != symbols_before;
  const ResultTypes again = made_symbols ? *infer_types(graph.store(), graph.op(node), args) : *types;
  for (std::size_t i = 0; i < types->size(); ++i) {
    const Type& recorded = graph.type(graph.result(node, i));
    Shape shape;
    const Type inferred = with_recorded_symbols(*(*types)[i], recorded, *again[i], shape);
    const bool strides_count =
        scrutiny == Scrutiny::strides && recorded.has_strides && inferred.has_strides && numel(shape) != 0;
    // A float is recorded as a formula over floats, which sizes do not model.
    const bool both_real = recorded.kind == TypeKind::real && inferred.kind == TypeKind::real;
    if (!both_real &&
        (!interchangeable(recorded, inferred) || (strides_count && !same_element_order(recorded, inferred)))) {
      return failure("result ", i, " is recorded as ", type_text(recorded), ", but ", type_text(inferred),
                     " is inferred");
    }
  }
  return {};
}

inline void verify(const Graph& graph, Scrutiny scrutiny, const std::string& path, std::vector<Error>& errors) {
  const ValueNames names(graph);
  const auto made_before = [&](ValueId value, NodeId user) {
    const NodeId producer = graph.producer(value);
    return !producer || (!graph.is_erased(producer) && (!user || graph.comes_before(producer, user)));
  };
  for (const NodeId node : graph.nodes()) {
    const Form& form = graph.form(node);
    Status status;
    for (std::size_t i = 0; i < form.operand_count; ++i) {
      if (!made_before(graph.operand(node, i), node)) status = failure("operand ", i, " is not made before it");
    }
    if (status && scrutiny >= Scrutiny::types && form.op->def != nullptr) status = verify_types(graph, node, scrutiny);
    const auto name = [&] { return form.result_count > 0 ? concat('%', names[graph.result(node)], " = ") : ""; };
    if (!status) errors.push_back(failure(path, name(), call_text(graph, node, names), ": ", status.error().message));
    // An unknown op, such as autocast, may change what the ops inside it give.
    const Scrutiny inside = form.op->def != nullptr ? scrutiny : Scrutiny::structure;
    for_each_subgraph(graph, node, [&](const Graph& body) {
      verify(body, inside, concat(path, "in ", form.op->name, ": "), errors);
    });
  }
  for (std::size_t i = 0; i < graph.output_count(); ++i) {
    if (graph.output(i).is_operand() && !made_before(value_id(graph.output(i)), {})) {
      errors.push_back(failure(path, "output ", i, " is the result of an erased node"));
    }
  }
}

} // namespace detail

/// One error for each node that is wrong, in subgraphs too.
inline std::vector<Error> verify(const Graph& graph, Scrutiny scrutiny = Scrutiny::types) {
  std::vector<Error> errors;
  detail::verify(graph, scrutiny, "", errors);
  return errors;
}

} // namespace graft
