// A doctest program that proves rules.
#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
#include <doctest/doctest.h>
#include <graft/eval/proved.hpp>

using namespace graft;

constexpr auto x = capture<"x">;
constexpr auto d = capture<"d">;
constexpr auto a = capture<"a">;
constexpr auto b = capture<"b">;

constexpr auto my_rules = rules(
    rule<"slice_of_slice">(aten::slice(aten::slice(x, d, a), d, b) >> aten::slice(x, d, a + b)).when(a >= 0 && b >= 0));

TEST_CASE("the rules are proved") { CHECK(proved(my_rules)); }

TEST_CASE("a callback is proved if it suits any sizes") {
  constexpr auto squared = fn([](const Value& base) { return base * base; }).for_any_sizes();
  CHECK(proved(rule<"square">(aten::pow_tensor_scalar(x, 2) >> squared(x)), {.rank = 2}));
}
