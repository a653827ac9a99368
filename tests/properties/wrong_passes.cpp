// Each property catches a pass that is wrong in its way.
#include <doctest/doctest.h>
#include <ostream>
#include <properties/behaviour.hpp>
#include <properties/listing.hpp>
#include <properties/steps.hpp>
#include <properties/trial.hpp>

namespace graft::test::properties::wrong_pass_tests {
namespace {

/// Edits the first node of the op that `edit` accepts, without any of the engine's checks.
Step careless(std::string_view op, bool (*edit)(Graph&, NodeId), bool is_idempotent = false) {
  const auto run = [op, edit](Model& model, const detail::Dice&) -> Result<Report> {
    for (const NodeId node : model.graph().nodes()) {
      if (model.graph().op(node).name == op && edit(model.graph(), node)) break;
    }
    return Report{};
  };
  return {"careless", run, is_idempotent};
}

bool bypass(Graph& graph, NodeId node) {
  graph.replace_uses(graph.result(node), graph.operand(node, 0));
  graph.erase(node);
  return true;
}

bool bypass_if_same_type(Graph& graph, NodeId node) {
  return graph.type(graph.result(node)) == graph.type(graph.operand(node, 0)) && bypass(graph, node);
}

bool bypass_if_returned(Graph& graph, NodeId node) {
  for (const NodeId user : graph.users(graph.result(node))) {
    if (user) return false;
  }
  return bypass(graph, node);
}

bool repeat(Graph& graph, NodeId node) {
  const ValueId operand = graph.operand(node, 0);
  const Type* const type = &graph.type(graph.result(node));
  graph.insert(node, graph.form(node), {&operand, 1}, {&type, 1});
  return true;
}

/// The first random case in which the step violates the property, shrunk.
Case caught(const Step& step, std::string_view property) {
  constexpr std::uint64_t most_cases = 400;
  static std::vector<Case> cases;
  Tally tally;
  for (std::uint64_t seed = 0; seed < most_cases; ++seed) {
    if (seed == cases.size()) cases.push_back(draw_case(seed, tally));
    Case drawn = cases[seed];
    drawn.pipeline = {&step};
    const std::optional<Violation> violation = first_violation(drawn, tally);
    if (violation && violation->property == property) return shrunk(drawn);
  }
  FAIL("no case violates `", property, '`');
  return {};
}

TEST_CASE("a lost write is caught, and shown as a small program with its seed") {
  const Step step = careless("aten.mul_.Tensor", bypass);
  const Case failing = caught(step, "same elements");
  CHECK(failing.statements.size() <= 6);
  const std::string text = describe(failing);
  CHECK(text.starts_with(concat("seed ", failing.seed, " violates `same elements` at `careless`")));
  CHECK(text.find(concat("pipeline: careless\nprogram:\n", program_text(failing))) != std::string::npos);
}

TEST_CASE("a wrong type is caught") { caught(careless("aten.slice.Tensor", bypass), "verifies"); }

TEST_CASE("an output that becomes an alias is caught") {
  caught(careless("aten.clone.default", bypass_if_same_type), "same sharing");
}

TEST_CASE("an output with other strides is caught") {
  caught(careless("aten.clone.default", bypass_if_returned), "same strides");
}

TEST_CASE("a model that is loaded with a node too many is not the one that was saved") {
  const Model saved =
      *model_of({.inputs = {{"%x", "f32[n]"}}, .statements = {"%y = aten.neg(%x)\n"}, .outputs = {"%y"}});
  Model loaded = saved;
  CHECK(is_same_model(saved, loaded));
  repeat(loaded.graph(), loaded.graph().first());
  CHECK(!is_same_model(saved, loaded));
}

TEST_CASE("a pass that never settles is caught") { caught(careless("aten.neg.default", repeat, true), "idempotent"); }

} // namespace
} // namespace graft::test::properties::wrong_pass_tests
