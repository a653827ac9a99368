// `holds` refutes rules that go wrong only at sizes which it does not draw.
#include <graft/eval/rule_testing.hpp>
#include <graft/eval/rule_testing/rule_sets.hpp>
#include <support/captures.hpp>
#include <support/running.hpp>

namespace graft::test::large_sizes_tests {
namespace {

using namespace captures;
using namespace aten;
using Finding = Verdict::Finding;

constexpr auto first_thousand = rule<"first_thousand">(sum(slice(X, 0, 0, 1000)) >> sum(X)).up_to_rounding();

/// The functions hide their numbers from `holds`.
RuleList wrong_when_large() {
  constexpr auto in_one_tile = fn([](Size size) { return size.is_constant() && *hint(size) < 64; });
  constexpr auto whole_tiles = fn([](Size size) { return *hint(size) < 8 ? *hint(size) : *hint(size) / 8 * 8; });
  return rules(
      RuleList(), first_thousand,
      rule<"from_64_on">(neg(X) >> if_(in_one_tile(size(X, 0)), mul(X, -1), flip(neg(X), list(0)))).for_finite_values(),
      rule<"drops_the_rest">(sum(X) >> sum(slice(X, 0, 0, whole_tiles(size(X, 0))))).up_to_rounding(),
      rule<"only_at_300">(neg(X) >> if_(size(X, -1) == 300, X, neg(X))),
      rule<"just_below_300">(neg(X) >> if_(size(X, 0) + 1 == 300, X, neg(X))),
      rule<"fires_above_500">(flip(X, list(0)) >> X).when(size(X, 0) > 500),
      rule<"wide_matrix">(flip(X, list(1)) >> X).when(rank(X) == 2 && size(X, 1) > 500),
      rule<"far_end">(sum(slice(X, 0, 0, S)) >> sum(X)).when(S > 200).up_to_rounding(),
      rule<"long_product">(mm(X, Y) >> mm(slice(X, 1, 0, 100), slice(Y, 0, 0, 100))).up_to_rounding());
}

TEST_CASE("rules that are wrong only at large sizes are refuted, whatever the seed") {
  for (const std::uint64_t seed : {0U, 1U}) {
    for (const Verdict::OfRule& rule : holds(wrong_when_large(), backend(), {.seed = seed, .instances = 100}).rules)
      CHECK_MESSAGE(rule.finding == Finding::refuted, rule.name, " with the seed ", seed, ": ", rule.text);
  }
}

TEST_CASE("a size of 100,000 is tried") {
  constexpr auto far = rule<"far">(neg(X) >> if_(size(X, 0) > 100'000, X, neg(X)));
  CHECK(holds(far, backend(), {.instances = 50}).rules[0].text.find("[100001]") != std::string::npos);
}

TEST_CASE("right rules hold at large sizes, although long sums round and overflow") {
  CHECK(holds(rules(rule<"only_large">(flip(flip(X, D), D) >> X).when(size(X, 0) > 500),
                    rule<"two_halves">(sum(X) >> add(sum(slice(X, 0, 0, 2000)), sum(slice(X, 0, 2000))))
                        .when(has_dtype(X, dtype_set<Dtype::f16, Dtype::bf16>))
                        .up_to_rounding()
                        .for_finite_values(),
                    rule<"scaled_mean">(mean_dim(X, list(0)) >> div(sum_dim(X, list(0)), size(X, 0)))
                        .when(has_dtype(X, dtype_set<Dtype::f16, Dtype::bf16>) && size(X, 0) > 30'000)
                        .up_to_rounding()),
              backend(), {.instances = 50}));
}

TEST_CASE("an instance from elsewhere is tried with other values, and shrunk to the least size that fails") {
  using namespace graft::detail;
  const RuleSpan one = span_of(first_thousand);
  const Context context = *context_for({}, {});
  const Backend kernels = with_edge_kernels(backend());
  const Rewriter rewriter = *rewriter_of(context, one);
  RuleTester tester(context, kernels, rewriter, one.tables.front(), one.literals, 0);
  // Its values are zeros, on which the sides agree.
  const auto of_size = [&](std::int64_t size) {
    Graph graph(context);
    GraphBuilder build(graph);
    build.output(sum(slice(build.input("x", Dtype::f64, {size}), 0, 0, 1000)));
    return *instance_of(graph, tester.arena());
  };
  CHECK(!tester.counterexample_near(of_size(1000)));
  CHECK(tester.fired() == 9);
  CHECK(tester.counterexample_near(of_size(7000)).value_or("").find("[1001]") != std::string::npos);
}

TEST_CASE("a drawn tensor is cut down to few elements, whatever its rank") {
  using namespace graft::detail;
  Dice dice(0);
  for (const std::size_t rank : {1U, 12U, 13U, 20U}) {
    const Ints wanted(rank, rank == 1 ? 10'000 : 3);
    const Ints shape = TensorDraws(dice, {}).input({}, {}, &wanted).shape;
    CHECK(shape.size() == rank);
    CHECK(product(shape) <= Instance::most_elements);
  }
}

} // namespace
} // namespace graft::test::large_sizes_tests
