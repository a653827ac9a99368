// partition NODES TOWERS [--list]
// Times `partition` for the edge target on towers of residual blocks, of which one node in a hundred is not legal.
// Prints the median in milliseconds and the number of regions or, with --list, each node as its op and the numbers of
// its operands.
#include <algorithm>
#include <chrono>
#include <cstddef>
#include <graft/graph/graph_builder.hpp>
#include <graft/passes/partition.hpp>
#include <graft/passes/targets/edge.hpp>
#include <iostream>
#include <string>
#include <vector>

namespace {

using namespace graft;

Graph residual_blocks(std::size_t node_count, std::size_t towers) {
  Graph graph(*Context::make(aten::all_ops));
  GraphBuilder build(graph);
  const Value input = build.input("x", Dtype::f32, {8, 8});
  const Value w = build.input("w", Dtype::f32, {8, 8});
  for (std::size_t tower = 1; tower <= towers; ++tower) {
    Value x = input;
    for (std::size_t block = 1; graph.size() < node_count * tower / towers; ++block) {
      const Value product = aten::mm(x, aten::permute(w, list(1, 0)));
      const Value activated = block % 20 == 0 ? aten::silu(product) : aten::relu(product);
      x = aten::add(x, aten::mul(activated, product));
    }
    build.output(x);
  }
  return graph;
}

void print_nodes(const Graph& graph) {
  for (const NodeId node : graph.nodes()) {
    std::cout << graph.op(node).name;
    for (std::size_t i = 0; i < graph.form(node).operand_count; ++i) std::cout << ' ' << graph.operand(node, i).index;
    std::cout << '\n';
  }
}

void print_time(const Graph& graph) {
  constexpr std::size_t rounds = 21;
  const AnyTarget edge = targets::edge;
  std::vector<double> milliseconds;
  std::size_t region_count = 0;
  while (milliseconds.size() < rounds) {
    const auto start = std::chrono::steady_clock::now();
    region_count = partition(graph, edge)->regions.size();
    milliseconds.push_back(std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count());
  }
  std::ranges::sort(milliseconds);
  std::cout << milliseconds[rounds / 2] << ' ' << region_count << '\n';
}

} // namespace

int main(int argc, char** argv) {
  if (argc < 3) return 2;
  const Graph graph = residual_blocks(std::stoul(argv[1]), std::stoul(argv[2]));
  if (argc > 3) print_nodes(graph);
  else print_time(graph);
}
