// A small backend: two fused ops, a target, rules, a proof that they cover the front end's ops, and a real model.
#include <filesystem>
#include <graft/graft.hpp>
#include <graft/io/model_regions.hpp>
#include <graft/io/pt2.hpp>
#include <graft/passes/aten_definitions.hpp>
#include <graft/passes/check.hpp>
#include <graft/passes/legalize.hpp>
#include <graft/passes/passes.hpp>
#include <graft/passes/targets/coverage.hpp>
#include <iostream>

using namespace graft;

inline constexpr struct LinearGelu : Op<LinearGelu> {
  static constexpr OpDef def = OpDef("npu::linear_gelu(Tensor input, Tensor weight, Tensor? bias=None) -> Tensor")
                                   .defined_as([](const Value& input, const Value& weight, const Value& bias) {
                                     return aten::gelu(aten::linear(input, weight, bias));
                                   });
} linear_gelu;

inline constexpr struct ScaledSoftmax : Op<ScaledSoftmax> {
  static constexpr OpDef def = OpDef("npu::scaled_softmax(Tensor self, Scalar scale, Dim dim) -> Tensor")
                                   .defined_as([](const Value& self, const Value& scale, const Value& dim) {
                                     return aten::softmax(aten::mul(self, scale), dim);
                                   });
} scaled_softmax;

// The hardware computes in float16, and has no pooling and no batch norm.
constexpr DtypeCondition half = any_of("*", Dtype::f16);

inline constexpr struct Npu : Target<Npu> {
  static constexpr auto def =
      target(
          "npu", legal(aten::to_copy).accepts(any_of("*", dtype_set<Dtype::f16, Dtype::f32>)),
          legal(linear_gelu, aten::linear, aten::matmul, aten::layer_norm).accepts(half).where(static_shapes),
          legal(aten::add, aten::mul, aten::clamp, aten::mean_dim).accepts(half),
          legal(aten::view, aten::reshape, aten::permute, aten::transpose, aten::unbind, aten::clone).accepts(half),
          legal(scaled_softmax)
              .accepts(half)
              .where("the last dim", [](const Call& call) { return call["dim"].as_dim() + 1 == call["self"].rank(); }),
          legal(aten::convolution)
              .accepts(half)
              .where("one group", [](const Call& call) { return call["groups"].as_int() == 1; }))
          .narrows(Dtype::f32, Dtype::f16);
} npu;

constexpr auto x = capture<"x">;
constexpr auto w = capture<"w">;
constexpr auto b = capture<"b">;
constexpr auto scale = capture<"scale">;
constexpr auto dim = capture<"dim">;

constexpr auto npu_rules = rules(
    rule<"linear_gelu">(aten::gelu(single_use(aten::linear(x, w, b))) >> linear_gelu(x, w, b)),
    rule<"scaled_softmax">(aten::softmax_kernel(aten::mul(x, scale), dim, false) >> scaled_softmax(x, scale, dim)),
    rule<"relu">(aten::relu(x) >> aten::clamp(x, 0)), rule<"neg">(aten::neg(x) >> aten::mul(x, -1)));

// Without the rule for `neg`, the compiler says: ops_not_covered<"npu", "aten::neg">.
constexpr auto front_end = ops(aten::linear, aten::matmul, aten::add, aten::relu, aten::neg);
static_assert(covers<front_end>(npu_rules, npu));

int main() {
  // `*` on a failed Result prints its error and aborts; a real program tests it first.
  Model model = *load_pt2(*Context::make(stock_ops, linear_gelu, scaled_softmax), "tests/data/demo.pt2");
  *rewrite(model.graph(), lowering::all);

  const Legalization legalized = *legalize(model.graph(), npu, aten_definitions(), {npu_rules});
  for (const NodeNote& note : legalized.left) std::cout << "left " << to_string(note) << '\n';

  const Partition parts = *partition(model, npu);
  const std::filesystem::path file = std::filesystem::temp_directory_path() / "graft-npu-region.pt2";
  for (const Region& region : parts.regions) {
    std::cout << "a region of " << region.nodes.size() << " nodes\n";
    *save_pt2(*extract(model, region), file, {.keep_custom_ops = true});
  }
  *outline(model.graph(), parts);
  *save_pt2(model, file);
  std::filesystem::remove(file);

  const bool fused = legalized.report.count("linear_gelu") == 1 && legalized.report.count("scaled_softmax") == 1;
  return fused && parts.host.size() == 2 && check(model.graph()).violations.empty() ? 0 : 1;
}
