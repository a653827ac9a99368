// Shows the compiler how a pattern chunks, and fits a graph with an op of our own into a budget.
#include <graft/aten/aten.hpp>
#include <graft/chunk/auto_chunk.hpp>
#include <graft/chunk/propagate.hpp>
#include <iostream>

using namespace graft;
using namespace graft::chunking;

// The dim map is all that chunking needs to know of it.
inline constexpr struct Gram : Op<Gram> {
  static constexpr OpDef def = contraction<"ni,nj->ij">("my::gram(Tensor a, Tensor b) -> Tensor").linear_in("a, b");
} gram;

constexpr auto rows = capture<"rows">;
constexpr auto weight = capture<"weight">;
constexpr auto gradient = gram(aten::softmax(aten::mm(rows, weight), -1), rows);

// With chunk_dim<1> on the weight, the compiler says: cannot_chunk<"aten::softmax.int", "needs_whole">.
static_assert(propagate<gradient>(tensor<8, 4>(rows, chunk_dim<0>), tensor<4, 16>(weight)).result == need_sum);

int main() {
  Graph graph(*Context::make(aten::all_ops, gram));
  GraphBuilder build(graph);
  const Value x = build.input("x", Dtype::f32, {8192, 256});
  const Value w = build.input("w", Dtype::f32, {256, 32000});
  build.output(gram(aten::softmax(aten::mm(x, w), -1), x));

  const ChunkReport report = *auto_chunk(graph, {.budget = 200'000'000});
  std::cout << report.before.peak << " bytes before, " << report.after.peak << " after\n";
  for (const ChunkedRegion& region : report.regions) std::cout << region.pieces << " pieces\n";
  if (report.obstacle) std::cout << to_string(*report.obstacle) << '\n';
  return report.obstacle ? 1 : 0;
}
