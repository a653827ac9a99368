// The fusions that need no weights. PyTorch judges their values in tests/pytorch/test_fuse.py.
#include <algorithm>
#include <cmath>
#include <support/fixture.hpp>

#include <graft/passes/fusion.hpp>
#include <graft/passes/fusion_passes.hpp>
#include <graft/passes/stock/fusions.hpp>

namespace graft::test::fusion_tests {

using namespace aten;

namespace {

/// All sizes are equal, so that no shape gives a wrong dim away.
struct Fusing : Fixture {
  Value q = input("q", {4, 4, 4, 4});
  Value k = input("k", {4, 4, 4, 4});
  Value v = input("v", {4, 4, 4, 4});

  Report fuse() {
    static const Pass all = graft::detail::all_graph_fusions();
    require_valid();
    Report report = *all.run(graph);
    require_valid();
    CHECK_MESSAGE(all.run(graph)->total() == 0, "a second run changes the graph");
    return report;
  }
};

} // namespace

TEST_CASE_FIXTURE(Fusing, "attention is fused with all its scales and masks") {
  const Value scores = div(matmul(mul_scalar(q, 3), permute(k, list(0, 1, 3, 2))), 4.0);
  build.output(sin(matmul(softmax(add(input("m"), add(scores, input("b", {4}))), 3), v)));
  CHECK(fuse().count("attention") == 1);
  CHECK(text() == "v0 = add(b, m); v1 = nan_to_num(amax(v0, [-1], True), 0.0, 0.0, 0.0); v2 = gt(v1, -536870912.0); "
                  "sin(scaled_dot_product_attention(mul(q, v2), k, v, sub(v0, masked_fill(v1, v2, 0)), 0.75))");
}

TEST_CASE_FIXTURE(Fusing, "attention with other dims is not fused, though all sizes are equal") {
  SUBCASE("keys through another permutation") {
    build.output(matmul(softmax(matmul(q, permute(k, list(0, 2, 3, 1))), -1), v));
  }
  SUBCASE("or another transpose") { build.output(matmul(softmax(matmul(q, transpose(k, 1, 2)), -1), v)); }
  SUBCASE("softmax on another dim") { build.output(matmul(softmax(matmul(q, transpose(k, 2, 3)), 2), v)); }
  CHECK(fuse().total() == 0);
}

TEST_CASE_FIXTURE(Fusing, "what only looks like attention is not fused") {
  SUBCASE("a vector of queries, whose product has a row for each matrix of keys") {
    const Value scores = add(matmul(input("one", {4}), mT(input("keys", {4, 4, 4}))), input("m", {4, 4}));
    build.output(matmul(softmax(scores, -1), input("values", {4, 4, 4})));
  }
  SUBCASE("a scale that is no number, and that the product ignores") {
    const Value scores =
        baddbmm(input("m", {4, 4}), mul(input("a", {4, 4, 4}), std::nan("")), mT(input("b", {4, 4, 4})), "alpha"_a = 0);
    build.output(matmul(softmax(scores, -1), v));
  }
  SUBCASE("a fill that its dtype has changed") {
    const Value fill = build(aten::full, list(1), -0.5, "dtype"_a = Dtype::i64);
    build.output(matmul(softmax(where(input("kept", {4}, Dtype::boolean), matmul(q, mT(k)), fill), -1), v));
  }
  CHECK(fuse().total() == 0);
}

TEST_CASE_FIXTURE(Fusing, "the rule for padded attention ends if a step of it has failed") {
  const Value hidden = input("hidden", {4}, Dtype::boolean);
  stock::fused::Attention{q, k, v, build.fail("a step has failed"), hidden}.clear_filled();
  CHECK(build.status().error().message == "a step has failed");
}

TEST_CASE_FIXTURE(Fusing, "a factor that may be infinite is not moved out of a safe softmax") {
  const Value product = matmul(q, mT(k));
  const Value factor = input("f", {4, 1, 1});
  SUBCASE("a tensor") {
    build.output(matmul(safe_softmax(mul(product, factor), -1), v));
    CHECK(fuse().count("attention") == 0);
  }
  SUBCASE("unlike a number") {
    build.output(matmul(safe_softmax(mul(product, 0.5), -1), v));
    CHECK(fuse().count("attention") == 1);
  }
  SUBCASE("the plain softmax gives NaN for it anyway") {
    build.output(matmul(softmax(mul(product, factor), -1), v));
    CHECK(fuse().count("attention") == 1);
  }
}

TEST_CASE_FIXTURE(Fusing, "the CPU's kernel of attention does not broadcast its batch") {
  scaled_dot_product_flash_attention_for_cpu(input("one", {1, 4, 4, 4}), k, v);
  CHECK(build.status().error().message.ends_with("`key` has another batch than `query`"));
}

TEST_CASE_FIXTURE(Fusing, "a view that needs the old strides of attention gets a copy with them") {
  const Value attended = matmul(softmax(matmul(transpose(q, 1, 2), mT(k)), -1), v);
  SUBCASE("where the caller sees them") {
    build.output(attended);
    fuse();
    CHECK(text() == "clone(scaled_dot_product_attention(transpose(q, 1, 2), k, v, 1.0), contiguous)");
  }
  SUBCASE("unless a reshape can do that") {
    build.output(sum(view(attended, list(-1))));
    fuse();
    CHECK(text() == "sum(reshape(scaled_dot_product_attention(transpose(q, 1, 2), k, v, 1.0), [-1]))");
  }
}

TEST_CASE_FIXTURE(Fusing, "RMSNorm takes in its weight, but not in 16 bits") {
  const auto normalized = [](const Value& x) {
    return mul(x, rsqrt(add(mean_dim(pow_tensor_scalar(x, 2), list(-1), true), 0.5)));
  };
  const Value narrow = to_dtype(normalized(to_dtype(input("h", {2, 4}, Dtype::bf16), Dtype::f32)), Dtype::bf16);
  build.output(mul(input("w", {4}), normalized(q)), mul(input("u", {4}, Dtype::bf16), narrow));
  fuse();
  CHECK(text() == "rms_norm(q, [4], w, 0.5), mul(u, rms_norm(h, [4], 0.5))");
}

TEST_CASE_FIXTURE(Fusing, "rotary embedding needs the two halves themselves") {
  const auto rotated = [&](const Value& parts) {
    return add(mul(q, k), mul(cat(list(neg(parts[1]), slice(q, -1, 0, 2)), -1), v));
  };
  build.output(rotated(split_with_sizes(q, list(2, 2), -1)), rotated(split_with_sizes(q, list(0, 2, 2), -1)));
  CHECK(fuse().count("rotary") == 1);
}

TEST_CASE_FIXTURE(Fusing, "rotary embedding takes no factor whose rounding depends on the order of operands") {
  const Value x = input("x", {4}, Dtype::bf16);
  const Value turned = cat(list(neg(slice(x, -1, 2, 4)), slice(x, -1, 0, 2)), -1);
  const auto rotated = [&](const Value& factor) { return add(mul(factor, x), mul(turned, factor)); };
  build.output(rotated(input("table", {4}, Dtype::bf16)), rotated(input("lone", {})));
  CHECK(fuse().count("rotary") == 1);
}

TEST_CASE_FIXTURE(Fusing, "chains are shortened") {
  const Value half = input("h", {4}, Dtype::f16);
  build.output(sum(permute(transpose(q, 0, 1), list(1, 0, 2, 3))), sum(view(flatten(unsqueeze(q, 0)), list(16, 16))),
               sum(to_copy(to_dtype(half, Dtype::f32), "dtype"_a = Dtype::f16)),
               sum(to_dtype(to_dtype(k, Dtype::f16), Dtype::f32)), sum(slice(slice(q, 1, 1, 4), 1, 1, 2)),
               sum(cat(list(q, cat(list(k, v)), q))), sum(cat(chunk(v, 2, 1), 1)));
  fuse();
  CHECK(text() == "sum(q), sum(reshape(q, [16, 16])), sum(h), sum(to(to(k, f16), f32)), sum(slice(q, 1, 2, 3)), "
                  "sum(cat([q, k, v, q])), sum(v)");
}

TEST_CASE_FIXTURE(Fusing, "a chain of cats becomes few, each of a bounded length") {
  Value joined = q;
  for (int i = 0; i < 126; ++i) joined = cat(list(joined, k));
  build.output(joined);
  fuse();
  REQUIRE(graph.size() == 2);
  for (const NodeId node : graph.nodes()) CHECK(graph.form(node).operand_count == 64);
}

TEST_CASE_FIXTURE(Fusing, "the search ends early in a cat of very many cats") {
  std::vector<Value> parts;
  parts.reserve(1000);
  for (int i = 0; i < 1000; ++i) parts.push_back(cat(list(q, k)));
  build.output(cat(parts));
  const Report report = apply(fusion::chains);
  CHECK(report.total() == 0);
  CHECK(std::ranges::find(report.rules, "cat_of_cat", &RuleReport::name)->refusal ==
        "it matches in too many ways to try them all");
}

} // namespace graft::test::fusion_tests
