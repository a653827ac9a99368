// Has the compiler check meshes and copies on a chip of our own, and places a lookup there.
#include <graft/mesh/place.hpp>
#include <graft/mesh/typed_refs.hpp>
#include <graft/passes/stock_ops.hpp>
#include <iostream>

using namespace graft;
using namespace graft::meshes;

constexpr Chip mine{.name = "mine",
                    .hbm_bytes = 8'000'000'000,
                    .sparse = {.cores = 2, .subcores = 8, .lanes = 16, .vmem_bytes = 128 << 10}};

// With 9 subcores the compiler says: mesh_check_fails<"too_many_subcores", "subcore", 9, "mine", 8>.
constexpr auto workers = vector_mesh<mine, "core", "subcore">();
constexpr auto together = compose(scalar_mesh<mine, "core">(), workers, tensor_mesh<mine, "tc">());
static_assert(workers->size() == 16 && together.axes()[key<"subcore">] == 8);

constexpr auto table = ref_in<Space::hbm, Dtype::f32, 50'000, 64>;
constexpr auto rows = subcore_slice<mine>(ref_in<Space::vmem_shared, Dtype::f32, 128, 512>);
static_assert(check_gather(workers, table, Indices{ref_in<Space::vmem, Dtype::i32, 128>, -1}, rows) == Warning::none);

int main() {
  Graph graph(*Context::make(stock_ops));
  GraphBuilder build(graph);
  const Value weight = build.input("weight", Dtype::f32, {50'000, 64});
  build.output(aten::embedding(weight, build.input("ids", Dtype::i64, {32, 512})));

  const PlacementReport report = *place(graph, workers);
  for (const PlacedLookup& plan : report.placed)
    std::cout << plan.window << " ids at a time, in " << plan.vmem_bytes << " bytes\n";
  for (const NodeNote& note : report.left) std::cout << to_string(note) << '\n';
  return report.placed.size() == 1 ? 0 : 1;
}
