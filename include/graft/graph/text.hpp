// A graph as text for people.
#pragma once

#include <algorithm>
#include <charconv>
#include <cstddef>
#include <graft/graph/graph.hpp>
#include <graft/graph/value_names.hpp>
#include <graft/types/strides.hpp>
#include <string>
#include <string_view>

namespace graft {

struct TextOptions {
  /// The type of each value, with its strides unless they are contiguous.
  bool types = true;
  /// A comment with each node's rule, module and source line.
  bool provenance = true;
};

namespace detail {

/// Text from a model, with control characters, quotes and backslashes escaped.
inline std::string escaped(std::string_view text) {
  std::string out;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (c == '"' || c == '\\') out += '\\';
    if (byte >= 0x20 && byte != 0x7f) out += c;
    else out += concat("\\x", "0123456789abcdef"[byte / 16], "0123456789abcdef"[byte % 16]);
  }
  return out;
}

/// The shortest text that reads back as the same float, and never as an integer.
inline std::string float_text(double number) {
  char buffer[32];
  const std::string text(buffer, std::to_chars(buffer, buffer + sizeof buffer, number).ptr);
  return text.find_first_of(".en") == std::string::npos ? text + ".0" : text;
}

/// `operand` gives the text of each operand in turn.
std::string arg_text(const Arg& arg, auto&& operand) {
  constexpr std::string_view formats[] = {"contiguous", "channels_last", "channels_last_3d", "preserve"};
  constexpr std::string_view layouts[] = {"strided",    "sparse_coo", "sparse_csr", "sparse_csc",
                                          "sparse_bsr", "sparse_bsc", "mkldnn"};
  const auto word = [&](std::span<const std::string_view> words) {
    return std::string(arg.id() < words.size() ? words[arg.id()] : "unknown");
  };
  switch (arg.tag()) {
  case ArgTag::none: return "None";
  case ArgTag::boolean: return arg.as_bool() ? "True" : "False";
  case ArgTag::integer:
  case ArgTag::symbolic: return to_string(arg.as_size());
  case ArgTag::real: return float_text(arg.as_double());
  case ArgTag::string: return concat('"', escaped(arg.as_string()), '"');
  case ArgTag::dtype: return std::string(to_string(arg.dtype()));
  case ArgTag::memory_format: return word(formats);
  case ArgTag::layout: return word(layouts);
  case ArgTag::device: return concat("device(\"", escaped(arg.as_string()), "\")");
  case ArgTag::opaque: return concat("opaque(\"", escaped(arg.as_string()), "\")");
  case ArgTag::operand: return operand(arg);
  case ArgTag::graph: return concat('@', arg.id());
  case ArgTag::list:
  case ArgTag::call: break;
  }
  std::string text = "[";
  for (const Arg& item : arg.items()) text += (text.size() > 1 ? ", " : "") + arg_text(item, operand);
  return text + ']';
}

/// `aten.add.Tensor(%x, %y, alpha=2)`: defaults are left out, and the arguments that have one are named.
inline std::string call_text(const Graph& graph, NodeId node, const ValueNames& names) {
  const Form& form = graph.form(node);
  std::size_t next = 0;
  const auto operand = [&](const Arg&) { return concat('%', escaped(names[graph.operand(node, next++)])); };
  std::string text;
  for (std::size_t i = 0; i < form.args().size(); ++i) {
    if ((form.non_default & Effects::bit(i)) == 0) continue;
    const Parameter& parameter = form.op->parameters[i];
    const bool named = form.op->def == nullptr ? !parameter.name.empty() : !parameter.default_text.empty();
    text +=
        concat(text.empty() ? "" : ", ", named ? escaped(parameter.name) + '=' : "", arg_text(form.args()[i], operand));
  }
  return concat(escaped(form.op->name), '(', text, ')');
}

/// `f32[4, 3]{1, 4}`.
inline std::string type_text(const Type& type) {
  std::string text = escaped(to_string(type));
  if (!type.is_tensor() || is_contiguous(type)) return text;
  return concat(text, '{',
                type.has_strides ? escaped(join(type.strides, ", ", [](Size s) { return to_string(s); })) : "?", '}');
}

inline std::string provenance_text(const Graph& graph, NodeId node) {
  const SourceLocation location = graph.location(node);
  SmallVector<std::string, 3> parts;
  if (!graph.made_by(node).empty()) parts.push_back(concat("by ", graph.made_by(node)));
  if (!location.module.empty()) parts.push_back(concat("in ", location.module));
  if (!location.line.empty()) parts.push_back(concat("at ", location.line));
  return join(parts, " ", escaped);
}

inline void append_graph(std::string& out, const Graph& graph, TextOptions options, const std::string& indent) {
  const ValueNames names(graph);
  const auto definition = [&](ValueId value) {
    return concat('%', escaped(names[value]), options.types ? ": " + type_text(graph.type(value)) : "");
  };
  for (const ValueId input : graph.inputs()) out += concat(indent, "input ", definition(input), '\n');
  for (const NodeId node : graph.nodes()) {
    out += indent;
    const std::size_t results = graph.form(node).result_count;
    for (std::size_t i = 0; i < results; ++i)
      out += definition(graph.result(node, i)) + (i + 1 < results ? ", " : " = ");
    out += call_text(graph, node, names);
    const std::string comment = options.provenance ? provenance_text(graph, node) : "";
    out += comment.empty() ? "\n" : concat("  # ", comment, '\n');
    for_each_leaf(graph.form(node).call, [&](const Arg& leaf) {
      if (leaf.tag() != ArgTag::graph) return;
      out += concat(indent, "  @", leaf.id(), " {\n");
      append_graph(out, graph.subgraph(leaf.id()), options, indent + "    ");
      out += indent + "  }\n";
    });
  }
  out += indent + "return";
  for (std::size_t i = 0; i < graph.output_count(); ++i) {
    const auto operand = [&](const Arg& arg) { return concat('%', escaped(names[value_id(arg)])); };
    out += (i == 0 ? " " : ", ") + arg_text(graph.output(i), operand);
  }
  out += '\n';
}

} // namespace detail

/// One line for each input and node, and one for the outputs. Subgraphs follow their node, indented.
inline std::string to_text(const Graph& graph, TextOptions options = {}) {
  std::string out;
  detail::append_graph(out, graph, options, "");
  return out;
}

} // namespace graft
