// What a report says of a node, in the terms of the model's source.
#pragma once

#include <graft/graph/text.hpp>
#include <graft/graph/text/node_text.hpp>

namespace graft {

/// Something about one node, for people.
struct NodeNote {
  /// Its name in the file, or else that of its first result.
  std::string node{};
  std::string op{};
  /// The subgraph that it is in, such as `cond/true_graph`; empty at the top.
  std::string within{};
  /// As in `SourceLocation`.
  std::string module{};
  std::string line{};
  std::string reason{};
};

/// One line: `%add = aten.add.Tensor (in block.mlp, at model.py:12): the reason`.
inline std::string to_string(const NodeNote& note) {
  using detail::concat;
  const std::string node =
      concat(note.within, note.within.empty() ? "" : "/", '%', note.node, note.op.empty() ? "" : " = ", note.op);
  return concat(detail::located(node, note.module, note.line), ": ", note.reason);
}

namespace detail {

/// Makes the notes on the nodes of one graph, which must not change meanwhile.
class NodeNotes {
public:
  NodeNotes(const Graph& graph, std::string within) : graph_(&graph), within_(std::move(within)) {}

  std::string_view name(ValueId value) {
    if (!names_) names_.emplace(*graph_);
    return (*names_)[value];
  }
  std::string_view name(NodeId node) {
    const std::string_view own = graph_->sources(node).empty() ? graph_->location(node).name : "";
    if (!own.empty()) return own;
    return graph_->form(node).result_count > 0 ? name(graph_->result(node)) : short_name(graph_->op(node));
  }

  NodeNote operator()(NodeId node, std::string reason) {
    const SourceLocation location = graph_->location(node);
    return {std::string(name(node)),      std::string(graph_->op(node).name), within_,
            std::string(location.module), std::string(location.line),         std::move(reason)};
  }

  /// `NodeNote::within` for a subgraph of the node.
  std::string inside(NodeId node, const Graph& body) {
    const Form& form = graph_->form(node);
    std::string argument = "body";
    for (std::size_t i = 0; i < form.args().size(); ++i) {
      if (form.args()[i].tag() != ArgTag::graph || &graph_->subgraph(id_of(form.args()[i])) != &body) continue;
      argument = form.op->parameters[i].name.empty() ? concat(i) : std::string(form.op->parameters[i].name);
    }
    return concat(within_, within_.empty() ? "" : "/", name(node), '/', argument);
  }

private:
  const Graph* graph_;
  std::string within_;
  std::optional<ValueNames> names_;
};

} // namespace detail
} // namespace graft
