// A graph in Graphviz's DOT language.
#pragma once

#include <graft/graph/side_table.hpp>
#include <graft/graph/text.hpp>
#include <graft/passes/partition.hpp>
#include <vector>

namespace graft {

/// What `to_dot` colours.
struct DotOptions {
  /// The nodes that these rules made are coloured.
  std::vector<std::string> marked_rules{};
  /// Those of a partition of the graph; each gets a colour, and its number in the labels.
  Span<const Region> regions{};
};

namespace detail {

/// A quoted label that shows these lines, which have no control characters, as they are.
inline std::string dot_label(const std::vector<std::string>& lines) {
  // Graphviz reads no longer string in one piece.
  constexpr std::size_t longest_piece = 4000;
  std::string label = "\"";
  std::size_t piece = 0;
  for (const std::string& line : lines) {
    if (line.empty()) continue;
    for (const char c : line) {
      const bool continues_character = (static_cast<unsigned char>(c) & 0xc0) == 0x80;
      if (label.size() - piece > longest_piece && !continues_character) piece = (label += "\" + \"").size();
      if (c == '"' || c == '\\') label += '\\';
      if (c == '&') label += "&amp;";
      else label += c;
    }
    label += "\\l";
  }
  return label + '"';
}

/// A light colour, whose hue is a golden angle from that of the region before.
inline std::string region_colour(std::size_t number) {
  return concat("\"0.", std::to_string(1000 + (550 + 382 * number) % 1000).substr(1), " 0.35 1.0\"");
}

/// The ids of its nodes start with `scope`, and never hold text from the model.
inline void append_dot(std::string& out, const Graph& graph, const DotOptions& options, const std::string& scope,
                       const std::string& indent, const GraphPath& path) {
  const ValueNames names(graph);
  // From 1.
  SideTable<NodeId, std::size_t> region_numbers;
  for (std::size_t i = 0; i < options.regions.size(); ++i) {
    if (options.regions[i].path != path) continue;
    for (const NodeId node : options.regions[i].nodes) region_numbers[node] = i + 1;
  }
  const auto definition = [&](ValueId value) {
    return concat('%', escaped(names[value]), ": ", type_text(graph.type(value)));
  };
  const auto node_id = [&](NodeId node) { return concat(scope, 'n', node.index); };
  const auto edge = [&](ValueId value, const std::string& to) {
    const NodeId producer = graph.producer(value);
    out += concat(indent, producer ? node_id(producer) : concat(scope, 'i', value.index), " -> ", to);
    const bool ambiguous = producer && graph.form(producer).result_count > 1;
    out += ambiguous ? concat(" [label=", dot_label({'%' + escaped(names[value])}), "];\n") : ";\n";
  };

  for (const ValueId input : graph.inputs()) {
    out += concat(indent, scope, 'i', input.index, " [style=rounded, label=", dot_label({definition(input)}), "];\n");
  }
  for (const NodeId node : graph.nodes()) {
    const Form& form = graph.form(node);
    std::vector<std::string> lines{call_text(graph, node, names)};
    for (std::size_t i = 0; i < form.result_count; ++i) lines.push_back(definition(graph.result(node, i)));
    lines.push_back(provenance_text(graph, node));
    const bool marked = lean::contains(options.marked_rules, graph.made_by(node));
    const std::size_t region = region_numbers[node];
    if (region > 0) lines.push_back(concat("region ", region - 1));
    const std::string colour = marked ? "gold" : (region > 0 ? region_colour(region - 1) : "");
    out += concat(indent, node_id(node), colour.empty() ? " [" : concat(" [style=filled, fillcolor=", colour, ", "),
                  "label=", dot_label(lines), "];\n");
    for (std::size_t i = 0; i < form.operand_count; ++i) edge(graph.operand(node, i), node_id(node));
    for_each_leaf(form.call, [&](const Arg& leaf) {
      if (leaf.tag() != ArgTag::graph) return;
      const std::string inner = concat(node_id(node), 'g', id_of(leaf));
      out += concat(indent, "subgraph cluster_", inner, " {\n", indent, "  label=\"@", id_of(leaf), "\";\n");
      GraphPath inner_path = path;
      inner_path.push_back(id_of(leaf));
      append_dot(out, graph.subgraph(id_of(leaf)), options, inner, indent + "  ", inner_path);
      out += concat(indent, "}\n", indent, inner, "return -> ", node_id(node), " [style=dashed];\n");
    });
  }

  std::vector<std::string> lines{"return"};
  for (std::size_t i = 0; i < graph.output_count(); ++i) {
    lines.push_back(arg_text(graph.output(i), [&](const Arg& arg) { return '%' + escaped(names[value_id(arg)]); }));
  }
  out += concat(indent, scope, "return [style=rounded, label=", dot_label(lines), "];\n");
  for (std::size_t i = 0; i < graph.output_count(); ++i) {
    if (graph.output(i).is_operand()) edge(value_id(graph.output(i)), scope + "return");
  }
}

} // namespace detail

/// A box for each input and node, and one for the outputs. Subgraphs are clusters.
/// Text from the model appears only in labels, as `to_text` shows it.
inline std::string to_dot(const Graph& graph, const DotOptions& options = {}) {
  std::string out = "digraph graft {\n  node [shape=box, fontname=monospace];\n";
  detail::append_dot(out, graph, options, "", "  ", {});
  return out + "}\n";
}

} // namespace graft
