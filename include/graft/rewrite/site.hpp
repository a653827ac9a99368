// An argument of a node, and how arguments compare.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <graft/graph/checked_call.hpp>
#include <graft/graph/concept.hpp>
#include <graft/op/default_value.hpp>

namespace graft::detail {

/// An argument of `owner`, or an item of one, or its whole call.
template <RewritableGraph G>
struct Site {
  /// Within the owner's form.
  const Arg* arg = nullptr;
  const Parameter* parameter = nullptr;
  typename G::NodeRef owner{};
  /// The index of its first operand among the owner's.
  std::uint32_t first_operand = 0;

  static Site of(const Form& form, typename G::NodeRef owner, std::size_t position) {
    return {form.args().data() + position, form.op->parameters.data() + position, owner, form.first_operand[position]};
  }

  bool is_dim() const { return parameter != nullptr && parameter->dim_role != DimRole::none; }

  /// The number of dims that its dims count in.
  [[gnu::noinline]] std::size_t dim_count(const G& graph) const {
    const Form& form = graph.form(owner);
    std::size_t rank = 0;
    for (std::size_t position = 0; position < form.args().size(); ++position) {
      if (form.op->parameters[position].kind != Kind::tensor) continue;
      form.for_each_operand_of(Effects::bit(position), [&](std::size_t i) {
        rank = std::max(rank, graph.type(graph.operand(owner, i)).rank());
      });
      break;
    }
    return detail::dim_count(parameter->dim_role, rank);
  }

  /// Whether it means the same as a constant.
  [[gnu::noinline]] bool equals(const G& graph, const Arg& constant) const {
    if (same_constant(*arg, constant, *parameter)) return true;
    if (!is_dim()) return false;
    const std::size_t count = dim_count(graph);
    const auto dims = [](const Arg& of) { return of.is_list() ? of.items() : std::span(&of, 1); };
    return std::ranges::equal(dims(*arg), dims(constant),
                              [&](const Arg& a, const Arg& b) { return normalized(a, count) == normalized(b, count); });
  }

  /// Whether it is the same argument as another: the same tensors, equal sizes, and the same constants.
  [[gnu::noinline]] bool same_as(const G& graph, const Site& other) const {
    std::uint32_t mine = first_operand;
    std::uint32_t theirs = other.first_operand;
    const auto same = [&](const auto& self, const Arg& a, const Arg& b) -> bool {
      if (a.is_list() && b.is_list()) {
        return std::ranges::equal(a.items(), b.items(), [&](const Arg& x, const Arg& y) { return self(self, x, y); });
      }
      if (!a.is_operand() || !b.is_operand()) {
        return (is_dim() ? normalized(a, dim_count(graph)) : a) ==
               (other.is_dim() ? normalized(b, other.dim_count(graph)) : b);
      }
      const auto x = graph.operand(owner, mine++);
      const auto y = graph.operand(other.owner, theirs++);
      return x == y || (graph.type(x).kind == TypeKind::integer && interchangeable(graph.type(x), graph.type(y)));
    };
    return same(same, *arg, *other.arg);
  }
};

} // namespace graft::detail
