#include <support/fixture.hpp>

#include <graft/define/expand.hpp>
#include <graft/graph/text.hpp>
#include <graft/graph/verify.hpp>
#include <graft/op/families.hpp>

namespace graft::test::graph_tests {

using namespace aten;

namespace {

constexpr struct Scale : Op<Scale> {
  static constexpr OpDef def =
      OpDef("my::scale(Tensor x, float by=2.5) -> Tensor").defined_as([](const Value& x, double by) {
        return mul(x, by);
      });
} scale;

constexpr struct OtherScale : Op<OtherScale> {
  static constexpr OpDef def = pointwise("my::scale(Tensor x) -> Tensor");
} other_scale;

constexpr struct Misspelt : Op<Misspelt> {
  static constexpr OpDef def = pointwise("my::misspelt(Tensr x) -> Tensor");
} misspelt;

constexpr struct Endless : Op<Endless> {
  static constexpr OpDef def = OpDef("my::endless(Tensor x) -> Tensor").defined_as([](const Value& x) {
    const Arg arg = x;
    return x.builder().call(*x.builder().store().context().find("my.endless.default"), {&arg, 1});
  });
} endless;

constexpr struct Careless : Op<Careless> {
  static constexpr OpDef def =
      OpDef("my::careless(Tensor x, int how) -> Tensor").defined_as([](const Value& x, int how) {
        if (how == 0) return t(x);
        return how == 1 ? neg(relu_(t(x))) : rand_like(x);
      });
} careless;

using Alpha = std::remove_cvref_t<decltype(addmm.arguments()[key<"alpha">])>;
static_assert(Alpha::position == 4 && Alpha::kind == Kind::scalar && !Alpha::is_list);
static_assert(!decltype(boost::hana::contains(addmm.arguments(), key<"gamma">))::value);

} // namespace

TEST_CASE("a context refuses clashing names and malformed schemas") {
  CHECK(Context::make(scale, scale)->ops().size() == 1);
  CHECK(Context::make(scale, other_scale).error().message == "two ops are named my.scale.default");
  CHECK(Context::make(misspelt).error().message == "the schema of my.misspelt.default is malformed: Tensr x");
}

TEST_CASE("the builder infers types, and the text shows them") {
  Fixture f;
  const Value x = f.input("x", {f.symbol("n", 3), 4});
  const Value y = f.build.named("y", add(t(x), 1, "alpha"_a = 2.0));
  f.graph.set_location(f.graph.last(), {"net.\n0", "model.py:7"});
  f.build.output(y, sym_size(x, 0), f.build.value(none));
  CHECK(to_text(f.graph) == "graft 1\n"
                            "symbol n(min=2, hint=3)\n"
                            "input %x: f32[n, 4]\n"
                            "%t: f32[4, n]{1, 4} = aten.t.default(%x)\n"
                            "%y: f32[4, n]{1, 4} = aten.add.Tensor(%t, 1, alpha=2.0)  # in net.\\x0a0 at model.py:7\n"
                            "%sym_size: int(n) = aten.sym_size.int(%x, 0)\n"
                            "return %y, %sym_size, None\n");
}

TEST_CASE("a result is on the device that its op says") {
  Fixture f;
  const Value host = f.input("host", {});
  const Value far = f.build.input("far", {.device = "cuda:0"});
  CHECK(add(host, far).type()->device == "cuda:0");
  CHECK(type_as(far, host).type()->device == "cpu");
  CHECK(copy(host, far).type()->device == "cpu");
  CHECK(to_copy(host, "device"_a = Arg::device("mps")).type()->device == "mps");
}

TEST_CASE("an illegal call names the op and the argument, and adds nothing") {
  const auto error = [](auto call) {
    Fixture f;
    relu(call(f, f.input("x", {2, 3})));
    CHECK(f.graph.size() == 0);
    return f.build.status().error().message;
  };
  CHECK(error([](Fixture&, Value x) { return mm(x, x); }) ==
        "aten.mm.default: `mat2` has a size that does not fit the other arguments");
  CHECK(error([](Fixture&, Value x) { return transpose(x, 0, 2); }) ==
        "aten.transpose.int: `dim1` is out of range for rank 2");
  CHECK(error([](Fixture&, Value x) { return transpose(x, 0, x); }) ==
        "aten.transpose.int: `dim1` is of the wrong kind");
  CHECK(error([](Fixture& f, Value x) { return mm(x, f.input("i", {3, 2}, Dtype::i32)); }) ==
        "aten.mm.default: `mat2` cannot be i32");
  CHECK(error([](Fixture&, Value x) { return scale(x); }) == "my::scale is not in the context");
}

TEST_CASE("an op takes its types from its definition, and can be spelled out") {
  Fixture f(*Context::make(mul, t, scale, endless));
  const Value x = f.input("x", {2, 3});
  const Value y = scale(t(x));
  CHECK(graft::detail::type_text(*y.type()) == "f32[3, 2]{1, 3}");
  f.build.output(y);
  REQUIRE(expand_definitions(f.graph));
  CHECK(f.text() == "mul(t(x), 2.5)");
  endless(x);
  CHECK(f.build.status().error().message.ends_with("its definition does not end"));
}

TEST_CASE("a definition does no more than its op declares") {
  const auto error = [](int how) {
    Fixture f(*Context::make(t, neg, relu_, rand_like, careless));
    careless(f.input("x"), how);
    return f.build.status().error().message;
  };
  CHECK(error(0) == "my.careless.default: its definition may alias `x`, which it does not declare");
  CHECK(error(1) == "my.careless.default: its definition may write `x`, which it does not declare");
  CHECK(error(2) == "my.careless.default: its definition is random, which it does not declare");
}

TEST_CASE("verify finds wrong types and a wrong order") {
  Fixture f;
  const Value first = relu(f.input("x"));
  const Value second = sin(first);
  CHECK(verify(f.graph).empty());
  f.graph.set_type(value_id(second), f.input("y", {5}).type());
  REQUIRE(verify(f.graph).size() == 1);
  CHECK(verify(f.graph)[0].message ==
        "%sin = aten.sin.default(%relu): result 0 is recorded as f32[5], but f32[4, 4] is inferred");
  CHECK(verify(f.graph, Scrutiny::structure).empty());
  f.graph.set_operand(f.graph.first(), 0, value_id(second));
  CHECK(verify(f.graph, Scrutiny::structure).size() == 1);
}

TEST_CASE("the order of nodes holds through any number of insertions at one place") {
  Fixture f;
  const Value x = f.input("x");
  relu(x);
  const NodeId fixed = f.graph.producer(value_id(relu(x)));
  NodeId newest = fixed;
  for (int i = 0; i < 3000; ++i) {
    f.build.insert_before(i % 3 == 0 ? fixed : newest);
    newest = f.graph.producer(value_id(relu(x)));
  }
  std::size_t ordered = 0;
  for (const NodeId node : f.graph.nodes())
    ordered += f.graph.next(node) && f.graph.comes_before(node, f.graph.next(node)) ? 1U : 0U;
  CHECK(ordered == f.graph.size() - 1);
}

} // namespace graft::test::graph_tests
