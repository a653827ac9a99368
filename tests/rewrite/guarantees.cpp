// Rules that are careless on purpose, and the engine that stops them.
#include <support/captures.hpp>
#include <support/fixture.hpp>

#include <graft/graph/text.hpp>

namespace graft::test::guarantees_tests {

using namespace aten;
using namespace captures;

namespace {

struct Guarded : Fixture {
  using Fixture::Fixture;
  Value x = input("x");

  /// Why the rule was refused, having checked that it changed nothing.
  std::string refusal(const RuleSet auto& one_rule) {
    const std::string before = to_text(graph);
    const Report report = apply(one_rule);
    CHECK(to_text(graph) == before);
    return report.rules[0].refusal;
  }
  bool fires(const RuleSet auto& one_rule) { return apply(one_rule).total() > 0; }
};

constexpr auto times_one = rule<"times_one">(mul(X, 1) >> X);
constexpr auto drop_clone = rule<"drop_clone">(clone(X, _) >> X);
constexpr auto functional = rule<"functional">(relu_(X) >> relu(X));
constexpr auto fuse = rule<"fuse">(neg(sin(X)) >> cos(X));

} // namespace

TEST_CASE_FIXTURE(Guarded, "the replacement has the shape and dtype of what it replaces") {
  SUBCASE("dtype") {
    build.output(sin(mul(input("i", {4}, Dtype::i64), 1.0)));
    CHECK(refusal(times_one) == "it gives i64[4] in place of f32[4]");
  }
  SUBCASE("symbolic sizes with equal hints") {
    build.output(t(input("y", {symbol("n", 4), symbol("m", 4)})));
    CHECK(refusal(rule<"no_t">(t(X) >> X)) == "it gives f32[n, m] in place of f32[m, n]");
  }
  SUBCASE("a slice whose size is unknown too") {
    build.output(sin(aten::slice(input("y", {symbol("n", 4)}), 0, 0, 1000)));
    CHECK(refusal(rule<"whole">(aten::slice(X, _, _, _) >> X)) == graft::detail::unsettled_shape);
  }
  SUBCASE("unless its range says that the slice is whole") {
    build.output(sin(aten::slice(input("y", {symbol("n", 4, {2, 1000})}), 0, 0, 1000)));
    CHECK(fires(rule<"whole">(aten::slice(X, _, _, _) >> X)));
  }
  SUBCASE("an illegal node") {
    build.output(sin(input("y", {2, 3})));
    CHECK(refusal(rule<"square">(sin(X) >> mm(neg(X), X))).starts_with("aten.mm.default: `mat2`"));
  }
}

TEST_CASE_FIXTURE(Guarded, "values with users outside the match survive") {
  const Value inner = sin(x);
  build.output(neg(inner), inner);
  CHECK(fires(fuse));
  CHECK(text() == "cos(x), sin(x)");
}

TEST_CASE_FIXTURE(Guarded, "an output does not become an alias") {
  const Value y = sin(x);
  SUBCASE("of an input") { build.output(t(mul(x, 1))); }
  SUBCASE("of another output") { build.output(mul(y, 1), t(y)); }
  CHECK(refusal(times_one) == "an output would share storage with other tensors");
}

TEST_CASE_FIXTURE(Guarded, "an output does not cease to be one") {
  build.output(alias(x));
  CHECK(refusal(rule<"copy">(alias(X) >> clone(X))) == "an output would share storage with other tensors");
}

TEST_CASE_FIXTURE(Guarded, "a copy that nobody can tell from its source goes") {
  const Value y = sin(x);
  build.output(cos(mul(x, 1)), mul(y, 1));
  build.output(mul(y, 1));
  CHECK(fires(times_one));
  CHECK(text() == "v0 = sin(x); cos(x), v0, mul(v0, 1)");
}

TEST_CASE_FIXTURE(Guarded, "a copy stays if either side is written") {
  const Value y = sin(x);
  const Value copy = clone(y);
  SUBCASE("the copy") { build.output(add(relu_(t(copy)), y)); }
  SUBCASE("a part of the copy, whose source may be a view that autograd guards") {
    build.output(relu_(select(copy, 0, 1)));
  }
  SUBCASE("the source") {
    relu_(y);
    build.output(neg(copy));
  }
  SUBCASE("by an unknown op") { build.output(add(unknown(y), copy)); }
  SUBCASE("in a subgraph") {
    const auto body = [&](GraphBuilder& inner) { inner.output(sin(relu_(inner.input("a", *y.type())))); };
    build.output(add(wrap_with_set_grad_enabled(false, build.subgraph(body), list(y))[0], copy));
  }
  SUBCASE("through a subgraph's result") {
    const auto body = [&](GraphBuilder& inner) { inner.output(t(inner.input("a", *y.type()))); };
    build.output(add(relu_(wrap_with_set_grad_enabled(false, build.subgraph(body), list(y))[0]), copy));
  }
  CHECK(refusal(drop_clone) == "a later write would reach other tensors");
}

TEST_CASE("an unknown op in a functional graph does not write") {
  Guarded f(stock_context(), UnknownOps::are_functional);
  const Value copy = clone(f.x);
  f.build.output(add(f.unknown(f.x), copy));
  CHECK(f.fires(drop_clone));
}

TEST_CASE_FIXTURE(Guarded, "two results do not become one tensor") {
  const Value pair = aminmax(x);
  build.output(pair);
  constexpr auto twice = fn([](const Value& tensor) {
    const Value low = aten::min(tensor);
    return std::array{low, low};
  });
  CHECK(refusal(rule<"same">(aminmax(X) >> twice(X))) == "two results would share storage");
}

TEST_CASE_FIXTURE(Guarded, "a write that can be seen stays") {
  const Value y = sin(x);
  SUBCASE("by the caller") { build.output(neg(relu_(t(x)))); }
  SUBCASE("through the base") {
    relu_(select(y, 0, 1));
    build.output(neg(y));
  }
  SUBCASE("through an earlier view") {
    const Value flat = view(y, list(16));
    build.output(relu_(y), flat);
  }
  SUBCASE("through an op that may alias") { build.output(relu_(dropout(x, 0.5, false))); }
  SUBCASE("through a reshape that does not copy") { build.output(relu_(reshape(x, list(16)))); }
  CHECK(refusal(functional) == "it would drop a write that can be seen");
}

TEST_CASE_FIXTURE(Guarded, "a write that cannot be seen goes") {
  const Value y = sin(x);
  const Value earlier = neg(t(y));
  build.output(relu_(relu_(y)), earlier, relu_(reshape(t(x), list(16))), relu_(to_dtype(x, Dtype::f64)));
  // With other strides of `x`, the reshape is a view of it.
  CHECK(apply(functional).total() == 3);
  graph.mark_weight(graph.inputs()[0]);
  CHECK(apply(functional).total() == 1);
}

TEST_CASE_FIXTURE(Guarded, "no write appears") {
  build.output(relu(x));
  CHECK(refusal(rule<"in_place">(relu(X) >> relu_(X))) == "it would write to a tensor that was not written");
  CHECK(fires(rule<"own">(relu(X) >> relu_(clone(X)))));
}

TEST_CASE_FIXTURE(Guarded, "no read moves across a write") {
  const Value other = input("other");
  const Value inner = sin(x);
  SUBCASE("to the operand") { relu_(t(x)); }
  SUBCASE("to an input that may be the same tensor") { relu_(other); }
  SUBCASE("to the inner result") { relu_(t(inner)); }
  build.output(neg(inner));
  CHECK(refusal(fuse) == "a read would move across a write");
}

TEST_CASE_FIXTURE(Guarded, "writes elsewhere are no obstacle, and a view reads nothing") {
  const Value transposed = t(x);
  relu_(x);
  const Value inner = sin(x);
  relu_(neg(x));
  build.output(neg(inner), mm(x, transposed));
  relu_(x);
  CHECK(apply(rules(fuse, rule<"linear">(mm(X, t(W)) >> linear(X, W)))).total() == 2);
}

TEST_CASE_FIXTURE(Guarded, "an inner write is not repeated or dropped") {
  build.output(neg(relu_(x)));
  CHECK(refusal(rule<"skip">(neg(relu_(X)) >> neg(relu(X)))) == "an inner op of the match writes");
}

TEST_CASE_FIXTURE(Guarded, "a view is not merged with a tensor whose metadata changes") {
  const Value y = sin(x);
  t_(alias(y));
  build.output(neg(y));
  CHECK(!refusal(rule<"no_alias">(alias(X) >> X)).empty());
}

TEST_CASE_FIXTURE(Guarded, "strides stay where they can be seen") {
  const Value packed = clone(t(sin(x)), MemoryFormat::contiguous);
  std::string expected;
  SUBCASE("by a view further on") {
    build.output(neg(view(relu(packed), list(16))));
    expected = "a later view may not fit the strides";
  }
  SUBCASE("by the caller") {
    build.output(relu(packed));
    expected = "an output would have other strides";
  }
  SUBCASE("by as_strided") {
    build.output(neg(as_strided(relu(packed), list(16), list(1))));
    expected = "a later op may depend on the strides";
  }
  SUBCASE("by an unknown op") {
    build.output(mm(unknown(relu(packed)), x));
    expected = "a later op may depend on the strides";
  }
  SUBCASE("by a write through a reshape") {
    const Value y = relu(packed);
    relu_(reshape(y, list(16)));
    build.output(mm(y, x));
    expected = "other strides would change whether a later op copies";
  }
  CHECK(refusal(drop_clone) == expected);
}

TEST_CASE_FIXTURE(Guarded, "strides that nobody sees change, and later types follow") {
  const Value y = relu(clone(t(x), MemoryFormat::contiguous));
  build.output(mm(y, x));
  CHECK(fires(drop_clone));
  CHECK(!is_contiguous(graph.type(value_id(y))));
}

TEST_CASE_FIXTURE(Guarded, "a write reaches the same elements of a tensor that overlaps itself") {
  const Value rows = expand(sin(input("v", {4})), list(4, 4));
  SUBCASE("of a copy") {
    const Value copy = clone(rows);
    relu_(select(copy, 0, 0));
    build.output(mm(copy, x));
    CHECK(refusal(drop_clone) == "a later write would reach other tensors");
  }
  SUBCASE("of the view") {
    relu_(select(rows, 0, 0));
    build.output(mm(rows, x));
    CHECK(refusal(rule<"copy">(expand(X, S) >> clone(expand(X, S))).when(rank(X) < 9)) ==
          "a later op would write to elements that may overlap");
  }
}

TEST_CASE_FIXTURE(Guarded, "no read moves into the root's own write") {
  const Value y = sin(x);
  build.output(add_(y, clone(t(y))));
  CHECK(refusal(rule<"direct">(add_(X, clone(Y)) >> add_(X, Y))) == "a read would move into a write");
}

TEST_CASE_FIXTURE(Guarded, "a copy stays where PyTorch needs a tensor of its own") {
  std::string expected;
  SUBCASE("for its offset") {
    build.output(neg(view_dtype(clone(slice(input("v", {5}), 0, 1)), Dtype::i64)));
    expected = "a later view may not fit the strides";
  }
  SUBCASE("for the stride of a dim of size 1") {
    build.output(neg(view_dtype(clone(slice(input("v", {1, 5}), 1, 0, 4), MemoryFormat::contiguous), Dtype::i64)));
    expected = "a later view may not fit the strides";
  }
  SUBCASE("to resolve a lazy conjugate") {
    build.output(neg(clone(t(unknown(x)))));
    expected = "it would show the result of an unknown op in place of a copy";
  }
  SUBCASE("as the operand of a subgraph") {
    const Value y = sin(x);
    const auto body = [&](GraphBuilder& inner) {
      inner.output(add(inner.input("a", *x.type()), inner.input("b", *x.type())));
    };
    build.output(cond(input("p", {}, Dtype::boolean), build.subgraph(body), build.subgraph(body), list(y, clone(y))));
    expected = "the operands of a subgraph might share storage";
  }
  SUBCASE("for a data-dependent size of its own") {
    build.output(nonzero(x), nonzero(clone(x)));
    expected = "one tensor would give two data-dependent sizes";
  }
  CHECK(refusal(drop_clone) == expected);
}

TEST_CASE_FIXTURE(Guarded, "as_strided sees the same storage") {
  build.output(neg(as_strided(clone(select(sin(x), 0, 1)), list(4), list(1), 0)));
  CHECK(refusal(drop_clone) == "a later op may see the whole storage");
}

TEST_CASE_FIXTURE(Guarded, "strides that the tracer got wrong are not believed") {
  // As PyTorch records it: contiguous, although the kernel transposes.
  const Value transposed = reshape_alias(x, list(4, 4), list(1, 4));
  graph.set_type(value_id(transposed), x.type());
  build.output(neg(view(clone(sin(build.value(value_id(transposed))), MemoryFormat::contiguous), list(16))));
  CHECK(apply(drop_clone).rules[0].refusal == "a later view may not fit the strides");
}

TEST_CASE_FIXTURE(Guarded, "unknown strides satisfy nothing") {
  const Shape shape{4, 4};
  build.output(neg(reshape(build.input("y", {.shape = shape}), list(16))));
  CHECK(refusal(rule<"to_view">(reshape(X, S) >> view(X, S))) == "the strides may not allow aten.view.default");
  CHECK(refusal(rule<"guarded">(reshape(X, S) >> view(X, S)).when(is_contiguous(X) || !is_contiguous(X))) ==
        "the guard does not hold");
}

TEST_CASE_FIXTURE(Guarded, "random numbers are drawn as often and in the same order") {
  const Value noise = rand_like(x);
  constexpr auto redraw = rule<"redraw">(neg(rand_like(X)) >> mul(rand_like(X), -1));
  SUBCASE("none is dropped") {
    build.output(noise);
    CHECK(refusal(rule<"zero">(rand_like(X) >> zeros_like(X))) == "it would drop a random op");
  }
  SUBCASE("none is added") {
    build.output(add(noise, noise));
    CHECK(refusal(rule<"two">(add(rand_like(X), _) >> add(rand_like(X), rand_like(X))).when(rank(X) == 2)) ==
          "it would change the number of random ops");
  }
  SUBCASE("none is repeated") {
    build.output(neg(noise), noise);
    CHECK(refusal(redraw) == "a random op would be repeated");
  }
  SUBCASE("none overtakes another") {
    build.output(randn_like(x));
    build.output(neg(noise));
    CHECK(refusal(redraw) == "a random op would move across another");
  }
  SUBCASE("one may take another's place") {
    build.output(neg(noise));
    CHECK(fires(redraw));
    CHECK(text() == "mul(rand_like(x), -1)");
  }
  SUBCASE("an unused one still draws") {
    build.output(mul(noise, 0));
    CHECK(fires(rule<"zero">(mul(rand_like(X), 0) >> zeros_like(X))));
    CHECK(text() == "rand_like(x); zeros_like(x)");
  }
}

TEST_CASE_FIXTURE(Guarded, "an assertion stays") {
  assert_async(input("ok", {}, Dtype::boolean));
  CHECK(refusal(rule<"trust">(assert_async(_) >> results())) == "the op must stay");
}

} // namespace graft::test::guarantees_tests
