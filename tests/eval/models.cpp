// Running and folding the committed archives.
#include <algorithm>
#include <graft/eval/fold.hpp>
#include <graft/eval/interpreter.hpp>
#include <graft/graph/from_text.hpp>
#include <graft/io/new_model.hpp>
#include <support/archives.hpp>
#include <support/running.hpp>

namespace graft::test::models_tests {
namespace {

Model load(std::string_view name) { return *load_pt2(stock_context(), sample(name)); }

Floats output_of(const Model& model, const Tensor& input) {
  return values_of((*Interpreter::make(model, backend()))({input})->outputs[0]);
}

TEST_CASE("a buffer keeps what a call writes to it, and the model does not") {
  Model model = load("weights");
  Graph& graph = model.graph();
  graph.set_output(1, value_id(graph.output(0)));
  for (int fresh = 0; fresh < 2; ++fresh) {
    Interpreter interpreter = *Interpreter::make(model, backend());
    for (const float calls : {1.0F, 2.0F})
      CHECK(values_of(interpreter({counting({2, 3})})->outputs.at(0)) == Floats{calls});
  }
}

TEST_CASE("fold leaves what is mutated, and by option the weights and the caller's nodes") {
  const Floats expected = output_of(load("weights"), counting({2, 3}));
  Model model = load("weights");
  CHECK(fold(model, backend(), {.weights = false})->count("fold") == 0);
  const auto sums = [](const Graph& graph, NodeId node) { return graph.op(node).is(aten::sum); };
  CHECK(fold(model, backend(), {.exempt = sums})->count("fold") == 0);
  CHECK(fold(model, Backend())->count("fold") == 0);
  CHECK(fold(model, backend())->count("fold") == 1);
  CHECK(count_of(model.graph(), aten::sum) == 0);
  CHECK(count_of(model.graph(), aten::add) == 3);
  CHECK(std::ranges::count(model.inputs(), "strided", &InputSpec::fqn) == 0);
  CHECK(output_of(model, counting({2, 3})) == expected);
}

TEST_CASE("fold leaves a node that fails, and folds the rest") {
  Model model = load("demo");
  Backend picky = backend();
  picky.add(aten::t, [](KernelCall& call) {
    const Tensor self = call.tensor("self");
    if (self.size(0) == 48) call.fail("too tall");
    call.set_result(0, *self.view(self.dtype(), {self.size(1), self.size(0)}, {1, self.size(1)}, 0));
  });
  const Report report = *fold(model, picky);
  CHECK(count_of(model.graph(), aten::t) == 1);
  CHECK(report.notes ==
        std::vector<std::string>{"left %t = aten.t.default (in block.qkv, at make_archives.py:35): too tall"});
}

TEST_CASE("fold goes on to what a folded as_strided looked into") {
  Model model = to_model(*from_text(stock_context(), R"(
    input %x: f32[2]
    %steps = aten.arange(2, dtype=f32)
    %first = aten.as_strided(%steps, [2], [0])
    %shift = aten.cos(%first)
    %scaled = aten.mul.Tensor(%x, %steps)
    %y = aten.add.Tensor(%scaled, %shift)
    return %y)"));
  CHECK(fold(model, backend())->count("fold") == 3);
  CHECK(output_of(model, floats({2}, {3, 4})) == Floats{1, 5});
}

} // namespace
} // namespace graft::test::models_tests
