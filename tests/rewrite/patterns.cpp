// The pattern language and the walker.
#include <algorithm>
#include <support/captures.hpp>
#include <support/fixture.hpp>

#include <graft/rewrite/pipeline.hpp>

namespace graft::test::patterns_tests {

using namespace aten;
using namespace captures;

namespace {
constexpr auto fuse_linear = rule<"fuse_linear">(addmm(B, X, t(W)) >> linear(X, W, B));
constexpr auto double_negation = rule<"double_negation">(neg(neg(X)) >> X);

constexpr auto cast = rule<"drop_cast">(to_copy(X, "dtype"_a = D) >> X).when(dtype(X) == D);
static_assert(std::remove_cvref_t<decltype(cast.captures()[key<"d">])>::kind == Kind::dtype);
static_assert(std::remove_cvref_t<decltype(cast.captures()[key<"x">])>::kind == Kind::tensor);
} // namespace

TEST_CASE_FIXTURE(Fixture, "a rule fires, and the new node knows where it came from") {
  const Value transposed = t(input("w"));
  const Value y = build.named("y", addmm(input("b"), input("x"), transposed));
  const NodeId old_root = graph.last();
  graph.set_location(old_root, {"fc", "model.py:3"});
  build.output(y);
  const Report report = apply(fuse_linear);
  CHECK(report.count("fuse_linear") == 1);
  CHECK(report.stop == Stop::fixed_point);
  CHECK(text() == "linear(x, w, b)");
  const NodeId node = graph.last();
  CHECK(graph.made_by(node) == "fuse_linear");
  CHECK(std::ranges::equal(graph.sources(node), std::array{old_root, graph.producer(value_id(transposed))}));
  CHECK(graph.location(node).module == "fc");
  CHECK(graph.location(node).line == "model.py:3");
  CHECK(graph.output_name(0) == "y");
}

TEST_CASE_FIXTURE(Fixture, "an argument that the pattern leaves out must mean its default") {
  const Value x = input("x");
  build.output(addmm(x, x, t(x), "alpha"_a = 0.5), addmm(x, x, t(x), "alpha"_a = 1.0, "beta"_a = 1));
  apply(fuse_linear);
  CHECK(text() == "addmm(x, x, t(x), 0.5), linear(x, x, x)");
}

TEST_CASE_FIXTURE(Fixture, "dims are compared after normalising, as literals, defaults and captures") {
  const Value x = input("x");
  SUBCASE("literal") {
    build.output(transpose(x, -2, -1), transpose(x, 0, 0), permute(x, list(-1, 0)), permute(x, list(0, 1)));
    apply(rule<"t">(transpose(X, 0, 1) | permute(X, list(1, -2)) >> t(X)));
    CHECK(text() == "t(x), transpose(x, 0, 0), t(x), permute(x, [0, 1])");
  }
  SUBCASE("default") {
    build.output(sin(slice(x, -2)), sin(slice(x, -1)));
    apply(rule<"all">(slice(X) >> X));
    CHECK(text() == "sin(x), sin(slice(x, -1))");
  }
  SUBCASE("capture") {
    build.output(softmax(log_softmax(x, 1), -1), softmax(log_softmax(x, 0), -1), softmax(log_softmax(x, -1), -1));
    apply(rule<"once">(softmax(log_softmax(X, D), D) >> softmax(X, D)));
    CHECK(text() == "softmax(x, 1), softmax(log_softmax(x, 0), -1), softmax(x, 1)");
  }
}

TEST_CASE_FIXTURE(Fixture, "literals match numbers by value, but zero by its sign") {
  const Value x = input("x");
  build.output(sin(add(x, 0.0)), sin(add(x, 0)), sin(add(x, -0.0)), sin(add(x, x)));
  apply(rule<"add_zero">(add(X, 0) >> X));
  CHECK(text() == "sin(x), sin(x), sin(add(x, -0.0)), sin(add(x, x))");
}

TEST_CASE_FIXTURE(Fixture, "one number stands for a list of fixed length") {
  const Value x = input("x", {1, 4, 4});
  build.output(sin(max_pool2d(x, list(1))), sin(max_pool2d(x, list(1, 1), list(), list(0))),
               sin(max_pool2d(x, list(1, 2))));
  apply(rule<"no_pool">(max_pool2d(X, list(1, 1)) >> X));
  CHECK(text() == "sin(x), sin(x), sin(max_pool2d(x, [1, 2]))");
}

TEST_CASE_FIXTURE(Fixture, "a repeated capture matches the same tensor, or an equal size") {
  const Size n = symbol("n", 4);
  const Value x = input("x", {n});
  const Value y = input("y", {n});
  SUBCASE("tensor") {
    build.output(add(x, x), add(x, y));
    apply(rule<"twice">(add(X, X) >> mul(X, 2)));
    CHECK(text() == "mul(x, 2), add(x, y)");
  }
  SUBCASE("size") {
    const Value z = input("z", {symbol("m", 4)});
    const Value inner = view(x, list(sym_size(x, 0)));
    build.output(view(inner, list(sym_size(y, 0))), view(inner, list(sym_size(z, 0))));
    CHECK(apply(rule<"same">(view(view(X, S), S) >> view(X, S))).total() == 1);
  }
}

TEST_CASE_FIXTURE(Fixture, "lists hold patterns, and replacements nest") {
  const Value x = input("x");
  const Value y = input("y");
  build.output(cat(list(neg(x), neg(y)), -1), cat(list(neg(x), neg(y), x)));
  apply(rule<"hoist">(cat(list(neg(X), neg(Y)), D) >> neg(cat(list(X, Y), D))));
  CHECK(text() == "neg(cat([x, y], 1)), cat([neg(x), neg(y), x])");
}

TEST_CASE_FIXTURE(Fixture, "several results") {
  const Value x = input("x");
  const Value both = max_dim(x, 1);
  constexpr auto values_only = rule<"amax">(result<0>(max_dim(X, D)) >> amax(X, list(D)));
  SUBCASE("one is replaced only if the others are unused") {
    build.output(both[0], max_dim(x, 0)[1], max_dim(neg(x), 0));
    apply(values_only);
    CHECK(text() == "v0 = max(neg(x), 0); amax(x, [1]), max(x, 0).1, v0.0, v0.1");
  }
  SUBCASE("and is tried again when they come to be") {
    build.output(add(both[0], zeros_like(both[1])));
    apply(rules(values_only, rule<"add_zeros">(add(X, zeros_like(_)) >> X)));
    CHECK(text() == "amax(x, [1])");
  }
  SUBCASE("all are replaced") {
    build.output(both);
    apply(rule<"apart">(max_dim(X, D) >> results(amax(X, list(D)), argmax(X, D))));
    CHECK(text() == "amax(x, [1]), argmax(x, 1)");
  }
  SUBCASE("an inner one is told from the others, and a new op is built once") {
    build.output(neg(both[0]), neg(both[1]));
    apply(rule<"flip">(neg(result<0>(max_dim(X, D))) >> add(result<0>(min_dim(X, D)), result<1>(min_dim(X, D)))));
    CHECK(text() == "v0 = min(x, 1); add(v0.0, v0.1), neg(max(x, 1).1)");
  }
}

TEST_CASE_FIXTURE(Fixture, "guards") {
  const Value x = input("x", {symbol("n", 4), 4});
  SUBCASE("compare dtypes") {
    build.output(sin(to_copy(x, "dtype"_a = Dtype::f32)), sin(to_copy(x, "dtype"_a = Dtype::f64)));
    CHECK(apply(cast).rules[0].refusal == "the guard does not hold");
    CHECK(text() == "sin(x), sin(_to_copy(x, f64))");
  }
  SUBCASE("are not met by what is unknown, nor by its negation") {
    build.output(sin(x));
    constexpr auto swap = rule<"swap">(sin(X) >> cos(X));
    CHECK(apply(swap.when(size(X, 0) == 4)).total() == 0);
    CHECK(apply(swap.when(size(X, 0) != 4)).total() == 0);
    CHECK(apply(swap.when(!(size(X, 0) == 4))).total() == 0);
    CHECK(apply(swap.when(size(X, 0) == 4 && rank(X) == 2)).total() == 0);
    CHECK(apply(swap.when(size(X, 5) == 4)).total() == 0);
    CHECK(apply(swap.when(size(X, 0) % 2 == 0 || size(X, 1) % 3 != 1)).total() == 0);
    CHECK(apply(swap.when(rank(X) == 2).when(has_dtype(X, dtype_set<Dtype::f16, Dtype::bf16>))).total() == 0);
    CHECK(apply(swap.when(size(X, 0) == 4 || size(X, 0) * 2 > 3).when(is_contiguous(X))).total() == 1);
  }
  SUBCASE("see the types of nodes that other rules made") {
    build.output(sin(neg(x)));
    apply(rules(rule<"a">(neg(X) >> mul(X, -1)),
                rule<"b">(sin(as(Y, mul(X, -1))) >> cos(X)).when(dtype(Y) == Dtype::f32)));
    CHECK(text() == "cos(x)");
  }
}

TEST_CASE_FIXTURE(Fixture, "attributes are computed by arithmetic or by a function") {
  const Value x = input("x", {2, 3, 4});
  build.output(mul_scalar(mul_scalar(x, 2), 1.5), permute(permute(x, list(1, -1, 0)), list(1, 2, 0)));
  constexpr auto composed = fn([](const Ints& inner, Ints outer) {
    for (std::int64_t& dim : outer) dim = inner[static_cast<std::size_t>(dim)];
    return outer;
  });
  apply(rules(rule<"scale">(mul_scalar(mul_scalar(X, S), D) >> mul_scalar(X, S * D)),
              rule<"permute">(permute(permute(X, S), D) >> permute(X, composed(S, D)))));
  CHECK(text() == "mul(x, 3.0), permute(x, [2, 0, 1])");
}

TEST_CASE_FIXTURE(Fixture, "a callback builds the replacement, or declines and changes nothing") {
  const Value x = input("x");
  build.output(pow_tensor_scalar(x, 3), pow_tensor_scalar(x, 9), pow_tensor_scalar(x, 0.5));
  constexpr auto repeated_product = fn([](const Value& base, std::int64_t exponent) -> std::optional<Value> {
    sin(base); // unused, and so not added
    Value product = base;
    for (std::int64_t i = 1; i < exponent; ++i) product = mul(product, base);
    return exponent <= 4 ? std::optional(product) : std::nullopt;
  });
  apply(rule<"unroll">(pow_tensor_scalar(X, S) >> repeated_product(X, S)));
  CHECK(text() == "mul(mul(x, x), x), pow(x, 9), pow(x, 0.5)");
}

TEST_CASE_FIXTURE(Fixture, "a late failure retries an earlier choice") {
  const Value x = input("x");
  const Value v = input("v", {4});
  SUBCASE("a repeated capture") {
    build.output(sub(fmod(x, v), v), sub(fmod(v, x), v), sub(fmod(x, x), v));
    apply(rule<"factor">(sub(fmod(X, Y) | fmod(Y, X), Y) >> mul(sub(X, 1), Y)));
    CHECK(text() == "mul(sub(x, 1), v), mul(sub(x, 1), v), sub(fmod(x, x), v)");
  }
  SUBCASE("a guard") {
    build.output(sin(expand(v, list(4, 4))), sin(x));
    apply(rule<"inner">(sin(maybe(expand(X, _))) >> cos(X)).when(rank(X) == 2));
    CHECK(text() == "cos(expand(v, [4, 4])), cos(x)");
  }
}

TEST_CASE_FIXTURE(Fixture, "the earliest rule wins, among many on one root") {
  const Value x = input("x");
  build.output(add(sin(x), cos(x)), add(sin(x), x), add(x, cos(x)), add(neg(sin(x)), x), add(neg(x), x), add(x, x));
  const Report report = apply(rules(rule<"0">(add(_, cos(X)) >> mul(X, 0)).when(rank(X) == 2),
                                    rule<"1">(add(sin(X), _) >> mul(X, 1)).when(rank(X) == 2),
                                    rule<"2">(add(neg(sin(X)), _) >> mul(X, 2)), rule<"3">(add(neg(X), _) >> mul(X, 3)),
                                    rule<"4">(add(sin(X), cos(_)) >> mul(X, 4)), rule<"5">(add(X, _) >> mul(X, 5))));
  CHECK(text() == "mul(x, 0), mul(x, 1), mul(x, 0), mul(x, 2), mul(x, 3), mul(x, 5)");
  CHECK(report.count("4") == 0);
}

TEST_CASE_FIXTURE(Fixture, "a change requeues as deep as the deepest pattern") {
  // `inner` is blocked at first, so it fires only after the root of `deep` has been passed.
  const Value shared = neg(input("x"));
  build.output(relu(relu(relu(sin(shared)))), add(input("y"), zeros_like(shared)));
  apply(rules(rule<"inner">(sin(single_use(neg(X))) >> cos(X)), rule<"unblock">(add(X, zeros_like(_)) >> mul(X, 1)),
              rule<"deep">(relu(relu(relu(cos(X)))) >> tanh(X))));
  CHECK(text() == "tanh(x), mul(y, 1)");
}

TEST_CASE_FIXTURE(Fixture, "rules apply inside subgraphs") {
  const Value x = input("x");
  const auto branch = [&](GraphBuilder& inner) { inner.output(sin(neg(neg(inner.input("a", *x.type()))))); };
  const Value chosen = cond(input("p", {}, Dtype::boolean), build.subgraph(branch), build.subgraph(branch), list(x));
  build.output(wrap_with_set_grad_enabled(false, build.subgraph(branch), list(chosen[0])));
  CHECK(apply(double_negation).total() == 3);
  CHECK(text() == "wrap_with_set_grad_enabled(False, {sin(a)}, [cond(p, {sin(a)}, {sin(a)}, [x])])");
}

TEST_CASE_FIXTURE(Fixture, "a loop ends with the names of its rules") {
  const Value x = input("x");
  build.output(relu(sin(neg(neg(x)))));
  constexpr auto forth = rule<"forth">(sin(X) >> cos(X)).when(rank(X) == 2);
  constexpr auto back = rule<"back">(cos(X) >> sin(X));
  SUBCASE("two that undo each other") {
    const Report report = apply(rules(double_negation, forth, back));
    CHECK(report.stop == Stop::limit);
    CHECK(report.looping == std::vector<std::string_view>{"forth", "back"});
  }
  SUBCASE("one that feeds itself") {
    CHECK(apply(rules(double_negation, rule<"grow">(relu(X) >> relu(relu(X))).when(rank(X) == 2))).looping ==
          std::vector<std::string_view>{"grow"});
  }
  SUBCASE("two passes that undo each other") {
    const Pass passes[] = {pipeline("both", "", {rule_pass("a", "", forth), rule_pass("b", "", back)}),
                           rule_pass("never", "", double_negation)};
    const std::vector<PassReport> reports = *run_passes(graph, passes);
    REQUIRE(reports.size() == 1);
    CHECK(reports[0].report.looping == std::vector<std::string_view>{"forth", "back"});
  }
}

TEST_CASE_FIXTURE(Fixture, "passes report their counts and times") {
  build.output(sin(neg(neg(input("x")))));
  const Pass passes[] = {rule_pass("tidy", "", rules(fuse_linear, double_negation))};
  const PassReport pass = (*run_passes(graph, passes)).at(0);
  CHECK(pass.nodes_before == 3);
  CHECK(pass.nodes_after == 1);
  CHECK(pass.report.count("double_negation") == 1);
  CHECK(pass.report.rules[0].seconds == 0);
  CHECK(pass.report.rules[1].seconds > 0);
  CHECK(pass.seconds >= pass.report.rules[1].seconds);
}

TEST_CASE("rules and graphs must agree on the context") {
  const Context small = *Context::make(addmm, t, neg);
  CHECK(Rewriter::make(small, fuse_linear).error().message ==
        "the rule fuse_linear builds aten::linear, which is not in the context");
  Fixture other;
  CHECK((*Rewriter::make(small, double_negation))(other.graph).error().message ==
        "the graph and the rules are of different contexts");
}

} // namespace graft::test::patterns_tests
