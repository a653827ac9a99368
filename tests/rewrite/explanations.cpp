// Why a rule did not apply, and the list of those that did.
#include <support/captures.hpp>
#include <support/fixture.hpp>

#include <graft/rewrite/explain.hpp>
#include <graft/rewrite/trace.hpp>
#include <vector>

namespace graft::test::explanations_tests {

using namespace aten;
using namespace captures;

namespace {

struct Explained : Fixture {
  Value x = input("x");

  std::vector<Miss> misses(const RuleList& one_rule) {
    require_valid();
    return *explain(graph, one_rule, span_of(one_rule).tables[0].name);
  }
  /// The reasons of the nearest.
  std::string reasons(const RuleList& one_rule) {
    const std::string whole = to_string(misses(one_rule).at(0));
    return whole.substr(whole.find('\n') + 3, whole.size() - whole.find('\n') - 4);
  }
};

constexpr auto fuse_linear = rule<"fuse_linear">(addmm(B, X, t(W)) >> linear(X, W, B));

} // namespace

TEST_CASE_FIXTURE(Explained, "a miss has its node and source, the place, and what was wanted and found") {
  build.output(build.named("y", addmm(x, x, t(x), "alpha"_a = 0.5)));
  graph.set_location(graph.last(), {"fc", "model.py:3"});
  const Miss miss = misses(fuse_linear).at(0);
  CHECK(miss.node == "%y = aten.addmm.default");
  CHECK(miss.module == "fc");
  CHECK(miss.line == "model.py:3");
  CHECK(miss.matched == 2);
  REQUIRE(miss.mismatches.size() == 1);
  CHECK(miss.mismatches[0].at == "`alpha` of %y = aten.addmm.default");
  CHECK(to_string(miss) == "%y = aten.addmm.default (in fc, at model.py:3): 2 ops match\n"
                           "  addmm: wanted the default 1, found 0.5, as `alpha` of %y = aten.addmm.default\n");
}

TEST_CASE_FIXTURE(Explained, "the nearest miss comes first, and a node at which the rule applies is none") {
  build.output(build.named("far", sin(x)), build.named("near", sin(cos(tanh(relu(x))))),
               build.named("fits", sin(cos(tanh(neg(x))))), build.named("middle", sin(cos(exp(x)))), exp(x));
  const std::vector<Miss> found = misses(rule<"deep">(sin(cos(tanh(neg(X)))) >> abs(X)));
  REQUIRE(found.size() == 2);
  CHECK(found[0].node == "%near = aten.sin.default");
  CHECK(found[1].node == "%middle = aten.sin.default");
  CHECK(explain(graph, fuse_linear, "fuse_lin").error().message == "no rule is named fuse_lin");
}

TEST_CASE_FIXTURE(Explained, "a rule that wants split is told of the slice") {
  const Value y = relu(x);
  SUBCASE("inside") {
    build.output(neg(slice(y, 1, 0, 2)));
    CHECK(reasons(rule<"half">(neg(result<0>(split(relu(X), 2, 1))) >> X)) ==
          "neg: wanted split.Tensor, found aten.slice.Tensor, as `self` of aten.neg.default");
  }
  SUBCASE("at the root") {
    build.output(sin(y), slice(y, 1, 0, 2), cos(x));
    CHECK(reasons(rule<"parts">(split(relu(X), S, D) >> chunk(X, 2, D))) ==
          "split: wanted split.Tensor, found aten.slice.Tensor, as the root");
  }
}

TEST_CASE_FIXTURE(Explained, "each kind of mismatch is put into words") {
  const Value y = build.named("y", neg(x));
  SUBCASE("a literal, within a sub-pattern") {
    constexpr auto weights = subpattern<"weights">([](auto scores) { return softmax(maybe(clone(scores)), -1); });
    build.output(sin(softmax(y, 0)));
    CHECK(reasons(rule<"r">(sin(weights(neg(X))) >> X)) ==
          "sin > weights > softmax: wanted -1, found 0, as `dim` of aten.softmax.int");
  }
  SUBCASE("alternatives") {
    build.output(sin(y));
    CHECK(reasons(rule<"r">(sin(cos(X) | one_of(exp, tanh)(X)) >> X))
              .starts_with("sin: wanted cos|exp|tanh, found %y = "));
  }
  SUBCASE("a capture that differs") {
    build.output(sub(y, x));
    CHECK(reasons(rule<"r">(sub(X, X) >> zeros_like(X)))
              .starts_with("sub: wanted x again, which is %y = aten.neg.default, found an input f32[4, 4]"));
  }
  SUBCASE("a shape") {
    build.output(sin(y));
    CHECK(reasons(rule<"r">(sin(shaped(neg(X), _, 3)) >> X)) ==
          "sin: wanted 3, found 4, as a shape at aten.sin.default");
  }
  SUBCASE("a second use") {
    build.output(sin(y), y);
    CHECK(reasons(rule<"r">(sin(single_use(neg(X))) >> X))
              .starts_with("sin: wanted a single use, found other uses of %y"));
  }
  SUBCASE("the wrong result") {
    build.output(max_dim(y, 0)[1]);
    CHECK(reasons(rule<"r">(result<0>(max_dim(X, D)) >> amax(X, list(D))))
              .starts_with("max: wanted only result 0 in use"));
  }
  SUBCASE("a missing root") {
    build.output(sin(y));
    CHECK(reasons(rule<"r">(roots(sin(neg(X)), cos(X)) >> results(X, X))).find("wanted cos") != std::string::npos);
  }
  SUBCASE("two at once") {
    build.output(sin(softmax(mul(y, 2), 0)));
    CHECK(misses(rule<"r">(sin(softmax(mul(neg(X), about(3)), 1)) >> X)).at(0).mismatches.size() == 2);
  }
}

TEST_CASE_FIXTURE(Explained, "the guard or the guarantee that refuses is named") {
  build.output(mul(x, 1), sin(input("s", {symbol("n", 4)})));
  constexpr auto times_one = rule<"r">(mul(X, 1) >> X);
  CHECK(reasons(times_one.when(rank(X) == 2 && size(X, 0) % 3 == 0)) ==
        "the pattern matches, but the guard `(size(x, 0) % 3) == 0` does not hold: size(x, 0) % 3 is 1");
  constexpr auto is_wide = fn<"is_wide">([](const Type& type) { return type.dtype == Dtype::f64; });
  CHECK(reasons(times_one.when(is_wide(X))) ==
        "the pattern matches, but the guard `is_wide(x)` does not hold: x is f32[4, 4]");
  CHECK(reasons(rule<"r">(sin(X) >> cos(X)).when(size(X, 0) == 4)).ends_with("cannot be decided: size(x, 0) is n"));
  CHECK(reasons(times_one) == "the pattern matches, but an output would share storage with other tensors");
  CHECK(reasons(rule<"r">(sin(X) >> sum(X))) == "the pattern matches, but it gives f32[] in place of f32[n]");
}

TEST_CASE_FIXTURE(Explained, "rules that passes run are explained and traced, in subgraphs too") {
  const auto body = [&](GraphBuilder& inner) {
    const Value a = inner.input("a", *x.type());
    inner.output(inner.named("missed", addmm(a, a, neg(a))));
  };
  const Value y = build.named("y", addmm(x, x, build.named("wt", t(x))));
  graph.set_location(graph.last(), {"fc", ""});
  build.output(wrap_with_set_grad_enabled(false, build.subgraph(body), list(y)));
  sin(x);
  const Tracer trace(graph);
  const Explanation explanation(graph, "fuse_linear");
  run("dce");
  CHECK(!explanation.misses());
  apply(fuse_linear);
  CHECK(explanation.misses().value_or(std::vector<Miss>()).at(0).node == "%missed = aten.addmm.default");
  REQUIRE(trace.entries().size() == 2);
  CHECK(to_string(trace.entries()[0]) == "dce: aten.sin.default");
  CHECK(to_string(trace.entries()[1]) == "fuse_linear: %y = aten.addmm.default (in fc) with %wt = aten.t.default");
}

} // namespace graft::test::explanations_tests
