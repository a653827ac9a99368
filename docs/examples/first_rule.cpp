// Builds a graph, and applies two rules to it.
#include <graft/aten/aten.hpp>
#include <graft/graph/graph_builder.hpp>
#include <graft/graph/text.hpp>
#include <graft/rewrite/rewrite.hpp>
#include <iostream>

using namespace graft;
using namespace graft::aten;

constexpr auto x = capture<"x">;
constexpr auto w = capture<"w">;
constexpr auto b = capture<"b">;
constexpr auto d = capture<"d">;

constexpr auto fuse_linear = rule<"fuse_linear">(addmm(b, x, t(w)) >> linear(x, w, b));
constexpr auto drop_cast = rule<"drop_cast">(to_copy(x, "dtype"_a = d) >> x).when(dtype(x) == d);

int main() {
  Graph graph(*Context::make(addmm, t, linear, to_copy));
  GraphBuilder build(graph);
  const Value input = build.input("input", Dtype::f32, {8, 4});
  const Value weight = build.input("weight", Dtype::f32, {5, 4});
  const Value bias = build.input("bias", Dtype::f32, {5});
  build.output(addmm(bias, to_copy(input, "dtype"_a = Dtype::f32), t(weight)));
  if (!build.status()) {
    std::cerr << build.status().error().message << '\n';
    return 1;
  }

  const Report report = *rewrite(graph, rules(fuse_linear, drop_cast));
  std::cout << to_text(graph);
  return report.count("fuse_linear") == 1 && graph.size() == 1 ? 0 : 1;
}
