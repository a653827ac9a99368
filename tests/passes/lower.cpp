// The stock passes.
#include <support/fixture.hpp>

#include <graft/define/expand.hpp>
#include <graft/op/families.hpp>
#include <graft/passes/projections.hpp>

namespace graft::test::lower_tests {

using namespace aten;

TEST_CASE_FIXTURE(Fixture, "in-place ops become functional with their arguments and their dtype") {
  const Value x = input("x");
  build.output(add_(sin(x), x, 3), mul_(sin(input("h", {4, 4}, Dtype::f16)), x), lt_scalar_(cos(x), 0), t_(neg(x)));
  build.output(mul_(input("y"), 2));
  run("in_place");
  CHECK(text() ==
        "add(sin(x), x, 3), _to_copy(mul(sin(h), x), f16), _to_copy(lt(cos(x), 0), f32), t(neg(x)), mul_(y, 2)");
}

TEST_CASE_FIXTURE(Fixture, "a random op stays in place unless its elements are in order") {
  const Value x = input("x");
  build.output(mm(normal_(t(sin(x))), normal_(cos(x))));
  run("in_place");
  CHECK(text() == "mm(normal_(t(sin(x))), normal_functional(cos(x)))");
}

TEST_CASE_FIXTURE(Fixture, "ops with unused extra results become their plain forms") {
  const Value x = input("x", {2, 3, 4, 4});
  const Value w = input("w", {3});
  SUBCASE("layer norm") {
    build.output(native_layer_norm(x, list(4), none, none, 0.5)[0], native_layer_norm(x, list(4), none, none, 0.25)[2]);
    run("layer_norm");
    CHECK(text() == "layer_norm(x, [4], 0.5), native_layer_norm(x, [4], None, None, 0.25).2");
  }
  SUBCASE("batch norm, which in training still writes") {
    build.output(native_batch_norm(x, w, w, w, w, true, 0.5, 0.25)[0],
                 native_batch_norm_legit_no_training(x, w, none, w, w, 0.5, 0.25)[0]);
    run("batch_norm");
    CHECK(text() ==
          "batch_norm(x, w, w, w, w, True, 0.5, 0.25, False), batch_norm(x, w, None, w, w, False, 0.5, 0.25, False)");
  }
  SUBCASE("max-pooling") {
    build.output(max_pool2d_with_indices(x, list(2, 2), "ceil_mode"_a = true)[0],
                 max_pool3d_with_indices(x, list(2, 2, 2))[1]);
    run("max_pool");
    CHECK(text() == "max_pool2d(x, [2, 2], True), max_pool3d_with_indices(x, [2, 2, 2]).1");
  }
}

TEST_CASE_FIXTURE(Fixture, "linear") {
  const Value x = input("x", {2, 3, 4});
  const Value w = input("w", {5, 4});
  const auto layer = [&](const Value& bias) { return addmm(bias, view(x, list(6, 4)), permute(w, list(1, 0))); };
  std::string expected;
  SUBCASE("loses the views around it") {
    build.output(view(layer(input("b", {5})), list(2, 3, 5)));
    expected = "linear(x, w, b)";
  }
  SUBCASE("also with a bias of one row") {
    build.output(view(layer(input("b", {1, 5})), list(2, 3, 5)));
    expected = "linear(x, w, b)";
  }
  SUBCASE("and around a vector") {
    build.output(squeeze_dim(mm(unsqueeze(input("v", {4}), 0), t(w)), 0));
    expected = "linear(v, w)";
  }
  SUBCASE("keeps those that do not undo each other") {
    build.output(view(layer(input("b", {5})), list(3, 2, 5)));
    expected = "view(linear(view(x, [6, 4]), w, b), [3, 2, 5])";
  }
  SUBCASE("keeps them for a bias of each row") {
    build.output(view(layer(input("b", {6, 5})), list(2, 3, 5)));
    expected = "view(linear(view(x, [6, 4]), w, b), [2, 3, 5])";
  }
  SUBCASE("is not computed twice") {
    const Value flat = layer(input("b", {5}));
    build.output(neg(view(flat, list(2, 3, 5))), neg(flat));
    expected = "v0 = linear(view(x, [6, 4]), w, b); neg(view(v0, [2, 3, 5])), neg(v0)";
  }
  SUBCASE("has its weight on the right") {
    build.output(mm(t(w), w), mm(w, transpose(w, -1, -2)));
    expected = "mm(t(w), w), linear(w, w)";
  }
  run("linear");
  CHECK(text() == expected);
}

TEST_CASE_FIXTURE(Fixture, "matmul") {
  const auto spelled = [](const Value& a, const Shape& a_to, const Value& b, const Shape& b_to, const Shape& result) {
    const auto folded = [](const Value& tensor, const Shape& to) {
      return unsafe_view(clone(expand(tensor, to), MemoryFormat::contiguous), Shape{-1, to[to.size() - 2], to.back()});
    };
    return view(bmm(folded(a, a_to), folded(b, b_to)), result);
  };
  SUBCASE("at any rank, broadcast on both sides") {
    build.output(spelled(input("a", {2, 1, 3, 4, 5}), {2, 6, 3, 4, 5}, input("b", {6, 1, 5, 7}), {2, 6, 3, 5, 7},
                         {2, 6, 3, 4, 7}));
    run("matmul");
    CHECK(text() == "matmul(a, b)");
  }
  SUBCASE("not where the batch dims are paired otherwise") {
    build.output(spelled(input("a", {2, 1, 4, 4}), {2, 3, 4, 4}, input("b", {3, 4, 4}), {1, 2, 3, 4, 4}, {3, 2, 4, 4}),
                 spelled(input("c", {2, 3, 4, 4}), {2, 3, 4, 4}, input("d", {1, 1, 4, 4}), {3, 2, 4, 4}, {3, 2, 4, 4}));
    CHECK(run("matmul").total() == 0);
  }
  SUBCASE("an expand of the matrix itself stays") {
    build.output(spelled(input("a", {2, 4, 1}), {2, 4, 4}, input("b", {4, 4}), {2, 4, 4}, {2, 4, 4}));
    run("matmul");
    CHECK(text() == "matmul(expand(a, [2, 4, 4]), b)");
  }
  SUBCASE("then linear") {
    build.output(spelled(input("a", {2, 3, 4}), {2, 3, 4}, t(input("w", {5, 4})), {2, 4, 5}, {2, 3, 5}));
    run("lower");
    CHECK(text() == "linear(a, w)");
  }
}

TEST_CASE_FIXTURE(Fixture, "low-level views become reshape") {
  const Value x = input("x", {6, 4});
  build.output(reshape_alias(x, list(4, 6), list(6, 1)), reshape_alias(x, list(4, 6), list(1, 4)),
               unsafe_view(x, list(24)));
  run("reshape");
  CHECK(text() == "reshape(x, [4, 6]), _reshape_alias(x, [4, 6], [1, 4]), reshape(x, [24])");
}

TEST_CASE_FIXTURE(Fixture, "a clone goes, and the view that needed it becomes a reshape") {
  const Value x = input("x", {6, 4});
  graph.mark_weight(graph.inputs()[0]);
  build.output(view(clone(t(x), MemoryFormat::contiguous), list(24)), neg(clone(x)), clone(x));
  build.output(neg(view(t(clone(t(sin(x)), MemoryFormat::contiguous)), list(2, 3, 4))));
  build.output(neg(view(t(t(clone(t(cos(x)), MemoryFormat::contiguous))), list(24))));
  run("clone");
  CHECK(text() == "reshape(t(x), [24]), neg(x), clone(x), neg(reshape(t(clone(t(sin(x)), contiguous)), [2, 3, 4])), "
                  "neg(reshape(t(t(t(cos(x)))), [24]))");
}

TEST_CASE_FIXTURE(Fixture, "a chain of slices is one op, and a chain again when spelled out") {
  const Value x = input("x", {symbol("n", 5), 11, 4});
  build.output(slice(slice(slice(x, 1, 1, none, 2), -2, -3, 100), 0, none, size_sub(sym_size(x, 0), 1)));
  run("slices");
  CHECK(text() ==
        "multi_slice(x, [1, 1, 0], [1, -3, 0], [9223372036854775807, 100, sub(sym_size(x, 0), 1)], [2, 1, 1])");
  REQUIRE(expand_definitions(graph));
  require_valid();
  CHECK(text() == "slice(slice(slice(x, 1, 1, 9223372036854775807, 2), 1, -3, 100), 0, sub(sym_size(x, 0), 1))");
}

TEST_CASE_FIXTURE(Fixture, "split becomes chunk by the expression of its size") {
  const Size n = symbol("n", 9);
  const Value x = input("x", {n, symbol("m", 9)});
  const Value length = sym_size(input("y", {n}), 0);
  SUBCASE("however it is spelled") {
    build.output(split(x, size_add(size_floordiv(size_sub(length, 1), 3), 1)));
    run("chunk");
    CHECK(text() == "v0 = chunk(x, 3); v0.0, v0.1, v0.2");
  }
  SUBCASE("not with another rounding or dim") {
    build.output(split(x, size_floordiv(size_add(length, 1), 3)), split(x, size_floordiv(size_add(length, 2), 3), 1));
    CHECK(run("chunk").total() == 0);
  }
}

TEST_CASE_FIXTURE(Fixture, "dead code goes; writes, draws, unknown ops and open assertions stay") {
  const Value x = input("x");
  sin(cos(x));
  assert_tensor_metadata(to_copy(x, "dtype"_a = Dtype::f64), "dtype"_a = Dtype::f64);
  assert_tensor_metadata(x, "dtype"_a = Dtype::f16);
  mul_(x, 2);
  rand_like(x);
  unknown(x);
  wrap_with_set_grad_enabled(
      false, build.subgraph([&](GraphBuilder& inner) { inner.output(sin(inner.input("a", *x.type()))); }), list(x));
  wrap_with_set_grad_enabled(
      true, build.subgraph([&](GraphBuilder& inner) { sin(relu_(inner.input("a", *x.type()))); }), list(x));
  build.output(x);
  run("dce");
  CHECK(text() == "_assert_tensor_metadata(x, f16); mul_(x, 2); rand_like(x); mystery(x); "
                  "wrap_with_set_grad_enabled(True, {relu_(a); }, [x]); x");
}

TEST_CASE_FIXTURE(Fixture, "common subexpressions") {
  const Value x = input("x");
  const Value first = sin(t(x));
  std::string expected;
  SUBCASE("are merged") {
    build.output(add(first, sin(t(x))));
    expected = "v0 = sin(t(x)); add(v0, v0)";
  }
  SUBCASE("not across a write") {
    relu_(x);
    build.output(add(first, sin(t(x))));
    expected = "v0 = t(x); relu_(x); add(sin(v0), sin(v0))";
  }
  SUBCASE("not if one is written") {
    build.output(add_(sin(t(x)), 1));
    build.output(neg(first));
    expected = "v0 = t(x); add_(sin(v0), 1), neg(sin(v0))";
  }
  SUBCASE("not two outputs, draws or kinds of number") {
    build.output(first, sin(t(x)), add(rand_like(x), rand_like(x)), add(mul(x, 1), mul(x, 1.0)));
    expected = "v0 = t(x); sin(v0), sin(v0), add(rand_like(x), rand_like(x)), add(mul(x, 1), mul(x, 1.0))";
  }
  run("cse");
  CHECK(text() == expected);
}

TEST_CASE_FIXTURE(Fixture, "equal sizes are read once, unless an assertion compares them") {
  const Size n = symbol("n", 4);
  const Value x = input("x", {n});
  const Value y = input("y", {n});
  const Value first = sym_size(x, 0);
  build.output(zeros(list(first)));
  SUBCASE("read once") {
    build.output(ones(list(sym_size(y, 0))));
    CHECK(run("cse").total() == 1);
  }
  SUBCASE("compared") {
    assert_scalar(size_eq(first, sym_size(y, 0)), "unequal");
    CHECK(run("cse").total() == 0);
  }
}

TEST_CASE_FIXTURE(Fixture, "results get explicit projections") {
  const Value x = input("x");
  build.output(neg(max_dim(x, 0)[1]), split(x, 4));
  CHECK(run("project").total() == 2);
  CHECK(text() == "neg(getitem(max(x, 0).1, 1)), getitem(split(x, 4), 0)");
  REQUIRE(expand_definitions(graph));
  CHECK(text() == "neg(max(x, 0).1), split(x, 4)");
}

namespace {
constexpr struct Pick : Op<Pick> {
  static constexpr OpDef def = view_op("npu::pick(Tensor(a) self, int slot) -> Tensor(a)", elementwise, regrouped_view);
} pick;
} // namespace

TEST_CASE("a back end chooses the projection") {
  Fixture f(*Context::make(max_dim, pick));
  f.build.output(max_dim(f.input("x"), 0));
  CHECK(*project_results(f.graph, pick) == 2);
  CHECK(f.text() == "v0 = max(x, 0); pick(v0.0, 0), pick(v0.1, 1)");
}

TEST_CASE_FIXTURE(Fixture, "long chains and wide fans are lowered whole") {
  constexpr std::size_t length = 3000;
  const Value x = input("x");
  Value chain = sin(x);
  SUBCASE("of writes") {
    for (std::size_t i = 0; i < length; ++i) chain = add_(chain, x);
    build.output(chain);
    CHECK(run("lower").count("in_place_to_functional") == length);
  }
  SUBCASE("of clones") {
    for (std::size_t i = 0; i < length; ++i) chain = clone(chain);
    build.output(chain);
    CHECK(run("lower").count("drop_clone") == length);
  }
  SUBCASE("of users") {
    std::vector<Value> pieces;
    pieces.reserve(length);
    for (std::size_t i = 0; i < length; ++i) pieces.push_back(mm(x, t(clone(chain))));
    build.output(cat(pieces));
    run("lower");
    CHECK(graph.size() == 3);
  }
}

} // namespace graft::test::lower_tests
