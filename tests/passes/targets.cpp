// Legalising and partitioning, judged by running the graphs.
#include <algorithm>
#include <numeric>
#include <support/running.hpp>

#include <graft/graph/alias/dependences.hpp>
#include <graft/graph/from_text.hpp>
#include <graft/graph/verify.hpp>
#include <graft/passes/legalize.hpp>
#include <graft/passes/regions.hpp>
#include <graft/passes/targets/stock_targets.hpp>
#include <random>

namespace graft::test::targets_tests {
namespace {

using enum Dtype;
using Lines = std::vector<std::string>;
using namespace aten;

std::vector<Datum> inputs_for(const Graph& graph) {
  std::vector<Datum> inputs;
  for (const ValueId input : graph.inputs()) {
    const Type& type = graph.type(input);
    Floats values(static_cast<std::size_t>(*numel(type.shape).constant()));
    std::iota(values.begin(), values.end(), static_cast<float>(inputs.size()) - 5);
    const Tensor tensor = Tensor::empty(type.dtype, graft::detail::as_ints(type.shape));
    graft::detail::copy_into(tensor, floats(tensor.shape(), values));
    inputs.emplace_back(tensor);
  }
  return inputs;
}

/// The outputs, and the inputs afterwards.
std::vector<Floats> observed(const Graph& graph) {
  REQUIRE(verify(graph, Scrutiny::strides).empty());
  const std::vector<Datum> inputs = inputs_for(graph);
  const Result<RunResult> result = run(graph, backend(), inputs, {.threads = 1});
  REQUIRE_MESSAGE(result, result.error().message);
  std::vector<Floats> seen;
  for (const Datum& datum : result->outputs) seen.push_back(values_of(datum));
  for (const Datum& datum : inputs) seen.push_back(values_of(datum));
  return seen;
}

std::string ops_of(const Graph& graph) {
  return graft::detail::join(graph.nodes(), " ", [&](NodeId node) {
    const std::string name(graft::detail::short_name(graph.op(node)));
    return graph.op(node).is(to_copy) ? std::string(to_string(graph.type(graph.result(node)).dtype)) : name;
  });
}

/// Gives the reasons for what is left, and requires that the graph computes what it did.
Lines legalized(Graph& graph, const AnyTarget& target, const LegalizeOptions& options = {}) {
  const std::vector<Floats> before = observed(graph);
  const Legalization done = *legalize(graph, target, backend().definitions, options);
  CHECK(observed(graph) == before);
  Lines left;
  for (const NodeNote& note : done.left) left.push_back(note.op + ": " + note.reason);
  return left;
}

constexpr DtypeCondition single_or_long = any_of("*", dtype_set<f32, i64>);

struct Wide : Target<Wide> {
  static constexpr auto def =
      target("wide", legal(to_copy), legal(add, mul, neg, aten::abs, mm, permute, nan_to_num).accepts(single_or_long),
             legal(cat).accepts(alike("tensors")), legal(add_));
};

struct Narrow : Target<Narrow> {
  static constexpr auto def =
      target(
          "narrow", legal(to_copy), legal(add, relu, view, full).accepts(any_of("*", f16)),
          legal(neg).where("a matrix", [](const Call& call) { return call["self"].rank() == 2; }).where(static_shapes))
          .narrows(f32, f16);
};

TEST_CASE("legalize computes in a wider dtype, or in the one that the operands promote to") {
  Fixture f;
  const Value half = f.input("half", {4, 4}, f16);
  const Value small = f.input("small", {4, 4}, i8);
  f.build.output(neg(aten::abs(half)));
  f.build.output(mul(small, small));
  f.build.output(cat(list(half, small)));
  CHECK(legalized(f.graph, Wide{}) == Lines{});
  CHECK(ops_of(f.graph) == "f32 abs f16 f32 neg f16 i64 mul i8 f16 cat");
}

TEST_CASE("legalize casts nothing whose meaning would change") {
  Fixture f;
  const Value flags = f.input("flags", {4, 4}, boolean);
  f.build.output(nan_to_num(f.input("half", {4, 4}, f16)));
  f.build.output(neg(f.input("double", {4, 4}, f64)));
  f.build.output(add(flags, flags));
  const Lines left = legalized(f.graph, Wide{});
  REQUIRE(left.size() == 3);
  CHECK(left[1] ==
        "aten.neg.default: self is f64, but must be one of i64, f32; no cast that keeps its meaning mends it");
  CHECK(ops_of(f.graph) == "nan_to_num neg add");
}

struct Comparing : Target<Comparing> {
  static constexpr auto def =
      target("comparing", legal(to_copy), legal(eq_scalar).accepts(any_of("self", dtype_set<i32, f32>)));
};

TEST_CASE("legalize does not widen beside a number that the narrow dtype would wrap or round") {
  Fixture f;
  const Value bytes = f.input("bytes", {4, 4}, u8);
  const Value half = f.input("half", {4, 4}, f16);
  for (const Arg number : {Arg(-1), Arg(255)}) f.build.output(eq_scalar(bytes, number));
  for (const Arg number : {Arg(0.1), Arg(0.5)}) f.build.output(eq_scalar(half, number));
  CHECK(legalized(f.graph, Comparing{}).size() == 2);
  CHECK(ops_of(f.graph) == "eq i32 eq eq f32 eq");
}

TEST_CASE("legalize narrows where the target says so, and stays narrow between nodes") {
  Fixture f;
  const Value x = f.input("x");
  f.build.output(relu(view(add(x, f.build(full, list(4, 4), 2.0)), list(16))));
  f.build.output(f.build(full, list(2), 1e30));
  const Lines left = legalized(f.graph, Narrow{});
  CHECK(ops_of(f.graph) == "full f16 add view relu f32 full");
  CHECK(left.size() == 1);
}

TEST_CASE("legalize makes no copy of a view that is seen from outside") {
  Fixture f;
  f.build.output(view(f.input("x"), list(16)));
  CHECK(legalized(f.graph, Narrow{}).size() == 1);
}

TEST_CASE("legalize makes no copy of a view that a subgraph returns") {
  Graph graph = *from_text(stock_context(), R"(
    input %x: f16[4, 4]
    %y = torch.ops.higher_order.cond(True, @0, @1, [%x])
      @0 { input %x: f16[4, 4] %a = aten.neg(%x)
           %b = aten.slice.Tensor(%a, 1, 0, 2) %y = aten.permute(%b, [1, 0]) return %y }
      @1 { input %x: f16[4, 4] %a = aten.abs(%x)
           %b = aten.slice.Tensor(%a, 1, 0, 2) %y = aten.permute(%b, [1, 0]) return %y }
    return %y)");
  legalized(graph, Wide{});
  CHECK(ops_of(graph.subgraph(0)) == "f32 neg f16 slice permute");
}

TEST_CASE("dead code does not keep a write from being removed") {
  const Graph given = *from_text(stock_context(), R"(
    input %x: f32[4, 4]
    %y = aten.neg(%x)
    %dead = aten.view.dtype(%y, i32)
    aten.mul_.Tensor(%y, 2)
    return %y)");
  Graph legal = given;
  CHECK(legalized(legal, Wide{}) == Lines{});
  Graph core = given;
  CHECK(decompose(core, backend().definitions)->notes == Lines{});
}

TEST_CASE("dead code does not keep a view from being cast") {
  Graph graph = *from_text(stock_context(), R"(
    input %x: f32[4, 4]
    %dead = aten.as_strided(%x, [2], [1])
    %flat = aten.view(%x, [16])
    %y = aten.relu(%flat)
    return %y)");
  CHECK(legalized(graph, Narrow{}) == Lines{});
}

TEST_CASE("legalize spells out an op only if that ends in legal ones, and says what is in the way") {
  Fixture f;
  const Value x = f.input("x");
  f.build.output(linear(x, x));
  f.build.output(silu(x));
  f.build.output(aten::sin(x));
  const Lines left = legalized(f.graph, Wide{});
  CHECK(ops_of(f.graph) == "permute mm silu sin");
  REQUIRE(left.size() == 2);
  CHECK(left[0].starts_with("aten.silu.default: the target lacks the op; its definition leads to aten."));
  CHECK(left[1] == "aten.sin.default: the target lacks the op; it has no definition");
}

TEST_CASE("legalize applies the backend's rules to what definitions make") {
  Fixture f;
  const Value x = f.input("x");
  f.build.output(subtract(x, f.input("y")));
  constexpr auto a = capture<"a">;
  constexpr auto b = capture<"b">;
  CHECK(legalized(f.graph, Wide{}, {rule<"sub">(sub(a, b) >> add(a, neg(b))).when(has_dtype(b, dtypes::floats))}) ==
        Lines{});
  CHECK(ops_of(f.graph) == "neg add");
}

TEST_CASE("legalize removes the writes that the target lacks, and keeps the others") {
  Fixture f;
  const Value x = f.input("x");
  const Value scaled = neg(x);
  mul_(t(scaled), 2);
  f.build.output(scaled, add_(aten::abs(x), 1));
  CHECK(legalized(f.graph, Wide{}) == Lines{});
  CHECK(ops_of(f.graph).find("mul_") == std::string::npos);
  CHECK(ops_of(f.graph).ends_with("abs add_"));
}

TEST_CASE("a condition on shapes is named as the reason") {
  Fixture f;
  f.build.output(neg(f.build.input("x", f16, {4})));
  CHECK(partition(f.graph, Narrow{})->host.at(0).reason == "the target needs a matrix");
}

TEST_CASE("the stock targets take what they should") {
  Fixture f;
  const Value x = f.input("x");
  f.build.output(cat(list(linear(x, x), f.input("n", {4, 4}, i32))));
  Graph for_edge = f.graph;
  CHECK(legalized(f.graph, targets::core_aten) == Lines{});
  CHECK(ops_of(f.graph) == "permute mm cat");
  CHECK(legalized(for_edge, targets::edge) == Lines{});
  CHECK(ops_of(for_edge) == "permute mm f32 cat");
}

Lines regions_of(const Graph& graph, const Partition& found) {
  Lines all;
  for (const Region& region : found.regions) all.push_back(ops_of(extract(graph, region)));
  return all;
}

TEST_CASE("regions that depend on each other through the host stay apart") {
  Fixture f;
  const Value a = neg(f.input("x"));
  f.build.output(add(a, aten::sin(a)));
  const Partition found = *partition(f.graph, Wide{});
  CHECK(regions_of(f.graph, found) == Lines{"neg", "add"});
  REQUIRE(found.host.size() == 1);
  CHECK(found.host[0].reason == "the target lacks the op");
}

TEST_CASE("what is computed from weights goes to the region of its user") {
  Fixture f;
  const Value w = permute(f.input("w"), list(1, 0));
  f.build.output(mm(aten::sin(neg(f.input("x"))), w));
  CHECK(regions_of(f.graph, *partition(f.graph, Wide{})) == Lines{"neg", "permute mm"});
}

TEST_CASE("a write on the host parts the reads around it, unless the inputs share no storage") {
  Fixture f;
  const Value x = f.input("x");
  const Value y = f.input("y");
  const Value before = neg(y);
  mul_(x, 2);
  f.build.output(add(before, y));
  CHECK(partition(f.graph, Wide{})->regions.size() == 2);
  CHECK(partition(f.graph, Wide{}, {.unshared_inputs = {value_id(x)}})->regions.size() == 1);
}

TEST_CASE("a cond goes whole into a region, or has regions in its branches") {
  Fixture f;
  const Value x = f.input("x");
  const auto branch = [&](auto op) {
    return f.build.subgraph([&](GraphBuilder& body) { body.output(op(neg(body.input("a", f32, {4, 4})))); });
  };
  const Value first = branch(aten::abs);
  f.build.output(cond(gt_scalar(aten::sum(x), 0), first, branch(aten::sin), list(x)));
  const std::vector<Floats> before = observed(f.graph);
  CHECK(regions_of(f.graph, *partition(f.graph, targets::core_aten)) == Lines{"gt cond"});
  const Partition found = *partition(f.graph, Wide{});
  CHECK(regions_of(f.graph, found) == Lines{"neg abs", "neg"});
  REQUIRE(outline(f.graph, found));
  CHECK(ops_of(f.graph.subgraph(1)) == "wrap sin");
  CHECK(partition(f.graph, Wide{})->host.size() == found.host.size());
  CHECK(observed(f.graph) == before);
}

/// With views, writes through them, and random draws.
void build_at_random(Fixture& f, std::mt19937& random) {
  std::vector<Value> values{f.input("x"), f.input("y"), f.input("z")};
  const auto pick = [&] { return values[values.size() - 1 - random() % (random() % 2 == 0 ? 3 : values.size())]; };
  for (std::size_t count = 5 + random() % 40; count > 0; --count) {
    const Value a = pick();
    const Value b = pick();
    switch (random() % 9) {
    case 0: values.push_back(neg(a)); break;
    case 1: values.push_back(aten::sin(a)); break;
    case 2: values.push_back(add(a, b)); break;
    case 3: values.push_back(maximum(a, b)); break;
    case 4: values.push_back(t(a)); break;
    case 5: values.push_back(add_(a, 1)); break;
    case 6: mul_(select(a, 0, 1), 2); break;
    case 7: values.push_back(rand_like(a)); break;
    default: values.push_back(f.build(aten::rand, list(4, 4)));
    }
  }
  for (int i = 0; i < 3; ++i) f.build.output(pick());
}

/// Requires that the regions and host nodes, with all that must run before each, have no cycle, and that each region
/// leads to the next through the host.
void require_acyclic_and_unmergeable(const Graph& graph, const Partition& found) {
  std::map<std::uint32_t, std::size_t> part_of;
  for (std::size_t i = 0; i < found.regions.size(); ++i) {
    for (const NodeId node : found.regions[i].nodes) REQUIRE(part_of.emplace(node.index, i).second);
  }
  for (std::size_t i = 0; i < found.host.size(); ++i)
    REQUIRE(part_of.emplace(found.host[i].node.index, found.regions.size() + i).second);
  REQUIRE(part_of.size() == graph.size());
  const std::size_t count = found.regions.size() + found.host.size();
  std::vector<std::uint64_t> reaches(count, 0);
  const graft::detail::Dependences dependences(graph, {});
  for (std::size_t i = 0; i < graph.size(); ++i) {
    const std::size_t to = part_of[dependences.nodes()[i].index];
    for (const std::uint32_t earlier : dependences.before(i)) {
      const std::size_t from = part_of[dependences.nodes()[earlier].index];
      if (from != to) reaches[from] |= std::uint64_t{1} << to;
    }
  }
  const auto leads = [&](std::size_t from, std::size_t to) { return (reaches[from] >> to & 1) != 0; };
  for (std::size_t via = 0; via < count; ++via) {
    for (std::size_t from = 0; from < count; ++from) reaches[from] |= leads(from, via) ? reaches[via] : 0;
  }
  for (std::size_t part = 0; part < count; ++part) REQUIRE(!leads(part, part));
  for (std::size_t i = 1; i < found.regions.size(); ++i) {
    bool through_host = false;
    for (std::size_t host = found.regions.size(); host < count; ++host)
      through_host |= leads(i - 1, host) && leads(host, i);
    REQUIRE(through_host);
  }
}

TEST_CASE("partitions of random graphs are acyclic and maximal, and compute the same") {
  const Lines names{"aten.neg.default",       "aten.sin.default", "aten.add.Tensor",  "aten.maximum.default",
                    "aten.t.default",         "aten.add_.Tensor", "aten.mul_.Tensor", "aten.select.int",
                    "aten.rand_like.default", "aten.rand.default"};
  std::size_t region_count = 0;
  for (unsigned seed = 0; seed < 300; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    Fixture f;
    build_at_random(f, random);
    Lines taken;
    std::ranges::copy_if(names, std::back_inserter(taken), [&](const std::string&) { return random() % 3 != 0; });
    const Partition found = *partition(f.graph, AnyTarget("some", taken));
    for (const HostNode& host : found.host) REQUIRE(std::ranges::count(taken, f.graph.op(host.node).name) == 0);
    for (const Region& region : found.regions) {
      for (const NodeId node : region.nodes) REQUIRE(std::ranges::count(taken, f.graph.op(node).name) == 1);
    }
    require_acyclic_and_unmergeable(f.graph, found);
    const std::vector<Floats> before = observed(f.graph);
    REQUIRE(outline(f.graph, found));
    REQUIRE(f.graph.size() == found.regions.size() + found.host.size());
    REQUIRE(observed(f.graph) == before);
    region_count += found.regions.size();
  }
  CHECK(region_count > 600);
}

} // namespace
} // namespace graft::test::targets_tests
