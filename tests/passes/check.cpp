// Dtype constraints, and `check`.
#include <support/fixture.hpp>

#include <graft/passes/check.hpp>
#include <graft/passes/targets/edge.hpp>
#include <graft/passes/targets/query.hpp>

namespace graft::test::check_tests {
namespace {

using enum Dtype;
using Lines = std::vector<std::string>;

/// Adds a call unchecked, with the defaults for the last arguments and one result of that dtype and shape.
Value forced(Fixture& f, const OpDef& def, std::vector<Arg> args, Dtype dtype, const Shape& shape = {4, 4}) {
  const OpInfo& op = *f.graph.store().context().find(def);
  args.insert(args.end(), op.defaults.begin() + static_cast<std::ptrdiff_t>(args.size()), op.defaults.end());
  std::vector<ValueId> operands;
  Arg::list(args).for_each_operand([&](const Arg& operand) { operands.push_back(graft::detail::value_id(operand)); });
  const Type* type = f.graph.store().intern({.dtype = dtype, .shape = shape});
  return f.build.value(f.graph.result(f.graph.insert({}, f.graph.store().form(op, args, 1), operands, {&type, 1})));
}

Lines lines(const CheckReport& report) {
  Lines all;
  for (const Violation& violation : report.violations)
    all.push_back(to_string(violation) + (violation.cast ? detail::concat(" -> ", to_string(*violation.cast)) : ""));
  return all;
}

constexpr std::optional<Dtype> sum_of(Dtype dtype, Dtype zero_dim) {
  const Size sizes[] = {3};
  const Type vector{.dtype = dtype, .shape = sizes};
  const Type scalar{.dtype = zero_dim};
  const Arg args[] = {Arg::operand(&vector), Arg::operand(&scalar), 1};
  return result_dtype(aten::Add::def.result_dtypes[0], {detail::Signature<aten::Add>::parameters, args});
}
static_assert(sum_of(i32, i64) == i32 && sum_of(i32, f16) == f16 && sum_of(f8_e5m2, f32) == f8_e5m2);

TEST_CASE("a legal graph has no violations, with zero-dim promotion, absent optionals and undefined results") {
  Fixture f;
  const Value x = f.input("x");
  const Value sum = aten::add(f.input("n", {4}, i32), f.input("k", {}, i64), "alpha"_a = 2);
  const Value image = f.input("image", {1, 2, 4, 4});
  const Value gradients = aten::convolution_backward(image, image, f.input("w", {2, 2, 1, 1}), none, list(1), list(0),
                                                     list(1), false, list(0), 1, list(false, true, false));
  f.build.output(sum, aten::linear(x, x), aten::index(x, list(none, f.input("at", {2}, i64))), gradients[1]);
  f.require_valid();
  const CheckReport report = check(f.graph);
  CHECK(lines(report) == Lines{});
  CHECK(report.checked == 4);
  // The edge table knows no ranks.
  CHECK(lines(*check(f.graph, targets::edge)) == Lines{"%add = aten.add.Tensor: result is i32, but must be i64"});
}

TEST_CASE("every bad node and every bad item of a list is reported, with its place") {
  Fixture f;
  const Value x = f.input("x");
  const Value n = f.input("n", {4, 4}, i16);
  f.graph.set_location(f.graph.producer(value_id(aten::cat(list(x, n)))), {"block.join", "model.py:7"});
  aten::cat(list(n, x, n));
  CHECK(lines(check(f.graph)) == Lines{});
  CHECK(lines(*check(f.graph, targets::edge)) ==
        Lines{"%cat = aten.cat.default (in block.join, at model.py:7): tensors[1] is i16, but must be f32 -> f32",
              "%cat_1 = aten.cat.default: tensors[0] is i16, but must be f32 -> f32",
              "%cat_1 = aten.cat.default: tensors[2] is i16, but must be f32 -> f32"});
}

TEST_CASE("a violation has the allowed dtypes and the smallest cast that mends it") {
  Fixture f;
  const Value x = f.input("x");
  const auto only_violation = [&] {
    const CheckReport report = check(f.graph);
    REQUIRE_MESSAGE(report.violations.size() == 1, detail::join(lines(report), "\n", std::identity()));
    return std::tuple(report.violations[0].slot, report.violations[0].allowed, report.violations[0].cast);
  };
  SUBCASE("the operand that differs from the result") {
    forced(f, aten::Mm::def, {f.input("h", {4, 4}, f16), x}, f32);
    CHECK(only_violation() == std::tuple("self", DtypeSet(f32), f32));
  }
  SUBCASE("the narrowest that loses nothing") {
    forced(f, aten::Embedding::def, {x, f.input("at", {4}, i16)}, f32);
    CHECK(only_violation() == std::tuple("indices", dtypes::indices, i32));
  }
  SUBCASE("the one that keeps the result") {
    forced(f, aten::SoftmaxKernel::def, {f.input("n", {4, 4}, i8), 1, false}, f32);
    CHECK(only_violation() == std::tuple("self", dtypes::floats, f32));
  }
  SUBCASE("a Scalar") {
    const Value n = f.input("n", {4, 4}, i32);
    forced(f, aten::Add::def, {n, n, 0.5}, i32);
    CHECK(std::get<0>(only_violation()) == "alpha");
  }
  SUBCASE("what an in-place op cannot write") {
    forced(f, aten::mul_.def, {f.input("n", {4, 4}, i32), x}, i32);
    CHECK(only_violation() == std::tuple("other", dtypes::integers | boolean, i64));
  }
  SUBCASE("operands that cannot be promoted") {
    forced(f, aten::Mul::def, {f.input("n", {4, 4}, i32), f.input("u", {4, 4}, u16)}, i32);
    CHECK(std::get<0>(only_violation()) == "other");
    CHECK(std::get<2>(only_violation()) == i32);
  }
  SUBCASE("a recorded result") {
    forced(f, aten::Relu::def, {x}, i32);
    CHECK(only_violation() == std::tuple("result", DtypeSet(f32), std::nullopt));
  }
}

TEST_CASE("a missing kernel is a violation on the CPU alone") {
  for (const std::string_view device : {"cpu", "cuda:0"}) {
    Fixture f;
    const Size sizes[] = {4};
    aten::sin(f.build.input("x", {.dtype = c32, .shape = sizes, .device = device}));
    f.require_valid();
    CHECK(check(f.graph).violations.size() == (device == "cpu" ? 1 : 0));
  }
}

TEST_CASE("shapes and structure are checked too, also under a profile, and the check goes on past an unknown op") {
  Fixture f;
  const Value x = f.input("x");
  forced(f, aten::Relu::def, {f.unknown(x)}, f32, {4, 5});
  forced(f, aten::Mm::def, {x, f.input("y", {3, 4})}, f32);
  for (const CheckReport& report : {check(f.graph), *check(f.graph, targets::edge)}) {
    REQUIRE(report.violations.size() == 2);
    CHECK(report.violations[0].kind == Violation::Kind::type);
    CHECK(report.violations[1].kind == Violation::Kind::structure);
    CHECK(report.unchecked.size() == 1);
  }
}

TEST_CASE("a size that depends on data may be recorded with other clamps than the inferred ones") {
  const auto is_taken = [](std::int64_t start, std::int64_t end, const auto& recorded) {
    Fixture f;
    const Size n = f.graph.store().symbols().symbol("n", Range{});
    forced(f, aten::Slice::def, {f.input("x", {n}), 0, start, end}, f32, {recorded(n)});
    return check(f.graph).violations.empty();
  };
  constexpr std::int64_t open = Range{}.high;
  CHECK(is_taken(0, open, [](Size n) { return n; }));
  CHECK(is_taken(1, open, [](Size n) { return n - 1; }));
  CHECK(is_taken(0, 8, [](Size n) { return max(0, min(8, n)); }));
  CHECK(!is_taken(1, open, [](Size n) { return n; }));
  CHECK(!is_taken(0, 8, [](Size n) { return min(7, n); }));
}

TEST_CASE("subgraphs are checked") {
  Fixture f;
  const Value n = f.input("n", {4}, i32);
  const auto branch = [&](Dtype taken) {
    return f.build.subgraph([&](GraphBuilder& body) {
      const Value operand = body.input("operand", taken, {4});
      body.output(aten::cat(list(body(aten::ones, list(4)), operand)));
    });
  };
  const Value first = branch(i32);
  f.build.output(aten::cond(f.input("p", {}, boolean), first, branch(f32), list(n)));
  CHECK(lines(*check(f.graph, targets::edge)) ==
        Lines{"%cond = torch.ops.higher_order.cond: operand 0 is i32[4], but a subgraph takes f32[4]",
              "cond/true_graph/%cat = aten.cat.default: tensors[1] is i32, but must be f32 -> f32"});
}

TEST_CASE("the edge profile follows its table where that differs from PyTorch") {
  Fixture f;
  const Value half = f.input("half", {4, 4}, f16);
  const Value brain = f.input("brain", {4, 4}, bf16);
  forced(f, aten::Add::def, {half, brain}, f16);
  CHECK(lines(*check(f.graph, targets::edge)) == Lines{});
  aten::add(half, brain);
  aten::mul(half, 2.5);
  aten::maximum(half, half);
  aten::alias(f.input("wide", {4}, u32));
  CHECK(check(f.graph, targets::edge)->violations.size() == 2);
}

TEST_CASE("a target can be asked about dtypes without a graph") {
  const auto verdict = [](const OpDef& op, const std::vector<SlotDtype>& slots) {
    const Result<bool> accepted = accepts_dtypes(targets::edge, *stock_context().find(op), slots);
    return accepted ? std::string(*accepted ? "yes" : "no") : accepted.error().message;
  };
  CHECK(verdict(aten::AddScalar::def, {{"self", i32}, {"result", f32}}) == "yes");
  CHECK(verdict(aten::AddScalar::def, {{"self", i32}, {"other", i32}, {"result", f32}}) == "no");
  CHECK(verdict(aten::Cat::def, {{"tensors", std::nullopt}, {"result", i8}}) == "yes");
  CHECK(verdict(aten::Cat::def, {{"tensors", f32}}) == "the dtype of `result` of aten.cat.default is not given");
  CHECK(verdict(aten::Relu::def, {{"input", f32}}) == "aten.relu.default has no slot `input`");
}

struct Misspelt : Target<Misspelt> {
  static constexpr auto def = target("misspelt", legal(aten::mm, aten::relu).accepts(alike("self mat2")));
};

TEST_CASE("a target that names an argument which an op lacks is refused") {
  CHECK(check(Fixture().graph, Misspelt{}).error().message ==
        "the target misspelt names `mat2`, which aten.relu.default lacks");
}

} // namespace
} // namespace graft::test::check_tests
