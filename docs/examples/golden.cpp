// A golden test of a rule.
#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
#include <doctest/doctest.h>
#include <graft/graft.hpp>
#include <graft/rewrite/golden.hpp>

using namespace graft;

constexpr auto x = capture<"x">;
constexpr auto w = capture<"w">;
constexpr auto fuse = rule<"fuse">(aten::mm(x, aten::t(w)) >> aten::linear(x, w));

TEST_CASE("a product with a transposed weight is a linear layer") {
  CHECK(rewrites_to(*Context::make(aten::mm, aten::t, aten::linear), fuse, R"(
    input %x: f32[batch, 4]
    input %w: f32[3, 4]
    %t = aten.t(%w)
    %y = aten.mm(%x, %t)
    return %y
  )",
                    R"(
    input %x: f32[batch, 4]
    input %w: f32[3, 4]
    %y = aten.linear(%x, %w)
    return %y
  )"));
}
