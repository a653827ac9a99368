// What a write through a view does to the tensor that it is a view of, as a new tensor.
#pragma once

#include <graft/aten/aten.hpp>
#include <graft/define/expand/expander.hpp>

namespace graft::detail {

/// `source` with `elements` at the positions, counted in order, that `positions` holds.
inline Value with_elements_at(const Value& source, const Value& positions, const Value& elements) {
  const Value updated = aten::index_put(aten::reshape(source, list(numel(source.shape()))), list(positions), elements);
  return aten::reshape(updated, source.shape());
}

inline Value positions_in(const Value& tensor) {
  const Arg device = Arg::device(tensor.type()->device);
  return tensor.builder()(aten::arange, numel(tensor.shape()), "dtype"_a = Dtype::i64, "device"_a = device);
}

/// Calls the op that a view is `scattered_by`, for a view that was taken with those arguments.
inline Value scattered_into(Builder& build, std::string_view scatter_name, const Value& source, const Value& elements,
                            Span<const Arg> view_args) {
  const OpInfo* scatter = build.store().context().find(dotted_name(scatter_name));
  if (scatter == nullptr) return build.fail(concat(scatter_name, " is not in the context"));
  if (scatter->parameters.size() != view_args.size() + 1)
    return build.fail(concat(scatter_name, " must take one argument more than its view"));
  SmallVector<Arg, 6> args{source, elements};
  args.append(view_args.subspan(1));
  return build.call(*scatter, args);
}

/// `source` after `elements` have been written into the result number `index` of `view`, a node that takes a view of
/// such a tensor and sees none but its elements.
inline Value updated_through(GraphBuilder& build, const Graph& graph, NodeId view, std::size_t index,
                             const Value& source, const Value& elements) {
  const OpInfo& op = graph.op(view);
  Arena arena;
  SmallVector<Arg, 6> args(arguments_in(build, graph, view, arena));
  if (op.def->scatter_name != nullptr) return scattered_into(build, op.def->scatter_name, source, elements, args);
  if (op.is(aten::permute)) return aten::permute(elements, inverse_permutation(args[1].as_ints()));
  if (op.is(aten::split_with_sizes)) {
    Size start = 0;
    for (const Arg& size : args[1].items().first(index)) start = start + size.as_size();
    return aten::slice_scatter(source, elements, args[2], start, start + args[1].items()[index].as_size());
  }
  if (op.def->has(OpProperty::reshapes) || op.is(aten::alias))
    return same_shape(source.shape(), elements.shape()) ? elements : aten::reshape(elements, source.shape());
  args[0] = aten::reshape(positions_in(source), source.shape());
  const Value positions = build.call(op, args);
  return with_elements_at(source, positions.is_list() ? positions[index] : positions, elements);
}

/// The same for a view that may see any part of the storage, which `owner` fills.
inline Value updated_in_storage(const Value& owner, const Type& view, const Value& elements) {
  const Type& whole = *owner.type();
  const Value storage = aten::as_strided(owner, list(numel(whole.shape)), list(1), 0);
  const Value positions = aten::as_strided(positions_in(owner), view.shape, view.strides, view.offset);
  return aten::as_strided(aten::index_put(storage, list(positions), elements), whole.shape, whole.strides, 0);
}

} // namespace graft::detail
