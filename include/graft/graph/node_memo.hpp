// Saves work on nodes that are alike.
#pragma once

#include <graft/graph/form.hpp>

namespace graft::detail {

/// Keeps something for each kind of node: a form with the types of its operands and results. Models repeat theirs.
template <class T>
class NodeMemo {
public:
  template <class G>
  const T& get(const G& graph, typename G::NodeRef node, auto&& compute) {
    const Form& form = graph.form(node);
    types_.clear();
    for (std::size_t i = 0; i < form.operand_count; ++i) types_.push_back(&graph.type(graph.operand(node, i)));
    for (std::size_t i = 0; i < form.result_count; ++i) types_.push_back(&graph.type(graph.result(node, i)));
    Hasher hasher;
    hasher.add_address(&form);
    for (const Type* type : types_) hasher.add_address(type);
    const Entry* known = index_.find(
        hasher.value(), [&](const Entry& entry) { return entry.form == &form && lean::equal(entry.types, types_); });
    if (known != nullptr) return known->value;
    const Box& box = entries_.push_back(Box::of(Entry{&form, types_, compute()}));
    return index_.insert(hasher.value(), static_cast<const Entry*>(box.get()))->value;
  }

private:
  struct Entry {
    const Form* form;
    Vector<const Type*> types;
    T value;
  };

  Vector<Box> entries_;
  HashIndex<const Entry> index_;
  Vector<const Type*> types_;
};

} // namespace graft::detail
