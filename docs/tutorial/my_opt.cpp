#include <graft/cli/driver.hpp>
#include <graft/graft.hpp>

using namespace graft;

// The op. Its definition gives its types, runs it, and is saved in its place.
inline constexpr struct Swish : Op<Swish> {
  static constexpr OpDef def =
      OpDef("npu::swish(Tensor self) -> Tensor").defined_as([](const Value& self) { return aten::silu(self); });
} swish;

// The rule.
constexpr auto x = capture<"x">;
constexpr auto fuse_swish = rule<"fuse_swish">(aten::mul(x, aten::sigmoid(x)) >> swish(x));

int main(int argc, char** argv) {
  return compiled_driver("my-opt")
      .add_ops(swish)
      .add_pass(rule_pass("npu", "fuse for the NPU", fuse_swish))
      .run(argc, argv);
}
