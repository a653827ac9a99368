// A pass that is written by hand: it turns each `neg(x)` into `mul(x, -1)`.
#include <cstddef>
#include <graft/aten/aten.hpp>
#include <graft/graph/edit.hpp>
#include <utility>

using namespace graft;

std::size_t negs_to_muls(Graph& graph) {
  GraphBuilder build(graph);
  std::size_t count = 0;
  for (NodeId next = graph.first(); next;) {
    const NodeId node = std::exchange(next, graph.next(next));
    if (!graph.op(node).is(aten::neg)) continue;
    Edit edit(build, "neg_as_mul", node);
    const Value product = aten::mul(build.value(graph.operand(node, 0)), -1);
    if (edit.replace(graph.result(node), value_id(product)).erase(node).commit()) ++count;
  }
  return count;
}

int main() {
  Graph graph(*Context::make(aten::neg, aten::mul));
  GraphBuilder build(graph);
  build.output(aten::neg(build.input("x", Dtype::f32, {2, 3})));
  return negs_to_muls(graph) == 1 && graph.op(graph.first()).is(aten::mul) ? 0 : 1;
}
