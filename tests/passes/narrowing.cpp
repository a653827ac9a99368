// `legalize` narrows no node that is known to meet a number which the narrower dtype cannot hold.
#include <algorithm>
#include <graft/eval/model_passes.hpp>
#include <support/running.hpp>

#include <graft/eval/passes/weight_ranges.hpp>
#include <graft/graph/from_text.hpp>
#include <graft/passes/legalize.hpp>
#include <limits>
#include <string>
#include <vector>

namespace graft::test::narrowing_tests {
namespace {

using enum Dtype;
using namespace aten;

constexpr auto narrow_ops = ops(add, sub, mul, neg, remainder_scalar, softmax_kernel, maximum, rsqrt, masked_fill);
constexpr auto any_width_ops =
    ops(to_copy, full, scalar_tensor, arange_start_step, where, rsub_scalar, mul_scalar, view, select, fill_, cond);

struct Small : Target<Small> {
  static constexpr auto def = target("small", legal(any_width_ops),
                                     legal(narrow_ops).accepts(any_of("self other? result", dtype_set<i32, f16>)))
                                  .narrows(i64, i32)
                                  .narrows(f32, f16);
};

struct TwoHalves : Target<TwoHalves> {
  static constexpr auto def =
      target("two_halves", legal(any_width_ops), legal(add).accepts(alike("self other", dtype_set<f16, bf16>)))
          .narrows(f32, dtype_set<f16, bf16>);
};

Graph graph_of(const std::string& nodes) {
  Result<Graph> graph =
      from_text(stock_context(), "input %n: i64[2]\ninput %x: f32[2]\ninput %m: bool[2]\n" + nodes + "\nreturn %y");
  REQUIRE_MESSAGE(graph, graph.error().message);
  return *std::move(graph);
}

std::vector<double> outcome(const Graph& graph) {
  const auto inputs = {Datum(*Tensor::of<std::int64_t>({2}, {1, 2})), Datum(floats({2}, {0, 0})),
                       Datum(*Tensor::of<bool>({2}, {true, true}))};
  return elements<double>(run(graph, backend(), inputs, {.threads = 1})->outputs[0].tensor);
}

/// The reasons for what is left. The graph must compute what it did.
std::string left_of(const std::string& nodes, const AnyTarget& target = Small{}) {
  CAPTURE(nodes);
  Graph graph = graph_of(nodes);
  const std::vector<double> before = outcome(graph);
  const Legalization done = *legalize(graph, target, backend().definitions);
  CHECK(outcome(graph) == before);
  std::string left;
  for (const NodeNote& note : done.left) left += note.reason + '\n';
  return left;
}

void check_left(const std::string& nodes, std::string_view reason) {
  const std::string left = left_of(nodes);
  CHECK_MESSAGE(left.find(reason) != std::string::npos, nodes, '\n', left);
}

TEST_CASE("an integer that does not fit keeps its node wide") {
  check_left("%y = aten.add.Tensor(%n, 5000000000)", "other holds 5000000000, which is not the same in i32");
  check_left("%c = aten.full([2], 5000000000) %y = aten.add.Tensor(%n, %c)", "other holds 5000000000");
  check_left("%c = aten.arange.start_step(2147483647, 2147483649) %y = aten.neg(%c)", "self holds");
  check_left("%c = aten.full([2], 100000) %y = aten.mul.Tensor(%c, %c)", "its result holds 10000000000");
  check_left("%h = aten.mul.Scalar(%n, 2654435761) %y = aten.remainder.Scalar(%h, 1000)", "self holds 2654435761");
  check_left(
      "%c = aten.full([2], 0) %v = aten.select.int(%c, 0, 1) %w = aten.fill_.Scalar(%v, -5000000000) %y = aten.neg(%c)",
      "self holds -5000000000");
  CHECK(left_of("%c = aten.full([2], 2147483640) %y = aten.add.Tensor(%n, %c)").empty());
}

TEST_CASE("a mask or an epsilon that float16 lacks keeps its nodes wide") {
  check_left("%s = aten.masked_fill.Scalar(%x, %m, -1e9) %y = aten._softmax(%s, 0, False)", "self holds -1000000000");
  check_left("%k = aten.rsub.Scalar(%x, 1.0) %b = aten.mul.Scalar(%k, -3.4e38) %y = aten.add.Tensor(%x, %b)",
             "other holds -3.4e+38, which is not the same in f16");
  check_left("%v = aten.add.Tensor(%x, 1e-12) %y = aten.rsqrt(%v)", "self holds 1e-12");
  CHECK(left_of("%s = aten.masked_fill.Scalar(%x, %m, -1e4) %y = aten._softmax(%s, 0, False)").empty());
  CHECK(left_of("%y = aten.masked_fill.Scalar(%x, %m, -inf)").empty());
}

TEST_CASE("another narrow dtype is taken if it holds the number") {
  CHECK(left_of("%c = aten.full([2], 1048576.0) %y = aten.add.Tensor(%x, %c)", TwoHalves{}).empty());
}

TEST_CASE("a number is followed into a branch and out of it") {
  const std::string branch = "{ input %a: i64[2] %b = aten.neg(%a) return %b }";
  const std::string left =
      left_of("%c = aten.full([2], 5000000000) %d = torch.ops.higher_order.cond(True, @0, @1, [%c]) @0 " + branch +
              " @1 " + branch + " %y = aten.neg(%d)");
  CHECK(std::ranges::count(left, '\n') == 3);
}

TEST_CASE("the constants of a model are known too") {
  static constexpr std::int64_t elements[] = {1, 5000000000};
  Model model(graph_of("%y = aten.neg(%n)"), std::vector<InputSpec>(3), std::vector<OutputSpec>(1), nullptr);
  const Type type = model.graph().type(model.graph().inputs()[0]);
  model.graph().set_operand(model.graph().first(), 0,
                            model.add_constant("c", type, std::as_bytes(std::span(elements)), nullptr));
  const Legalization done = *legalize(model, Small{}, backend().definitions);
  REQUIRE(done.left.size() == 1);
  CHECK(done.left[0].reason.ends_with("self holds 5000000000, which is not the same in i32"));
}

TEST_CASE("the range of a weight is that of its finite elements") {
  const Tensor all = floats({2, 2}, {-3, 1e30F, -std::numeric_limits<float>::infinity(), 7});
  const graft::detail::NumberRange column = graft::detail::range_of_elements(*all.view(f32, {2}, {2}, 0));
  CHECK((column.low == -3 && column.high == -3));
  CHECK(graft::detail::range_of_elements(all).high == double{1e30F});
}

} // namespace
} // namespace graft::test::narrowing_tests
