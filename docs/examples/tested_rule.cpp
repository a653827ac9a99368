// A doctest program that tests a rule, and runs a graph with an op that has a kernel of its own.
#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
#include <doctest/doctest.h>
#include <graft/eval/holds.hpp>

using namespace graft;

inline constexpr struct Ramp : Op<Ramp> {
  static constexpr OpDef def = pointwise("npu::ramp(Tensor self) -> Tensor").accepts(any_of("self", Dtype::f32));
} ramp;

Backend npu_backend() {
  Backend backend = builtin_backend();
  backend.add(ramp, [](KernelCall& call) {
    const Tensor x = copy_of(call.tensor("self"));
    for (float& element : std::span(x.writable_data<float>(), static_cast<std::size_t>(x.numel()))) {
      element = element < 0 ? 0 : element;
    }
    call.set_result(0, x);
  });
  return backend;
}

constexpr auto x = capture<"x">;
constexpr auto w = capture<"w">;
constexpr auto b = capture<"b">;

constexpr auto fuse_linear =
    rule<"fuse_linear">(aten::addmm(b, x, aten::t(w)) >> aten::linear(x, w, b)).up_to_rounding();
constexpr auto to_ramp = rule<"to_ramp">(aten::relu(x) >> ramp(x));

TEST_CASE("the rules hold") {
  CHECK(holds(fuse_linear));
  CHECK(holds(to_ramp, npu_backend()));
}

TEST_CASE("a graph runs") {
  Graph graph(*Context::make(aten::all_ops, ramp));
  GraphBuilder build(graph);
  build.output(aten::sum(ramp(build.input("x", Dtype::f32, {3}))));

  const Result<RunResult> result = run(graph, npu_backend(), {*Tensor::of<float>({3}, {2, -5, 4})});
  CHECK(elements<float>(result->outputs[0].tensor) == std::vector<float>{6});
}
