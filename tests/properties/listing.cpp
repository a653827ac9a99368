#include <graft/graph/copy_node.hpp>
#include <graft/graph/text/text_reader.hpp>
#include <graft/io/pt2/mutation_copies.hpp>
#include <graft/support/line_diff.hpp>
#include <properties/listing.hpp>
#include <set>
#include <sstream>

namespace graft::test::properties {
namespace {

Graph without_names(const Graph& graph) {
  Graph copy = graph.empty_sibling();
  detail::ValueMap values;
  for (const ValueId input : graph.inputs()) values.set(input, copy.add_input(&graph.type(input)));
  for (const NodeId node : graph.nodes()) detail::copy_node(graph, node, copy, {}, values);
  for (std::size_t i = 0; i < graph.output_count(); ++i) {
    if (graph.output(i).is_operand()) copy.add_output(values(value_id(graph.output(i))));
    else copy.add_constant_output(graph.output(i));
  }
  for (std::size_t i = 0; i < copy.subgraph_count(); ++i) copy.subgraph(i) = without_names(copy.subgraph(i));
  return copy;
}

std::string nameless_text(const Graph& graph) { return to_text(without_names(graph), {.provenance = false}); }

std::string signature_text(const Model& model) {
  std::string text;
  for (const InputSpec& input : model.inputs()) {
    text += detail::concat("input of kind ", static_cast<int>(input.kind), ' ', input.fqn, ' ',
                           input.weight ? detail::type_text(*input.weight->type) : "", '\n');
  }
  for (std::size_t i = 0; i < model.outputs().size(); ++i) {
    if (const auto input = model.mutated_input(i))
      text += detail::concat("output ", i, " goes into input ", *input, '\n');
  }
  return text;
}

/// A file cannot say that strides are unknown, and has them as contiguous.
std::string as_in_a_file(std::string text) {
  constexpr std::string_view unknown = "{?}";
  for (std::size_t at = text.find(unknown); at != std::string::npos; at = text.find(unknown, at))
    text.erase(at, unknown.size());
  return text;
}

/// Takes out the copies that saving adds for PyTorch's sake.
Graph without_mutation_copies(Graph loaded, const Model& saved) {
  for (const std::size_t output : detail::mutations_to_copy(saved)) {
    const NodeId copy = loaded.producer(value_id(loaded.output(output)));
    if (!copy || loaded.op(copy).name != "aten.clone.default") continue;
    loaded.set_output(output, loaded.operand(copy, 0));
    loaded.erase(copy);
  }
  return loaded;
}

std::set<std::string> symbol_lines(const std::string& text) {
  std::set<std::string> found;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("symbol ")) found.insert(line);
  }
  return found;
}

} // namespace

std::string listing(const Model& model) { return nameless_text(model.graph()) + signature_text(model); }

Status is_same_model(const Model& saved, const Model& loaded) {
  const std::string before = as_in_a_file(listing(saved));
  std::string text = nameless_text(without_mutation_copies(loaded.graph(), saved));
  if (as_in_a_file(text + signature_text(loaded)) == before) return {};
  // A store orders the terms of a size by the age of their symbols, so texts are comparable only within one.
  const Result<Graph> reread = detail::text::read(text, [&](UnknownOps) { return saved.graph().empty_sibling(); });
  if (reread && symbol_lines(text) == symbol_lines(before)) text = nameless_text(*reread);
  const std::string after = as_in_a_file(text + signature_text(loaded));
  return before == after ? Status() : detail::failure("- saved, + loaded\n", detail::line_diff(before, after));
}

} // namespace graft::test::properties
