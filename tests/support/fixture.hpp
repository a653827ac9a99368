// The graph fixture and the contexts that all tests share. It needs the core alone.
#pragma once

#include <doctest/doctest.h>
#include <graft/aten/aten.hpp>
#include <graft/graph/graph_builder.hpp>
#include <graft/passes/stock_ops.hpp>
#include <graft/rewrite/rewrite.hpp>
#include <ostream>
#include <string>
#include <string_view>

namespace graft::test {

const Context& stock_context();
/// The stock ops, and a test's own.
template <Operator... Own>
const Context& context_with(Own... own) {
  static const Context context = *Context::make(stock_ops, own...);
  return context;
}
/// A context in which every op is unknown.
const Context& no_ops();

std::size_t count_of(const Graph& graph, Operator auto op) {
  std::size_t count = 0;
  for (const NodeId node : graph.nodes()) count += graph.op(node).is(op) ? 1U : 0U;
  return count;
}

/// `x * 2` to `x + x`, from another source file than its tests.
RuleList doubling_rule();

/// A graph under construction.
struct Fixture {
  Graph graph;
  GraphBuilder build{graph};

  explicit Fixture(const Context& context = stock_context(), UnknownOps unknown = UnknownOps::may_write)
      : graph(context, unknown) {}

  Value input(std::string_view name, const Shape& shape = {4, 4}, Dtype dtype = Dtype::f32) {
    return build.input(name, dtype, shape);
  }
  /// An input whose name does not matter.
  Value tensor(const Shape& shape, Dtype dtype = Dtype::f32) {
    return input(detail::concat("in", graph.inputs().size()), shape, dtype);
  }
  Size symbol(std::string_view name, std::int64_t hint, Range range = {.low = 2}) const {
    return graph.store().symbols().symbol(name, range, hint);
  }
  /// A call of an op that the context lacks, with a result of the operand's type.
  Value unknown(const Value& operand);

  /// Applies the rules, and checks that the graph is valid before and after.
  template <RuleSet Set>
  Report apply(const Set& set, RewriteOptions options = {}) {
    return apply(*Rewriter::make(graph.store().context(), set), options);
  }
  Report apply(const Rewriter& rewriter, RewriteOptions options = {});
  /// The same for a stock pass.
  Report run(std::string_view pass);
  void require_valid() const;

  std::size_t count(Operator auto op) const { return count_of(graph, op); }
  /// The nodes and outputs on one line, with nested calls for values that are used once: `relu(add(x, 1))`.
  std::string text() const;
};

} // namespace graft::test
