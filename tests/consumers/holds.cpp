// A user of the component `holds`: tests a right rule and a wrong one.
#include <cstdio>
#include <graft/eval/holds.hpp>

using namespace graft;

constexpr auto x = capture<"x">;
constexpr auto right = rule<"right">(aten::neg(aten::neg(x)) >> x);
constexpr auto wrong = rule<"wrong">(aten::neg(aten::neg(x)) >> aten::abs(x));

int main() {
  std::printf("right: %s, wrong: %s\n", holds(right) ? "holds" : "fails", holds(wrong) ? "holds" : "fails");
}
