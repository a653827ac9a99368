#include <algorithm>
#include <support/fixture.hpp>

#include <algorithm>
#include <functional>
#include <graft/graph/text.hpp>
#include <graft/graph/verify.hpp>
#include <graft/passes/passes.hpp>
#include <map>

namespace graft::test {
namespace {

std::string compact_text(const Graph& graph) {
  std::map<std::uint32_t, std::string> texts;
  for (const ValueId input : graph.inputs()) texts[input.index] = graph.name(input);
  std::string text;
  std::size_t named = 0;
  for (const NodeId node : graph.nodes()) {
    const Form& form = graph.form(node);
    std::size_t next = 0;
    std::vector<std::string> args;
    for (std::size_t i = 0; i < form.args().size(); ++i) {
      if ((form.non_default & Effects::bit(i)) == 0) continue;
      const Arg& arg = form.args()[i];
      if (arg.tag() == ArgTag::graph)
        args.push_back("{" + compact_text(graph.subgraph(graft::detail::id_of(arg))) + "}");
      else args.push_back(detail::arg_text(arg, [&](const Arg&) { return texts[graph.operand(node, next++).index]; }));
    }
    const std::string call =
        detail::concat(detail::short_name(*form.op), '(', detail::join(args, ", ", std::identity()), ')');
    std::size_t uses = 0;
    for (std::size_t i = 0; i < form.result_count; ++i) {
      for ([[maybe_unused]] const NodeId user : graph.users(graph.result(node, i))) ++uses;
    }
    const std::string name = uses > 1 ? detail::concat('v', named++) : call;
    if (uses != 1) text += detail::concat(uses > 1 ? name + " = " : "", call, "; ");
    for (std::size_t i = 0; i < form.result_count; ++i) {
      texts[graph.result(node, i).index] = form.result_count == 1 ? name : detail::concat(name, '.', i);
    }
  }
  for (std::size_t i = 0; i < graph.output_count(); ++i)
    text += (i > 0 ? ", " : "") + texts[value_id(graph.output(i)).index];
  return text;
}

} // namespace

const Context& stock_context() {
  static const Context context = *Context::make(stock_ops);
  return context;
}

const Context& no_ops() {
  static const Context context = *Context::make(Span<const OpDef* const>());
  return context;
}

RuleList doubling_rule() {
  constexpr auto x = capture<"x">;
  return rule<"doubling">(aten::mul(x, 2) >> aten::add(x, x));
}

Value Fixture::unknown(const Value& operand) {
  const std::string_view name = "self";
  const Arg arg = operand;
  const ValueId id = value_id(operand);
  const Type* type = operand.type();
  const Form& form = graph.store().form(graph.store().unknown_op("my.mystery.default", {&name, 1}), {&arg, 1}, 1);
  return build.value(graph.result(graph.insert({}, form, {&id, 1}, {&type, 1})));
}

void Fixture::require_valid() const {
  REQUIRE(build.status().error().message == "");
  for (const Error& error : verify(graph, Scrutiny::strides)) FAIL(error.message);
}

Report Fixture::apply(const Rewriter& rewriter, RewriteOptions options) {
  require_valid();
  Report report = *rewriter(graph, options);
  require_valid();
  return report;
}

Report Fixture::run(std::string_view pass) {
  static const std::vector<Pass> passes = stock_passes();
  const auto found = std::ranges::find(passes, pass, &Pass::name);
  REQUIRE(found != passes.end());
  require_valid();
  Report report = *found->run(graph);
  require_valid();
  CHECK(report.stop == Stop::fixed_point);
  CHECK_MESSAGE(found->run(graph)->total() == 0, "a second run changes the graph");
  return report;
}

std::string Fixture::text() const { return compact_text(graph); }

} // namespace graft::test
