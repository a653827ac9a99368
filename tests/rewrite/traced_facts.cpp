// What rules may conclude from recorded types, and what their functions get to see.
#include <support/captures.hpp>
#include <support/fixture.hpp>

#include <graft/rewrite/pipeline.hpp>

namespace graft::test::traced_fact_tests {

using namespace aten;
using namespace captures;

TEST_CASE_FIXTURE(Fixture, "nothing is rewritten after a shape that fails at a small size") {
  const Value x = input("x", {symbol("n", 6), 4});
  Value unsettled = x;
  SUBCASE("a squeeze") { unsettled = squeeze_dim(x, 0); }
  SUBCASE("a slice that is clamped") { unsettled = slice(x, 0, 0, 2); }
  SUBCASE("a squeeze of a size that is 1 at 5") { unsettled = squeeze_dim(slice(x, 0, 4), 0); }
  build.output(sin(mul(unsettled, 2)), sin(mul(squeeze_dim(x, 1), 2)));
  const Report report = apply(doubling_rule());
  CHECK(report.total() == 1);
  CHECK(report.rules[0].refusal == graft::detail::unsettled_shape);
}

TEST_CASE_FIXTURE(Fixture, "the recorded strides count for a weight, and not for what the caller passes") {
  const Value x = input("x");
  build.output(cumsum(view(sin(clone(x, "memory_format"_a = MemoryFormat::contiguous)), list(16)), 0),
               cumsum(reshape(x, list(16)), 0));
  constexpr auto trusting = rules(rule<"drop">(clone(X, _) >> X), rule<"to_view">(reshape(X, S) >> view(X, S)));
  CHECK(apply(trusting).total() == 0);
  graph.mark_weight(graph.inputs()[0]);
  CHECK(apply(trusting).total() == 2);
}

TEST_CASE_FIXTURE(Fixture, "a function sees both items of a pair that is given as one") {
  const Value x = input("x", {1, 1, 4, 4});
  const Value w = input("w", {1, 1, 3, 3});
  build.output(conv2d(x, w, none, 1, list(1)), conv2d(x, w, none, 1, 1));
  constexpr auto is_pair = fn([](const Ints& padding) { return padding == Ints{1, 1}; });
  constexpr auto mark = rule<"mark">(conv2d(X, W, none, _, S) >> sin(X)).when(is_pair(S));
  CHECK(apply(mark).total() == 2);
}

TEST_CASE_FIXTURE(Fixture, "a function can tell whether two tensors are one, but not which they are") {
  const Value x = input("x");
  build.output(neg(sub(x, input("y"))), neg(sub(x, x)), neg(sub(input("z"), x)));
  const auto has_id = [](const auto& arg) { return requires { arg.id(); } || requires { value_id(arg); }; };
  CHECK(!has_id(Arg()));
  constexpr auto is_first = fn([](const Value& tensor) { return value_id(tensor).index == 0; });
  const Report asked = apply(rule<"asks">(sub(X, _) >> sin(X)).when(is_first(X)));
  CHECK(asked.total() == 0);
  CHECK(asked.rules[0].refusal.find("asks which value") != std::string::npos);
  constexpr auto differ = fn([](const Arg& a, const Arg& b) { return a != b; });
  apply(rule<"compares">(sub(X, Y) >> add(X, Y)).when(differ(X, Y)));
  CHECK(text() == "neg(add(x, y)), neg(sub(x, x)), neg(add(z, x))");
}

TEST_CASE_FIXTURE(Fixture, "a pass applies a rule for finite values only with fast math") {
  build.output(sin(mul(input("x"), 0)));
  const Pass pass = rule_pass("zero", "", rule<"times_zero">(mul(X, 0) >> zeros_like(X)).for_finite_values());
  const Report held_back = *pass.run(graph);
  CHECK(held_back.total() == 0);
  CHECK(held_back.notes == std::vector<std::string>{"left the matches of times_zero, which needs --fast-math"});
  graph.store().allow_fast_math();
  CHECK(pass.run(graph)->total() == 1);
}

} // namespace graft::test::traced_fact_tests
