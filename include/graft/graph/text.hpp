// A graph as text, which `from_text` reads back.
#pragma once

#include <graft/graph/graph.hpp>
#include <graft/graph/text/item_text.hpp>
#include <graft/graph/text/value_names.hpp>

namespace graft {

/// What `to_text` shows besides the calls.
struct TextOptions {
  /// The types of results, also where inference could find them.
  bool types = true;
  /// A comment with each node's rule, module and source line.
  bool provenance = true;
};

namespace detail {

inline constexpr std::int64_t text_version = 1;

/// `aten.add.Tensor(%x, %y, alpha=2)`: defaults are left out, and the arguments from the first that has one are named.
[[gnu::cold]] inline std::string call_text(const Graph& graph, NodeId node, const ValueNames& names) {
  const Form& form = graph.form(node);
  std::size_t next = 0;
  std::size_t subgraphs = 0;
  const auto operand = [&](const Arg&) { return value_text(names[graph.operand(node, next++)]); };
  std::string text;
  bool named = false;
  for (std::size_t i = 0; i < form.args().size(); ++i) {
    const Parameter& parameter = form.op->parameters[i];
    const Arg& arg = form.args()[i];
    if (form.op->def == nullptr) named = !parameter.name.empty();
    else named = named || parameter.keyword_only || !parameter.default_text.empty();
    // `1.0` in place of `1` can change a dtype.
    const bool retyped = parameter.kind == Kind::scalar && arg.tag() != form.op->defaults[i].tag();
    if ((form.non_default & Effects::bit(i)) == 0 && !retyped) continue;
    if (!text.empty()) text += ", ";
    if (named) text += concat(name_text(parameter.name), '=');
    text += arg_text(arg, operand, &subgraphs);
  }
  return concat(name_text(form.op->name, "."), '(', text, ')');
}

[[gnu::cold]] inline std::string provenance_text(const Graph& graph, NodeId node) {
  const SourceLocation location = graph.location(node);
  std::string text;
  const auto add = [&](std::string_view word, std::string_view part) {
    if (!part.empty()) text += concat(text.empty() ? "" : " ", word, escaped(part));
  };
  add("by ", graph.made_by(node));
  add("in ", location.module);
  add("at ", location.line);
  return text;
}

/// ` with(tile=[8, 8])`, or nothing for an empty list.
[[gnu::cold]] inline std::string annotations_text(const Annotated* list) {
  std::string text;
  for_each_annotation(list, [&](const Annotated& one) {
    append_parts(
        {text.empty() ? " with(" : ", ", name_text(one.key), '=', arg_text(one.value, [](const Arg&) { return ""; })},
        text);
  });
  return concat(text, list != nullptr ? ")" : "");
}

class TextWriter {
public:
  explicit TextWriter(TextOptions options) : options_(options) {}

  [[gnu::cold]] std::string write(const Graph& graph) && {
    add_graph(graph, "");
    std::string head = concat("graft ", text_version, '\n');
    if (has_unknown_ops_ && graph.store().unknown_ops() == UnknownOps::are_functional) head += "functional\n";
    for (const Atom* atom : atoms_) {
      if (atom != nullptr && atom->kind == AtomKind::symbol) head += declaration(*atom);
    }
    return concat(head, body_);
  }

private:
  void add(const auto&... parts) { append_parts({parts...}, body_); }

  [[gnu::cold]] static std::string declaration(const Atom& symbol) {
    std::string facts;
    const auto add = [&](bool is_known, std::string_view key, std::int64_t number) {
      if (is_known) facts += concat(facts.empty() ? "" : ", ", key, number);
    };
    add(symbol.range.low != Range{}.low, "min=", symbol.range.low);
    add(symbol.range.high != Range{}.high, "max=", symbol.range.high);
    add(symbol.hint.has_value(), "hint=", symbol.hint.value_or(0));
    return concat("symbol ", name_text(symbol.name), '(', facts, ")\n");
  }

  [[gnu::cold]] void note_atoms(Size size) {
    if (size.is_constant()) return;
    for (const Term& term : size.form().polynomial->terms) {
      for (const Atom* atom : term.atoms) {
        if (atoms_.size() <= atom->id) atoms_.resize(atom->id + 1);
        if (std::exchange(atoms_[atom->id], atom) != nullptr) continue;
        for (const Affine argument : atom->arguments) note_atoms(Size(argument));
      }
    }
  }

  [[gnu::cold]] void add_type(const Type& type) {
    for (const Sizes& sizes : {type.shape, type.strides, Sizes(&type.offset, 1), Sizes(&type.value, 1)}) {
      for (const Size size : sizes) note_atoms(size);
    }
    add(": ", type_text(type));
  }

  [[gnu::cold]] void add_node(const Graph& graph, NodeId node, const ValueNames& names, std::string_view indent) {
    const Form& form = graph.form(node);
    const bool is_unknown = form.op->def == nullptr;
    has_unknown_ops_ = has_unknown_ops_ || is_unknown;
    add(indent);
    for (std::size_t i = 0; i < form.result_count; ++i) {
      add(value_text(names[graph.result(node, i)]));
      if (options_.types || is_unknown) add_type(graph.type(graph.result(node, i)));
      add(annotations_text(graph.annotations(graph.result(node, i))), i + 1 < form.result_count ? ", " : " = ");
    }
    add(is_unknown ? "unknown " : "", call_text(graph, node, names), annotations_text(graph.annotations(node)));
    const std::string comment = options_.provenance ? provenance_text(graph, node) : "";
    add(comment.empty() ? "" : "  # ", comment, '\n');
    std::size_t number = 0;
    for_each_subgraph(graph, node, [&](const Graph& body) {
      add(indent, "  @", number++, " {\n");
      add_graph(body, concat(indent, "    "));
      add(indent, "  }\n");
    });
  }

  [[gnu::cold]] void add_graph(const Graph& graph, std::string_view indent) {
    const ValueNames names(graph);
    for (const ValueId input : graph.inputs()) {
      add(indent, "input ", value_text(names[input]));
      add_type(graph.type(input));
      add(annotations_text(graph.annotations(input)), '\n');
    }
    for (const NodeId node : graph.nodes()) add_node(graph, node, names, indent);
    add(indent, "return");
    const auto operand = [&](const Arg& arg) { return value_text(names[value_id(arg)]); };
    for (std::size_t i = 0; i < graph.output_count(); ++i) add(i == 0 ? " " : ", ", arg_text(graph.output(i), operand));
    add('\n');
  }

  TextOptions options_;
  std::string body_;
  /// Those in the types that have been written, by id, which is their canonical order.
  Vector<const Atom*> atoms_;
  bool has_unknown_ops_ = false;
};

} // namespace detail

/// The version of the format and the symbols, then one line for each input and node, and one for the outputs. Subgraphs
/// follow their node, indented.
GRAFT_ENTRY std::string to_text(const Graph& graph, TextOptions options = {});

/// An argument as it stands there, with `%` for a value.
template <std::convertible_to<Arg> A>
std::string to_text(const A& argument) {
  return detail::arg_text(argument, [](const Arg&) { return "%"; });
}

#ifdef GRAFT_DEFINES_CORE
GRAFT_ENTRY std::string to_text(const Graph& graph, TextOptions options) {
  return detail::TextWriter(options).write(graph);
}
#endif

} // namespace graft
