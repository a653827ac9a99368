// Chunking metadata, its propagation in the compiler, and live bytes.
#include <support/captures.hpp>
#include <support/fixture.hpp>

#include <graft/chunk/live_bytes.hpp>
#include <graft/chunk/propagate.hpp>

namespace graft::test::chunk_metadata_tests {

using namespace captures;
using namespace chunking;
using chunking::tensor;

static_assert(whole.is_nop() && !scaled<whole>.is_nop() && !chunk_dim<0>.is_nop() && !need_sum.is_nop());
static_assert(chunk_dim<1>.chunked_by_dim(1) && !chunk_dim<1>.chunked_by_dim(0) && !need_sum.chunked_by_dim(0));
static_assert(scaled<chunk_dim<1>> != chunk_dim<1> && scaled<chunk_dim<1>>.equals(chunk_dim<1>, Scales::ignored));
static_assert(!scaled<chunk_dim<1>>.equals(chunk_dim<0>, Scales::ignored));
static_assert(scaled<chunk_dim<1>>.with(need_sum) == scaled<need_sum> && scaled<need_sum>.unscaled() == need_sum);
static_assert(scaled<need_sum>.value(ValueId::at(3)) == ChunkMeta().with_need_sum().with_scale_by(ValueId::at(3)));

constexpr auto layer = aten::gelu(aten::addmm(B, X, aten::t(W)));
constexpr auto by_rows = propagate<layer>(tensor<8, 4>(X, chunk_dim<0>), tensor<6, 4>(W), tensor<6>(B));
static_assert(by_rows.result == chunk_dim<0> && by_rows.of(W) == whole && by_rows.of(B) == whole);
constexpr auto by_columns = propagate<layer, chunk_dim<1>>(tensor<8, 4>(X), tensor<6, 4>(W), tensor<6>(B));
static_assert(by_columns.of(X) == whole && by_columns.of(W) == chunk_dim<0>);
static_assert(by_columns.captures[key<"b">] == chunk_dim<0>);
static_assert(!can_chunk<layer>(tensor<8, 4>(X, chunk_dim<1>), tensor<6, 4>(W), tensor<6>(B)));

constexpr auto gradient = aten::t(aten::mm(aten::t(aten::mul(Y, B)), X));
static_assert(propagate<gradient>(tensor<8, 6>(Y, chunk_dim<0>), tensor<>(B, scaled<whole>), tensor<8, 4>(X)).result ==
              scaled<need_sum>);

constexpr auto shifted = aten::add(X, Y);
static_assert(propagate<shifted>(tensor<4>(X, need_sum), tensor<4>(Y, need_sum)).result == need_sum);
static_assert(!can_chunk<shifted>(tensor<4>(X, need_sum), tensor<4>(Y)));
static_assert(!can_chunk<shifted>(tensor<4>(X, scaled<whole>), tensor<4>(Y)));

constexpr auto unflattened = aten::add(aten::view(X, list(2, 4, -1)), Y);
static_assert(propagate<unflattened>(tensor<8, 6>(X, chunk_dim<0>), tensor<2, 1, 6>(Y)).of(Y) == chunk_dim<0>);
static_assert(propagate<unflattened>(tensor<8, 6>(X, chunk_dim<1>), tensor<2, 1, 6>(Y)).result == chunk_dim<2>);

constexpr auto picked = aten::gather(X, -1, Y);
static_assert(propagate<picked>(tensor<8, 6>(X, chunk_dim<0>), tensor<8, 1>(Y).of<Dtype::i64>()).of(Y) == chunk_dim<0>);
static_assert(!can_chunk<picked>(tensor<8, 6>(X, chunk_dim<1>), tensor<8, 1>(Y).of<Dtype::i64>()));

constexpr auto normalized = aten::layer_norm(X, list(6));
static_assert(can_chunk<normalized>(tensor<8, 6>(X, chunk_dim<0>)));
static_assert(!can_chunk<normalized>(tensor<8, 6>(X, chunk_dim<1>)));

inline constexpr struct Gram : Op<Gram> {
  static constexpr OpDef def = contraction<"ni,nj->ij">("my::gram(Tensor a, Tensor b) -> Tensor").linear_in("a, b");
} gram;
constexpr auto own = gram(X, Y);
static_assert(propagate<own>(tensor<8, 3>(X, scaled<chunk_dim<0>>), tensor<8, 5>(Y)).result == scaled<need_sum>);

TEST_CASE("run-time metadata cannot have both a dim and a sum") {
  CHECK(ChunkMeta::make({.chunk_dim = 1, .need_sum = true}).error().message ==
        "chunk_dim 1 and need_sum exclude each other");
  const ChunkMeta rows = *ChunkMeta::make({.chunk_dim = 1, .scale_by = ValueId::at(7)});
  CHECK(to_string(rows) == "scaled<chunk_dim<1>>");
  CHECK(to_string(rows.with_need_sum()) == "scaled<need_sum>");
  CHECK(!rows.with_need_sum().chunk_dim());
  CHECK(!rows.with_need_sum().with_chunk_dim(0).need_sum());

  const ChunkMeta otherwise = rows.with_scale_by(ValueId::at(8));
  CHECK(rows != otherwise);
  CHECK(rows.equals(otherwise, Scales::ignored));
  CHECK(!is_nop(rows.unsplit()));
  CHECK(is_nop(rows.unsplit().with_scale_by({})));
  CHECK(is_nop(std::nullopt));
}

TEST_CASE("a buffer lives through the last use of a view of it, and inputs and outputs to the end") {
  Fixture f;
  const Value view = aten::t(aten::relu(f.input("x", {5, 5})));
  const Value total = aten::sum(aten::neg(view));
  f.build.output(aten::exp(total));
  const LiveBytes live = *live_bytes(f.graph);
  CHECK(live.at_nodes == std::vector<std::size_t>{200, 200, 300, 204, 108});
  CHECK(live.peak == 300);
  CHECK(live.floor == 104);
}

TEST_CASE("a symbol counts at its upper bound, and must have one") {
  Fixture bounded;
  bounded.build.output(aten::relu(bounded.input("x", {bounded.graph.store().symbols().symbol("s", {2, 10}, 3)})));
  CHECK(live_bytes(bounded.graph)->peak == 80);

  Fixture open;
  open.build.output(open.input("x", {open.symbol("s", 3)}));
  CHECK(live_bytes(open.graph).error().message ==
        "%x: its size s has no upper bound; give one with Dim(max=...) or torch._check");
}

} // namespace graft::test::chunk_metadata_tests
