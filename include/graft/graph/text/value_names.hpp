// A unique name for every value of a graph.
#pragma once

#include <graft/graph/graph.hpp>
#include <graft/graph/graph_builder.hpp>
#include <graft/graph/op_names.hpp>

namespace graft::detail {

/// Inputs keep their names, then outputs, then the other values. The rest are named after their op.
class ValueNames {
public:
  /// `reserved` names are given only to values that already have them. A name that `may_keep` refuses is replaced.
  [[gnu::cold]] explicit ValueNames(const Graph& graph, Span<const std::string_view> reserved = {},
                                    const Callable<bool(std::string_view)>& may_keep = {})
      : names_(graph.value_limit()) {
    const auto keep = [&](ValueId value, std::string_view name) {
      if (names_[value.index].empty() && !name.empty() && (!may_keep || may_keep(name)) && claim(name))
        names_[value.index] = name;
    };
    for (const ValueId input : graph.inputs()) keep(input, graph.name(input));
    for (std::size_t i = 0; i < graph.output_count(); ++i) {
      if (graph.output(i).is_operand()) keep(value_id(graph.output(i)), graph.output_name(i));
    }
    const auto for_each_result = [&](auto visit) {
      for (const NodeId node : graph.nodes()) {
        for (std::size_t i = 0; i < graph.form(node).result_count; ++i) visit(node, graph.result(node, i));
      }
    };
    for_each_result([&](NodeId, ValueId value) { keep(value, graph.name(value)); });
    for (const std::string_view name : reserved) claim(name);
    for (const ValueId input : graph.inputs()) {
      if ((*this)[input].empty()) names_[input.index] = fresh("input");
    }
    for_each_result([&](NodeId node, ValueId value) {
      if ((*this)[value].empty()) names_[value.index] = fresh(short_name(graph.op(node)));
    });
  }

  std::string_view operator[](ValueId value) const { return names_[value.index]; }

  /// Takes the name, which must outlive this object; false if it was taken before.
  [[gnu::cold]] bool claim(std::string_view name) {
    if (find(name) != nullptr) return false;
    taken_.insert(Hasher().add_text(name).value(), arena_.make(Taken{name}));
    return true;
  }

  /// Takes `stem`, or else the first free one of `stem_1`, `stem_2` and so on.
  [[gnu::cold]] std::string_view fresh(std::string_view stem) {
    Taken* first = find(stem);
    for (;;) {
      const std::string_view name =
          arena_.copy(first == nullptr ? std::string(stem) : concat(stem, '_', ++first->suffix));
      if (claim(name)) return name;
    }
  }

private:
  struct Taken {
    std::string_view name;
    std::size_t suffix = 0;
  };

  Taken* find(std::string_view name) const {
    return taken_.find(Hasher().add_text(name).value(), [&](const Taken& taken) { return taken.name == name; });
  }

  Arena arena_;
  HashIndex<Taken> taken_;
  Vector<std::string_view> names_;
};

} // namespace graft::detail
