// Declares an op, fuses it into a real model, and saves a file that stock PyTorch runs.
#include <filesystem>
#include <graft/graft.hpp>
#include <graft/io/pt2.hpp>
#include <graft/passes/passes.hpp>
#include <iostream>

using namespace graft;

inline constexpr struct LinearGelu : Op<LinearGelu> {
  static constexpr OpDef def = OpDef("npu::linear_gelu(Tensor input, Tensor weight, Tensor? bias=None) -> Tensor")
                                   .accepts(alike("input weight bias", dtypes::floats))
                                   .defined_as([](const Value& input, const Value& weight, const Value& bias) {
                                     return aten::gelu(aten::linear(input, weight, bias));
                                   });
} linear_gelu;

constexpr auto x = capture<"x">;
constexpr auto w = capture<"w">;
constexpr auto b = capture<"b">;

constexpr auto fuse = rule<"fuse">(aten::gelu(single_use(aten::linear(x, w, b))) >> linear_gelu(x, w, b));

int main() {
  // `*` on a failed Result prints its error and aborts; a real program tests it first.
  Model model = *load_pt2(*Context::make(stock_ops, linear_gelu), "tests/data/demo.pt2");
  const Report report = *rewrite(model.graph(), rules(lowering::all, fuse));
  std::cout << "fused " << report.count("fuse") << " layer\n";

  const std::filesystem::path output = std::filesystem::temp_directory_path() / "graft-custom-op.pt2";
  *save_pt2(model, output);
  std::filesystem::remove(output);
  return report.count("fuse") == 1 ? 0 : 1;
}
