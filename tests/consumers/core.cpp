// A user of the core alone: applies one rule, and prints what is left.
#include <cstdio>
#include <graft/aten/unary.hpp>
#include <graft/graph/graph_builder.hpp>
#include <graft/rewrite/rewrite.hpp>

using namespace graft;

constexpr auto x = capture<"x">;
constexpr auto drop_neg = rule<"drop_neg">(aten::abs(aten::neg(x)) >> aten::abs(x));

int main() {
  Graph graph(*Context::make(aten::abs, aten::neg));
  GraphBuilder build(graph);
  build.output(aten::abs(aten::neg(build.input("x", Dtype::f32, {4}))));
  const Report report = *rewrite(graph, drop_neg);
  std::printf("rewrites: %zu, nodes: %zu\n", report.total(), graph.size());
}
