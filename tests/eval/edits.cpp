// `Edit`, what the passes that rest on it trace, the one expander, and the assumptions of the alias analysis.
#include <graft/define/expand.hpp>
#include <graft/graph/alias/storage_classes.hpp>
#include <graft/graph/edit.hpp>
#include <graft/graph/text.hpp>
#include <graft/graph/verify.hpp>
#include <graft/passes/decompose.hpp>
#include <graft/passes/regions.hpp>
#include <graft/passes/targets/stock_targets.hpp>
#include <graft/rewrite/trace.hpp>
#include <support/archives.hpp>
#include <support/running.hpp>

namespace graft::test::edits_tests {
namespace {

using graft::detail::Gate;

/// Its definition gives a view with other strides than it declares.
constexpr struct Dense : Op<Dense> {
  static constexpr OpDef def = OpDef("my::dense(Tensor self) -> Tensor")
                                   .dims(elementwise)
                                   .strides(contiguous_result)
                                   .defined_as([](const Value& x) { return aten::alias(x); });
} dense;

struct Edited : Fixture {
  Value x = input("x", {2, 3});
  Value negated = aten::neg(x);
  NodeId node = graph.producer(value_id(negated));

  Edited() : Fixture(context_with(dense)) { build.output(aten::relu(negated)); }
  std::string text() const { return to_text(graph, {.provenance = false}); }
};

/// While it lives, no change is allowed.
struct ClosedGate : Gate {
  explicit ClosedGate(const Graph& graph)
      : Gate(graph.store().gate(), [](const Graph&, std::string_view, Span<const NodeId>) { return "no"; }) {}
};

TEST_CASE_FIXTURE(Edited, "after an edit the builder goes on where it was, and the edit's name is kept") {
  SUBCASE("at the end") { build.insert_before({}); }
  SUBCASE("at the node that goes") { build.insert_before(node); }
  ValueId product;
  {
    Edit edit(build, std::string("a name that does not fit in a short string"), node);
    product = value_id(aten::mul(x, -1));
    REQUIRE(edit.replace(value_id(negated), product).erase(node).commit());
  }
  const NodeId later = graph.producer(value_id(aten::cos(build.value(product))));
  CHECK(verify(graph).empty());
  CHECK(graph.made_by(later).empty());
  CHECK(graph.made_by(graph.producer(product)) == "a name that does not fit in a short string");
}

TEST_CASE_FIXTURE(Edited, "an edit refuses to use a value before it is made") {
  const std::string before = text();
  const ValueId later = graph.result(graph.last());
  Edit edit(build, "backwards", node);
  SUBCASE("a later value replaces") { edit.replace(value_id(x), later); }
  SUBCASE("a new node reads a later value") {
    edit.replace(value_id(negated), value_id(aten::abs(build.value(later))));
  }
  SUBCASE("a new node reads the subject") { edit.replace(value_id(negated), value_id(aten::abs(negated))); }
  SUBCASE("an operand is set to a later value") { edit.set_operand(node, 0, later); }
  CHECK(!edit.commit());
  CHECK(edit.status().error().message == "a value would be used before it is made");
  CHECK(text() == before);
  CHECK(verify(graph).empty());
}

TEST_CASE_FIXTURE(Edited, "an edit replaces, erases, records provenance and is traced") {
  const Tracer trace(graph);
  Edit edit(build, "as_mul", node);
  const ValueId product = value_id(aten::mul(x, -1));
  REQUIRE(edit.replace(value_id(negated), product).erase(node).commit());
  CHECK(verify(graph).empty());
  CHECK(graph.is_erased(node));
  CHECK(graph.made_by(graph.producer(product)) == "as_mul");
  CHECK(graph.sources(graph.producer(product))[0] == node);
  REQUIRE(trace.entries().size() == 1);
  CHECK(trace.entries()[0].rule == "as_mul");
}

TEST_CASE_FIXTURE(Edited, "an edit that is not made leaves the graph as it was, and no trace") {
  const std::string before = text();
  const Tracer trace(graph);
  SUBCASE("for a wrong type") {
    Edit edit(build, "wrong", node);
    CHECK(!edit.replace(value_id(negated), value_id(aten::t(x))).erase(node).commit());
    CHECK(edit.status().error().message.starts_with("it gives f32[3, 2]"));
  }
  SUBCASE("for an illegal call") {
    Edit edit(build, "wrong", node);
    CHECK(!edit.replace(value_id(negated), value_id(aten::mm(aten::abs(x), x))).commit());
    CHECK(edit.status().error().message.starts_with("aten.mm.default"));
  }
  SUBCASE("when it is held back") {
    const ClosedGate gate(graph);
    Edit edit(build, "held", node);
    CHECK(!edit.replace(value_id(negated), value_id(aten::abs(x))).erase(node).commit());
    CHECK(edit.status());
  }
  SUBCASE("when it is dropped") {
    Edit edit(build, "dropped", node);
    const ValueId other = value_id(aten::abs(x));
    edit.set_operand(node, 0, other);
    edit.set_output(0, other);
    edit.move_to_end(node);
  }
  CHECK(text() == before);
  CHECK(verify(graph).empty());
  CHECK(build.status());
  CHECK(trace.entries().empty());
}

TEST_CASE_FIXTURE(Edited, "the new nodes of an edit keep the value that they replace, and so its node") {
  Edit edit(build, "wrap", node);
  edit.place(graph.next(node), node);
  const ValueId wrapped = value_id(aten::abs(negated));
  REQUIRE(edit.replace(value_id(negated), wrapped).erase(node).commit());
  CHECK(verify(graph).empty());
  CHECK(graph.operand(graph.last(), 0) == wrapped);
  CHECK(graph.operand(graph.producer(wrapped), 0) == value_id(negated));
}

TEST_CASE("a stock pass traces each change that it counts, and makes none that is held back") {
  const AnyTarget target = targets::core_aten;
  PassOptions options{backend()};
  options.target = &target;
  for (const std::string_view name : {"demo", "weights", "cond"}) {
    const Model loaded = *load_pt2(stock_context(), sample(name));
    for (const ModelPass& pass : stock_model_passes()) {
      CAPTURE(name);
      CAPTURE(pass.name);
      Model model = loaded;
      const Tracer trace(model.graph());
      const Report report = *pass.run(model, options);
      for (const RuleReport& rule : report.rules) {
        std::size_t traced = 0;
        // All the writes to one storage are one change.
        for (const TraceEntry& entry : trace.entries())
          traced += entry.rule != rule.name ? 0 : (rule.name == "functionalize" ? entry.nodes.size() : 1);
        CAPTURE(rule.name);
        CHECK(traced == rule.count);
      }
      Model held = loaded;
      const ClosedGate gate(held.graph());
      REQUIRE(pass.run(held, options));
      REQUIRE(held.graph().size() == loaded.graph().size());
      for (const NodeId node : loaded.graph().nodes()) CHECK(!held.graph().is_erased(node));
    }
  }
}

TEST_CASE_FIXTURE(Edited, "a region that is held back stays with the host") {
  const std::string before = text();
  const ClosedGate gate(graph);
  REQUIRE(outline(graph, *partition(graph, targets::core_aten)));
  CHECK(text() == before);
}

TEST_CASE_FIXTURE(Edited, "saving and decompose spell an op alike, with its strides and its own storage") {
  build.output(aten::view(dense(aten::permute(x, list(1, 0))), list(6)));
  Graph decomposed = graph;
  REQUIRE(expand_definitions(graph));
  CHECK(verify(graph).empty());
  CHECK(contains(text(), "aten.clone"));
  REQUIRE(decompose(decomposed, backend().definitions));
  CHECK(text() == to_text(decomposed, {.provenance = false}));
}

TEST_CASE_FIXTURE(Edited, "which inputs a write reaches is up to the assumption") {
  using namespace graft::detail;
  const ValueId y = value_id(build.input("y", Dtype::f32, {2, 3}));
  const ValueId z = value_id(build.input("z", Dtype::f32, {2, 3}));
  aten::relu_(aten::t(x));
  const auto written = [&](const InputStorage& inputs) {
    StorageClasses classes(graph, inputs);
    std::string names;
    for (const ValueId input : graph.inputs()) names += classes.is_written(input) ? graph.name(input) : "";
    return names;
  };
  CHECK(written({Inputs::apart}) == "x");
  CHECK(written({Inputs::may_share}) == "xyz");
  CHECK(written({Inputs::may_share, {{y}}}) == "xz");
  CHECK(written({Inputs::apart, {{value_id(x), z}}}) == "xz");
  CHECK(written({Inputs::apart, {{y, z}}, {y}}) == "xyz");
}

} // namespace
} // namespace graft::test::edits_tests
