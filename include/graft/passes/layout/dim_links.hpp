// Carries an order from one tensor of a call to the others, by the op's dim map.
#pragma once

#include <graft/graph/form.hpp>
#include <graft/graph/infer/checked_call.hpp>
#include <graft/passes/layout/tensor_orders.hpp>
#include <vector>

namespace graft::detail::layouts {

/// The axes of each slot of a call. An op without a dim map has none, so its dims go by their positions.
class DimLinks {
public:
  /// The ids of the operands among `args` are their slots.
  DimLinks(Store& store, const Form& form, Span<const Arg> args) : axes_(form.operand_count + form.result_count) {
    if (form.op->def->typing().dim_rule == nullptr) return;
    Arena arena;
    Result<Call> call = checked_call(*form.op, args, store.symbols(), arena);
    is_usable_ = false;
    if (!call) return;
    // A map that needs a new symbol then fails.
    call->symbols = nullptr;
    const CallDims map = dim_map(*form.op->def, *call);
    if (map.failed() || map.results().size() != form.result_count) return;
    is_usable_ = has_map_ = true;
    has_piece_arguments_ = !map.piece_arguments().empty();
    factors_.assign(map.factors().begin(), map.factors().end());
    for (const DimMap::Operand& operand : map.operands()) {
      const Arg& arg = operand.item ? args[operand.argument].items()[*operand.item] : args[operand.argument];
      axes_[id_of(arg)] = operand.axes;
    }
    for (std::size_t i = 0; i < form.result_count; ++i) axes_[form.operand_count + i] = map.results()[i].axes;
  }

  /// False if the sizes of the results depend on data, or the call is illegal.
  bool is_usable() const { return is_usable_; }
  bool has_map() const { return has_map_; }
  bool has_piece_arguments() const { return has_piece_arguments_; }
  bool reduces() const { return lean::contains(factors_, Role::reduced, &Factor::role); }
  /// Empty for a tensor that the map does not describe.
  const Axes& axes(std::size_t slot) const { return axes_[slot]; }
  bool has_only(const Axis& axis, Role role) const {
    return lean::all_of(axis.factors(), [&](std::size_t factor) { return factors_[factor].role == role; });
  }

  /// The order for the slot `to`, whose type is `target`, that goes with the slot `from` having the type `source`.
  ///
  /// Dims that share a factor lie in the same order. A dim that shares none, as that along which `cat` joins, goes with
  /// the one at its position; but with a reduced one only if `follows_reduced`.
  DimOrder carried(std::size_t from, const Type& source, std::size_t to, const Type& target,
                   bool follows_reduced) const {
    const DimOrder source_order = order_of(source);
    DimOrder order;
    SmallVector<bool, 6> is_linked(source.rank(), false);
    SmallVector<DimOrder, 6> followers(source.rank(), {});
    for (const std::size_t dim : source_order) {
      if (!matters(source, dim) || dim >= axes_[from].size()) continue;
      const Span<const std::uint16_t> factors = axes_[from][dim].factors();
      for (std::size_t i = factors.size(); i-- > 0;) {
        const std::size_t other = dim_with(to, factors[i]);
        if (other >= axes_[to].size() || factors_[factors[i]].size == 1) continue;
        is_linked[dim] = true;
        if (order.contains(other)) continue;
        order.push_back(other);
        followers[dim].push_back(other);
      }
    }
    const bool by_position = source.rank() == target.rank() && (!has_map_ || !axes_[to].empty());
    for (std::size_t dim = 0; by_position && dim < source.rank(); ++dim) {
      if (is_linked[dim] || !matters(source, dim) || order.contains(dim)) continue;
      if (follows_reduced || !(is_reduced(from, dim) || is_reduced(to, dim))) followers[dim].push_back(dim);
    }
    order.clear();
    for (const std::size_t dim : source_order) order.append(followers[dim]);
    return completed(order, target);
  }

private:
  std::size_t dim_with(std::size_t slot, std::uint16_t factor) const {
    const auto has = [&](const Axis& axis) { return lean::contains(axis.factors(), factor); };
    return static_cast<std::size_t>(lean::find_if(axes_[slot], has) - axes_[slot].begin());
  }

  bool is_reduced(std::size_t slot, std::size_t dim) const {
    return dim < axes_[slot].size() && !axes_[slot][dim].factors().empty() && has_only(axes_[slot][dim], Role::reduced);
  }

  /// The order that the tensor has, if that agrees with the partial one. Otherwise each dim that is missing lies just
  /// inside the one before it.
  static DimOrder completed(DimOrder order, const Type& type) {
    const DimOrder own = order_of(type);
    DimOrder shared;
    for (const std::size_t dim : own) {
      if (order.contains(dim)) shared.push_back(dim);
    }
    if (shared == order) return own;
    for (std::size_t dim = 0; dim < type.rank(); ++dim) {
      if (order.contains(dim)) continue;
      order.insert(dim == 0 ? order.size() : static_cast<std::size_t>(lean::find(order, dim - 1) - order.begin()), dim);
    }
    return order;
  }

  std::vector<Axes> axes_;
  std::vector<Factor> factors_;
  bool is_usable_ = true;
  bool has_map_ = false;
  bool has_piece_arguments_ = false;
};

} // namespace graft::detail::layouts
