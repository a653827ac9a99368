// Pairs a half-precision graph with its reference, and puts shadows into it, with a cast of our own.
#include <graft/graph/text.hpp>
#include <graft/io/new_model.hpp>
#include <graft/numerics/shadows.hpp>
#include <iostream>

using namespace graft;

// Shadows then show what the reference makes of a value that has overflowed.
constexpr CastTable saturating = stock_casts.with(cast_between<Encoding::f16, Encoding::f32>(
    [](const CastSite& at) { return aten::clamp(at.converted(at.value), -65504, 65504); }));

Model model_in(const Context& context, Dtype dtype) {
  Graph graph(context);
  GraphBuilder build(graph);
  const Value x = build.input("x", dtype, {4, 8});
  build.output(aten::log(aten::add(aten::exp(x), 1)));
  return to_model(std::move(graph));
}

int main() {
  const Context context = *Context::make(aten::all_ops);
  const Shadowed shadowed = *add_shadows(model_in(context, Dtype::f32), model_in(context, Dtype::f16), saturating);
  for (const Shadow& shadow : shadowed.shadows) {
    if (!shadow.output) return 1;
    std::cout << shadow.node.node << " is output " << *shadow.output << ", and its shadow the next\n";
  }
  std::cout << to_text(shadowed.model.graph());
  return shadowed.shadows.size() == 3 ? 0 : 1;
}
