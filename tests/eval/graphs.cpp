// Running and decomposing graphs that are built here.
#include <algorithm>
#include <graft/eval/run/executor.hpp>
#include <graft/graph/from_text.hpp>
#include <graft/graph/verify.hpp>
#include <graft/passes/decompose.hpp>
#include <support/running.hpp>

namespace graft::test::graphs_tests {
namespace {

using namespace aten;

inline constexpr struct Halve : Op<Halve> {
  static constexpr OpDef def = pointwise("my::halve(Tensor self) -> Tensor");
} halve;

inline constexpr struct Quarter : Op<Quarter> {
  static constexpr OpDef def =
      OpDef("my::quarter(Tensor self) -> Tensor").defined_as([](const Value& x) { return halve(halve(x)); });
} quarter;

inline constexpr struct Swish : Op<Swish> {
  static constexpr OpDef def =
      OpDef("my::swish(Tensor self, float beta) -> Tensor").defined_as([](const Value& x, double beta) {
        return mul(x, sigmoid(mul(x, beta)));
      });
} swish;

struct Running : Fixture {
  Running() : Fixture(context_with(halve, quarter, swish)) {}

  Result<RunResult> run(std::initializer_list<Datum> inputs, const Backend& by = backend(),
                        RunOptions options = {}) const {
    REQUIRE_MESSAGE(build.status(), build.status().error().message);
    return graft::run(graph, by, inputs, std::move(options));
  }
  std::string error(std::initializer_list<Datum> inputs) const { return run(inputs).error().message; }

  /// Gives the short names of the ops that are left.
  std::string decomposed(std::size_t notes = 0) {
    CHECK(decompose(graph, backend().definitions)->notes.size() == notes);
    CHECK(verify(graph, Scrutiny::strides).empty());
    std::string names;
    for (const NodeId node : graph.nodes())
      names += graft::detail::concat(names.empty() ? "" : " ", graft::detail::short_name(graph.op(node)));
    return names;
  }
};

TEST_CASE("a user's definition takes the place of a stock one, and sees narrow floats widened") {
  Running p;
  p.build.output(silu(p.input("x", {4}, Dtype::f16)));
  Definitions table = backend().definitions;
  const auto by_tanh = [](const Composite& call) {
    CHECK(call["self"].dtype() == Dtype::f32);
    const Value half = call["self"] * 0.5;
    return half * (aten::tanh(half) + 1);
  };
  table.add(silu, by_tanh, Precision::widened);
  REQUIRE(decompose(p.graph, table));
  CHECK(p.decomposed() == "_to_copy mul tanh add mul _to_copy");
}

TEST_CASE("a write through a view shows in the input and in the other views") {
  Running p;
  const Value x = p.input("x", {2, 3});
  const Value flat = view(x, list(6));
  add_(aten::select(t(x), 0, 1), 10);
  p.build.output(mul(flat, 1));
  for (const bool decomposed : {false, true}) {
    if (decomposed) CHECK(p.decomposed() == "permute select add select_scatter permute view mul copy_");
    const Tensor given = counting({2, 3});
    CHECK(values_of(p.run({given})->outputs[0]) == Floats{0, 11, 2, 3, 14, 5});
    CHECK(values_of(given) == Floats{0, 11, 2, 3, 14, 5});
  }
  const std::string once = to_text(p.graph);
  p.decomposed();
  CHECK(to_text(p.graph) == once);
}

TEST_CASE("writes through ever deeper views each take a bounded number of nodes") {
  constexpr std::size_t writes = 101;
  Running p;
  const Value owner = neg(p.input("x", {3, 3}));
  const Value first_row = aten::select(owner, 0, 0);
  Value deep = aten::slice(owner, 1, 1);
  for (std::size_t i = 0; i < writes; ++i) deep = add_(t(deep), 1);
  mul_(first_row, 2);
  p.build.output(owner, mul(deep, 1));
  for (const bool decomposed : {false, true}) {
    if (decomposed) CHECK(p.decomposed().find("_ ") == std::string::npos);
    const RunResult result = *p.run({counting({3, 3})});
    CHECK(values_of(result.outputs[0]) == Floats{0, 200, 198, -3, 97, 96, -6, 94, 93});
    CHECK(values_of(result.outputs[1]) == Floats{200, 97, 94, 198, 96, 93});
  }
  CHECK(p.graph.size() < 15 * writes);
}

TEST_CASE("a write through a diagonal, a window or a piece becomes a scatter") {
  Running p;
  const Value y = neg(clone(p.input("x", {3, 3}), "memory_format"_a = MemoryFormat::contiguous));
  zero_(diagonal(y));
  mul_(as_strided(y, list(2), list(5), 1), 10);
  add_(chunk(y, 2)[1], 100);
  p.build.output(y);
  const Floats expected{0, -10, -2, -3, 0, -5, 40, 93, 100};
  CHECK(values_of(p.run({counting({3, 3})})->outputs[0]) == expected);
  CHECK(p.decomposed().find("_ ") == std::string::npos);
  CHECK(values_of(p.run({counting({3, 3})})->outputs[0]) == expected);
}

TEST_CASE("decompose leaves a write that it cannot follow, and says so") {
  Running p;
  const Value y = neg(p.input("x", {2}));
  zero_(view_dtype(y, Dtype::i32));
  p.build.output(y);
  CHECK(p.decomposed(2) == "neg view zero_");
  CHECK(values_of(p.run({floats({2}, {1, 2})})->outputs[0]) == Floats{0, 0});
}

TEST_CASE("the write back to an input does not keep a reshape of it") {
  Running p;
  p.graph = *from_text(stock_context(), R"(
    input %x: f32[n, 2]{1, n}
    %diagonal = aten.diagonal(%x)
    aten.zero_(%diagonal)
    return)");
  CHECK(p.decomposed().find("reshape") == std::string::npos);
}

TEST_CASE("a region with a cond in it is inlined") {
  Running p;
  p.graph = *from_text(stock_context(), R"(
    input %p: bool[] input %x: f32[2]
    %y = torch.ops.higher_order.wrap_with_set_grad_enabled(False, @0, [%p, %x]) @0 {
      input %p: bool[] input %x: f32[2]
      %chosen = torch.ops.higher_order.cond(%p, @0, @1, [%x])
        @0 { input %x: f32[2] %y = aten.relu(%x) return %y }
        @1 { input %x: f32[2] %y = aten.abs(%x) return %y }
      %y = aten.neg(%chosen)
      return %y
    }
    return %y)");
  CHECK(p.decomposed(1) == "detach cond neg");
  CHECK(values_of(p.run({*Tensor::of<bool>({}, {false}), floats({2}, {-1, 2})})->outputs[0]) == Floats{-1, -2});
}

TEST_CASE("an in-place view op changes the tensor for all that hold it") {
  Running p;
  p.build.output(t_(p.input("x", {2, 3})));
  const Tensor given = counting({2, 3});
  CHECK(p.run({given}));
  CHECK(given.shape() == Ints{3, 2});
}

TEST_CASE("borrowed bytes are never written") {
  Running p;
  p.build.output(add_(p.input("x", {2}), 1));
  const Floats mapped{1, 2};
  const Tensor given = *Tensor::borrow(std::as_bytes(std::span(mapped))).view(Dtype::f32, {2}, {1}, 0);
  CHECK(p.run({given}));
  CHECK(values_of(given) == Floats{2, 3});
  CHECK(mapped == Floats{1, 2});
}

TEST_CASE("sizes and branches follow the inputs") {
  Running p;
  const Size length = p.symbol("n", 4);
  const Value x = p.input("x", {length});
  const auto branch = [&](auto op) {
    return p.build.subgraph([&](GraphBuilder& body) { body.output(op(body.input("x", Dtype::f32, {length}))); });
  };
  const Value positive = branch(relu);
  const Value negative = branch(neg);
  const Value chosen = cond(gt_scalar(sum(x), 0), positive, negative, list(x))[0];
  p.build.output(slice(chosen, 0, size_floordiv(sym_size(x, 0), 2)), nonzero(x));
  CHECK(values_of(p.run({floats({3}, {9, -1, 2})})->outputs[0]) == Floats{0, 2});
  const RunResult other = *p.run({floats({4}, {0, -9, 0, 3})});
  CHECK(values_of(other.outputs[0]) == Floats{0, -3});
  CHECK(values_of(other.outputs[1]) == Floats{1, 3});
}

TEST_CASE("a definition computes the symbolic sizes that it needs") {
  Running p;
  const Size n = p.symbol("n", 4);
  p.build.output(flatten(p.input("x", {n * 2, n + 1, 3}), 0, 1));
  p.build.output(zeros_like(p.input("y", {n})));
  p.decomposed();
  CHECK(p.run({counting({6, 4, 3}), counting({3})})->outputs[0].tensor.shape() == Ints{24, 3});
}

TEST_CASE("each buffer is freed at its last use") {
  Running p;
  Value chain = p.input("x", {1000});
  for (int i = 0; i < 20; ++i) chain = neg(view(chain, list(10, 100)));
  p.build.output(chain);
  CHECK(p.run({counting({1000})})->peak_bytes == 8000);
  CHECK(p.run({counting({1000})}, backend(), {.most_bytes = 7999}).error().message.ends_with("not enough memory"));
}

TEST_CASE("a user's op runs by its definition or by its kernel") {
  Running p;
  const Value x = p.input("x", {2});
  p.build.output(swish(x, 0.0), quarter(x));
  Backend extended = backend();
  extended.add(halve, [](KernelCall& call) {
    const Tensor in = dense(call.tensor("self"), Dtype::f32);
    const Tensor out = Tensor::empty(Dtype::f32, in.shape());
    std::transform(in.data<float>(), in.data<float>() + in.numel(), out.writable_data<float>(),
                   [](float v) { return v / 2; });
    call.set_result(0, out);
  });
  const RunResult result = *p.run({floats({2}, {4, 8})}, extended);
  CHECK(values_of(result.outputs[0]) == Floats{2, 4});
  CHECK(values_of(result.outputs[1]) == Floats{1, 2});

  extended.add(halve, [](KernelCall& call) { call.set_result(0, counting({5})); });
  CHECK(p.run({floats({2}, {4, 8})}, extended).error().message ==
        "%quarter = my.quarter.default: my.halve.default: result 0 is f32[5], but f32[2] is declared");
}

TEST_CASE("a lazy conjugate runs where nothing can tell it from a copy") {
  Running p;
  const Value x = p.input("x", {1, 2});
  const Value z = view_as_complex(x);
  const std::string_view parameter = "self";
  const Arg arg = z;
  const ValueId operand = value_id(z);
  const Type* type = z.type();
  const Form& form =
      p.graph.store().form(p.graph.store().unknown_op("aten._conj.default", {&parameter, 1}), {&arg, 1}, 1);
  const Value conjugate = p.build.value(p.graph.result(p.graph.insert({}, form, {&operand, 1}, {&type, 1})));
  const Tensor given = floats({1, 2}, {3, 4});
  const std::string refusal = "these ops cannot be run: aten._conj.default";

  SUBCASE("read through a view") {
    p.build.output(view_as_real(mul(unsqueeze(conjugate, 0), z)));
    neg_(x);
    const Result<RunResult> result = p.run({given});
    REQUIRE_MESSAGE(result, result.error().message);
    CHECK(values_of(result->outputs[0]) == Floats{25, 0});
  }
  SUBCASE("after a write to its operand") {
    neg_(x);
    p.build.output(mul(conjugate, z));
    CHECK(p.error({given}) == refusal);
  }
  SUBCASE("as an output") {
    p.build.output(unsqueeze(conjugate, 0));
    CHECK(p.error({given}) == refusal);
  }
}

TEST_CASE("every op that cannot run is named before anything runs") {
  Running p;
  const Value x = p.input("x", {2});
  p.build.output(halve(halve(add_(x, 1))), quarter(x));
  const Type* type = x.type();
  const Form& unknown = p.graph.store().form(p.graph.store().unknown_op("far.away", {}), {}, 1);
  p.graph.insert({}, unknown, {}, {&type, 1});
  const Tensor given = floats({2}, {1, 2});
  CHECK(p.error({given}) == "these ops cannot be run: far.away, my.halve.default (2 nodes), "
                            "my.halve.default in the definition of my.quarter.default (2 nodes)");
  CHECK(values_of(given) == Floats{1, 2});
}

TEST_CASE("every declared op can be run") {
  const Context context = *Context::make(all_ops, halve, quarter, swish);
  for (const OpInfo& op : context.ops()) {
    const OpDef* def = op.def->twin != nullptr ? op.def->twin : op.def;
    const bool is_view =
        def->stride_rule != nullptr && def->schema().results.size() == 1 && def->schema().results[0].alias != 0;
    const bool runs = backend().kernel(def) != nullptr || backend().definitions.has(def) || is_view ||
                      graft::detail::Executor::is_control_flow(op);
    CHECK_MESSAGE(runs != op.is(halve), op.name);
  }
}

TEST_CASE("wrong inputs are named, with what was expected and what was found") {
  Running p;
  const Size n = p.symbol("n", 4, {.low = 3, .high = 8});
  p.build.output(p.input("x", {n * 2, 2}));
  p.build.output(p.input("y", {n}));
  CHECK(p.run({counting({6, 2}), counting({3})}));
  CHECK(p.error({counting({6, 2})}) == "the graph takes 2 inputs, but is given 1");
  CHECK(p.error({counting({6}), copy_of(counting({3}), Dtype::f16)}) ==
        "input.0 (x): expected f32[2*n, 2], found f32[6]; input.1 (y): expected f32[n], found f16[3]");
  CHECK(p.error({counting({6, 3}), 3}) ==
        "input.1 (y): expected f32[n], found the integer 3; input.0 (x): expected f32[2*n, 2], found f32[6, 3]");
  CHECK(p.error({counting({6, 2}), counting({4})}) ==
        "input.1 (y): expected f32[n], found f32[4], but n is 3 by input.0 (x)");
  CHECK(p.error({counting({7, 2}), counting({3})}) ==
        "input.0 (x): expected f32[2*n, 2], found f32[7, 2], and 2*n is never 7");
  CHECK(p.error({counting({18, 2}), counting({9})}) ==
        "input.0 (x): expected f32[2*n, 2], found f32[18, 2], but n is at most 8");
}

TEST_CASE("what would read or write astray is an error that names the node") {
  Running p;
  const Value x = p.input("x", {3, 2});
  const Value index = p.input("index", {1}, Dtype::i64);
  const auto error = [&](const Value& result, std::int64_t position) {
    p.build.output(result);
    p.graph.set_location(p.graph.last(), {"encoder.table", "model.py:7"});
    return p.error({counting({3, 2}), *Tensor::of<std::int64_t>({1}, {position})});
  };
  SUBCASE("an index") {
    CHECK(error(embedding(x, index), 3) == "%embedding = aten.embedding.default (in encoder.table, at model.py:7): the "
                                           "index 3 is out of range for the size 3");
  }
  SUBCASE("a view") {
    CHECK(error(as_strided(x, list(4, 2), list(2, 1)), 0).ends_with("lies outside its storage of 24 bytes"));
  }
  SUBCASE("an expanded target") {
    CHECK(error(add_(expand(aten::select(x, 0, 0), list(3, 2)), x), 0).ends_with("its target is expanded"));
  }
  SUBCASE("an expanded target of a copy") {
    CHECK(error(copy_(expand(aten::select(x, 0, 0), list(3, 2)), neg(x)), 0).ends_with("its target is expanded"));
  }
  SUBCASE("a size") {
    CHECK(error(new_zeros(x, list(std::int64_t{1} << 61)), 0).ends_with("there is not enough memory"));
  }
}

TEST_CASE("results depend on the seed, and not on the number of threads") {
  Running p;
  const Value noise = rand_like(p.input("x", {300, 300}));
  p.build.output(sum_dim(softmax(mm(noise, noise), 1), list(0)));
  const auto result = [&](RunOptions options) {
    return values_of(p.run({counting({300, 300})}, backend(), std::move(options))->outputs[0]);
  };
  CHECK(result({.threads = 1}) == result({.threads = 3}));
  CHECK(result({.seed = 1}) != result({.seed = 2}));
}

} // namespace
} // namespace graft::test::graphs_tests
