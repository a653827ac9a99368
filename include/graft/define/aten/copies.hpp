// Copies and casts, which give their operand itself where PyTorch does.
#pragma once

#include <array>
#include <cstddef>
#include <graft/define/expand/algebra.hpp>
#include <vector>

namespace graft::detail::defined {

inline Value made_contiguous(const Composite& call) {
  if (aten::detail::contiguous_shares(call.call) == Truth::yes) return call["self"];
  return aten::clone(call["self"], "memory_format"_a = call["memory_format"]);
}

/// Names only the options that change.
inline Value converted_as_asked(const Composite& call) {
  const Value x = call["self"];
  if (aten::detail::cast_shares(call.call) == Truth::yes) return x;
  const Type& wanted = call.result();
  const Arg layout = wanted.layout == x.type()->layout ? Arg() : Arg(wanted.layout);
  const Arg device = wanted.device == x.type()->device ? Arg() : Arg::device(wanted.device);
  return aten::to_copy(x, "dtype"_a = wanted.dtype, "layout"_a = layout, "device"_a = device,
                       "memory_format"_a = call["memory_format"]);
}

/// The definition of the copying form of a view.
template <Operator Viewing>
auto copied(Viewing) {
  return +[](const Composite& call) {
    static constexpr std::array<std::size_t, 5> positions{0, 1, 2, 3, 4};
    const Value views = call.build.call(Viewing::def, positions, call.call.args);
    const auto copy = [](const Value& view) { return aten::clone(view, "memory_format"_a = MemoryFormat::contiguous); };
    if (!views.is_list()) return copy(views);
    std::vector<Value> copies;
    for (std::size_t i = 0; i < views.items().size(); ++i) copies.push_back(copy(views[i]));
    return call.build.value(copies);
  };
}

inline void define_copies(Definitions& table) {
  table.add(aten::alias_copy, copied(aten::alias));
  table.add(aten::detach_copy, copied(aten::alias));
  table.add(aten::view_copy, copied(aten::reshape));
  table.add(aten::expand_copy, copied(aten::expand));
  table.add(aten::as_strided_copy, copied(aten::as_strided));
  table.add(aten::permute_copy, copied(aten::permute));
  table.add(aten::transpose_copy, copied(aten::transpose));
  table.add(aten::t_copy, copied(aten::t));
  table.add(aten::unsqueeze_copy, copied(aten::unsqueeze));
  table.add(aten::squeeze_dim_copy, copied(aten::squeeze_dim));
  table.add(aten::squeeze_dims_copy, copied(aten::squeeze_dims));
  table.add(aten::slice_copy, copied(aten::slice));
  table.add(aten::select_copy, copied(aten::select));
  table.add(aten::unbind_copy, copied(aten::unbind));
  table.add(aten::split_copy, copied(aten::split));
  table.add(aten::split_with_sizes_copy, copied(aten::split_with_sizes));
  table.add(aten::lift_fresh_copy,
            [](const Composite& call) { return aten::clone(call[0], "memory_format"_a = MemoryFormat::contiguous); });
  table.add(aten::contiguous, made_contiguous);
  table.add(ops(aten::to_dtype, aten::to_device, aten::to_dtype_layout, aten::to_other, aten::type_as),
            converted_as_asked);
  table.add(aten::item, [](const Composite& call) { return aten::local_scalar_dense(call["self"]); });
}

} // namespace graft::detail::defined
