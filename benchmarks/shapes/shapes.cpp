// Graphs with one very wide value, one very long chain, one very long list, or one buffer that is written very often.
#include "parts.hpp"

#include <array>
#include <cstdint>
#include <graft/aten/aten.hpp>
#include <graft/graph/graph_builder.hpp>

namespace bench {
namespace {

namespace aten = graft::aten;
using graft::Dtype, graft::Graph, graft::GraphBuilder, graft::list, graft::Value;

constexpr std::int64_t width = 4;

/// Makes the user, link or write of that number.
using Step = Value (*)(const Value& x, std::int64_t number);

Value scaled(const Value& x, std::int64_t number) { return aten::mul(x, number + 2); }
Value cloned(const Value& x, std::int64_t) { return aten::clone(x); }
Value viewed(const Value& x, std::int64_t number) { return aten::view(x, list(number % 2 == 0 ? 2 : width, -1)); }
Value sliced(const Value& x, std::int64_t) { return aten::slice(x, 0, 1); }
Value row(const Value& x, std::int64_t number) { return aten::slice(x, 0, number, number + 1); }
Value added_to(const Value& x, std::int64_t number) { return aten::add_(x, number + 1); }
Value row_added_to(const Value& x, std::int64_t number) { return added_to(row(x, number), number); }

Value joined(const Value& x, std::int64_t) { return aten::cat(list(x, x.builder()(aten::ones, list(1, width)))); }
Value turned_and_added_to(const Value& x, std::int64_t number) { return added_to(aten::t(x), number); }
/// The copy has other strides than the view.
Value cloned_corner(const Value& x, std::int64_t number) {
  return aten::clone(aten::slice(aten::slice(x, 0, number, number + 2), 1, 0, 2));
}
Value pair_of_rows(const Value& x, std::int64_t number) { return aten::cat(list(row(x, number), row(x, number + 1))); }
/// Each has a size of its own.
Value nonzero(const Value& x, std::int64_t number) { return aten::nonzero(row(x, number)); }

/// The weight is a constant, so that the siblings can be fused.
Value linear(const Value& x, std::int64_t number) {
  return aten::linear(x, x.builder()(aten::full, list(width, width), static_cast<double>(number)));
}

template <Step First>
Value then_scaled(const Value& x, std::int64_t number) {
  return scaled(First(x, number), number);
}

/// Has a row for each step, and some to spare.
Value tall_input(GraphBuilder& build, std::size_t size) {
  return build.input("x", Dtype::f32, {static_cast<std::int64_t>(size) + width, width});
}

template <Step User>
void users(Graph& graph, std::size_t size) {
  GraphBuilder build(graph);
  const Value x = aten::relu(tall_input(build, size));
  for (std::size_t i = 0; i < size; ++i) build.output(User(x, static_cast<std::int64_t>(i)));
  *build.status();
}

template <Step Link>
void chain(Graph& graph, std::size_t size) {
  GraphBuilder build(graph);
  Value x = aten::relu(tall_input(build, size));
  for (std::size_t i = 0; i < size; ++i) x = Link(x, static_cast<std::int64_t>(i));
  build.output(aten::neg(x));
  *build.status();
}

template <Step Operand>
void cat(Graph& graph, std::size_t size) {
  GraphBuilder build(graph);
  const Value x = tall_input(build, size);
  std::vector<Value> operands;
  operands.reserve(size);
  for (std::size_t i = 0; i < size; ++i) operands.push_back(Operand(x, static_cast<std::int64_t>(i)));
  build.output(aten::sum(aten::cat(operands)));
  *build.status();
}

/// Each write is followed by a read of the whole buffer, which must stay between it and the next.
template <Step Write>
void writes(Graph& graph, std::size_t size) {
  GraphBuilder build(graph);
  const Value buffer = aten::relu(tall_input(build, size));
  for (std::size_t i = 0; i < size; ++i) {
    Write(buffer, static_cast<std::int64_t>(i));
    build.output(aten::sum(aten::clone(buffer)));
  }
  *build.status();
}

/// Each layer is wide inside, and needs a region of its own when it is chunked, since no cut passes both scans.
void wide_layers(Graph& graph, std::size_t size) {
  constexpr std::size_t nodes_per_layer = 5;
  GraphBuilder build(graph);
  Value x = build.input("x", Dtype::f32, {1024, width});
  const Value up = build.input("up", Dtype::f32, {width, 1024});
  const Value down = build.input("down", Dtype::f32, {1024, width});
  for (std::size_t i = 0; i < size; i += nodes_per_layer)
    x = aten::cumsum(aten::cumsum(aten::mm(aten::relu(aten::mm(x, up)), down), 0), 1);
  build.output(x);
  *build.status();
}

/// One vector of ids is looked up in every table.
void tables(Graph& graph, std::size_t size) {
  GraphBuilder build(graph);
  const Value ids = build.input("ids", Dtype::i64, {width});
  std::vector<Value> rows;
  rows.reserve(size);
  for (std::size_t i = 0; i < size; ++i)
    rows.push_back(aten::embedding(build(aten::full, list(width, width), static_cast<double>(i)), ids));
  build.output(aten::cat(rows, 1));
  *build.status();
}

/// Its tensors do not grow with its depth, so that running it takes linear time.
void residual_layers(Graph& graph, std::size_t size) {
  GraphBuilder build(graph);
  Value x = build.input("x", Dtype::f32, {width});
  for (std::size_t i = 0; i < size; ++i) x = aten::add(x, aten::sin(x));
  build.output(x);
  *build.status();
}

constexpr std::array all{
    BadShape{"users", 100'000, users<scaled>},
    BadShape{"sibling_linears", 100'000, users<then_scaled<linear>>},
    BadShape{"returned_linears", 100'000, users<linear>},
    BadShape{"sibling_views", 100'000, users<then_scaled<viewed>>},
    BadShape{"sibling_clones", 100'000, users<then_scaled<cloned>>},
    BadShape{"chain", 1'000'000, chain<scaled>},
    BadShape{"chain_of_views", 1'000'000, chain<viewed>},
    BadShape{"chain_of_clones", 1'000'000, chain<cloned>},
    BadShape{"chain_of_slices", 1'000'000, chain<sliced>},
    BadShape{"cat", 10'000, cat<scaled>},
    BadShape{"cat_of_clones", 10'000, cat<cloned>},
    BadShape{"cat_of_slices", 10'000, cat<row>},
    BadShape{"cat_of_restrided", 10'000, cat<cloned_corner>},
    BadShape{"cat_of_cats", 10'000, cat<pair_of_rows>},
    BadShape{"cat_of_symbols", 10'000, cat<nonzero>},
    BadShape{"chain_of_cats", 10'000, chain<joined>},
    BadShape{"wide_layers", 40'000, wide_layers},
    BadShape{"writes_through_views", 8'000, chain<turned_and_added_to>},
    BadShape{"chain_of_writes", 8'000, chain<added_to>},
    BadShape{"writes_and_reads", 8'000, writes<added_to>},
    BadShape{"writes_to_rows", 8'000, writes<row_added_to>},
    BadShape{"tables", 10'000, tables},
    BadShape{"residual_layers", 40'000, residual_layers},
};

} // namespace

std::span<const BadShape> bad_shapes() { return all; }

} // namespace bench
