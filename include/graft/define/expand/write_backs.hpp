// The `copy_`s with which a functional graph ends: each into an input, of a whole new tensor.
#pragma once

#include <graft/aten/copies.hpp>
#include <graft/graph/alias/storage.hpp>
#include <graft/graph/graph.hpp>

namespace graft::detail {

/// The earliest value that is the same tensor, since a write returns what it writes.
inline ValueId before_writes(const Graph& graph, ValueId value) {
  for (NodeId node = graph.producer(value); node; node = graph.producer(value)) {
    const Form& form = graph.form(node);
    if (form.effects.written == 0 || form.viewed == form.operand_count) break;
    value = graph.operand(node, form.viewed);
  }
  return value;
}

/// Whatever comes after it.
inline bool has_form_of_write_back(const Graph& graph, NodeId node) {
  if (!graph.op(node).is(aten::copy_) || graph.form(node).operand_count != 2) return false;
  const ValueId target = graph.operand(node, 0);
  const ValueId source = graph.operand(node, 1);
  const bool is_entangled =
      source != target && (Storage(graph).audience(source, node).input || Storage(graph).audience(target, node).output);
  return !graph.producer(target) && !is_used(graph, graph.result(node)) && !is_entangled &&
         interchangeable(graph.type(target), graph.type(source));
}

inline bool is_write_back(const Graph& graph, NodeId node) {
  for (NodeId later = node; later; later = graph.next(later)) {
    if (!has_form_of_write_back(graph, later)) return false;
  }
  return true;
}

/// Null if there is none.
inline NodeId first_write_back(const Graph& graph) {
  NodeId first;
  for (NodeId node = graph.last(); node && has_form_of_write_back(graph, node); node = graph.previous(node))
    first = node;
  return first;
}

} // namespace graft::detail
