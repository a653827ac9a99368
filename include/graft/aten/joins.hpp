// Ops that join tensors, or repeat one.
#pragma once

#include <graft/aten/reshapes.hpp>
#include <graft/aten/shaping.hpp>

namespace graft::aten {
namespace detail {

/// `cat` lets an empty vector stand beside tensors of any rank.
constexpr bool is_empty_vector(const Arg& tensor) { return tensor.rank() == 1 && tensor.size(0) == 0; }

/// By halves: each partial sum of symbols is sorted and kept.
constexpr Size total_size(Span<const Arg> parts, std::size_t dim) {
  const std::size_t half = parts.size() / 2;
  if (half > 0) return total_size(parts.first(half), dim) + total_size(parts.subspan(half), dim);
  return is_empty_vector(parts[0]) ? 0 : parts[0].size(dim);
}

constexpr void join_along(const Call& call, DimMap& map, std::size_t dim) {
  const Span<const Arg> parts = call[0].items();
  if (parts.empty()) return map.fail("is empty", 0);
  const auto model = lean::find_if(parts, [](const Arg& part) { return !is_empty_vector(part); });
  if (model == parts.end()) return map.result({map.whole(0)});
  if (dim >= model->rank()) return map.fail("has the wrong rank", 0);
  const Size length = model->size(dim);
  const bool even =
      lean::all_of(parts, [&](const Arg& part) { return !is_empty_vector(part) && part.size(dim) == length; });
  const Axes axes = kept_except(map, model->shape(), either(even, Ints{}, Ints{static_cast<std::int64_t>(dim)}));
  for (std::size_t i = 0; i < parts.size(); ++i) {
    if (is_empty_vector(parts[i])) continue;
    map.operand({0, i}, with_axis(axes, dim,
                                  shared_or_whole(map, parts[i].size(dim) == length, axes[dim], parts[i].size(dim))));
  }
  if (even) map.result(with_axis(axes, dim, map.whole(std::ssize(parts)) * axes[dim]));
  else map.result(with_axis(axes, dim, map.whole(total_size(parts, dim))));
}

constexpr void cat_dims(const Call& call, DimMap& map) { join_along(call, map, call["dim"].as_dim()); }

/// Channels-last if all parts are.
constexpr std::optional<Placement> cat_strides(const Call& call, Sizes shape, std::size_t) {
  bool known = true;
  for (const Arg& part : call[0].items()) {
    const std::optional<MemoryFormat> format = suggested_format(*part.type());
    if (format == MemoryFormat::contiguous) return placed(dense_strides(shape));
    known = known && format.has_value();
  }
  return known ? in_format_of(call[0].items()[0], shape) : std::nullopt;
}

constexpr OpDef joining(const char* schema, DimRule dims, StrideRule strides) {
  return OpDef(schema).dims(dims).strides(strides).yields(promote("tensors")).linear_in("tensors");
}

constexpr void stack_dims(const Call& call, DimMap& map) {
  const Span<const Arg> parts = call[0].items();
  if (parts.empty()) return map.fail("is empty", 0);
  Axes axes = map.kept(parts[0].shape());
  for (std::size_t i = 0; i < parts.size(); ++i) map.operand({0, i}, axes);
  if (map.failed()) return;
  axes.insert(call["dim"].as_dim(), map.whole(std::ssize(parts)));
  map.result(axes);
}

/// That of a `cat` of the parts with the new dim in them.
constexpr std::optional<Placement> stack_strides(const Call& call, Sizes shape, std::size_t) {
  const std::size_t dim = call["dim"].as_dim();
  const auto plain = [&](const Arg& part) {
    return unsqueezed_format(*part.type(), {dim}) == MemoryFormat::contiguous &&
           suggested_format(*part.type()) == MemoryFormat::contiguous;
  };
  const bool known = shape.size() < 4 || lean::any_of(call[0].items(), plain);
  return known ? placed(dense_strides(shape)) : std::nullopt;
}

/// `tile` lets the counts be fewer than the dims.
constexpr void tile_dims(const Call& call, DimMap& map) {
  const Span<const Arg> counts = call[1].items();
  const Axes source = first_kept_except(call, map, {});
  const std::size_t rank = lean::max(source.size(), counts.size());
  Axes axes(rank - source.size(), Axis{});
  axes.append(source);
  for (std::size_t i = 0; i < counts.size(); ++i) {
    if (counts[i].as_size() == 1) continue;
    const Axis copies = map.kept(counts[i].as_size());
    map.extent({1, i}, copies);
    Axis& axis = axes[rank - counts.size() + i];
    axis = copies * axis;
  }
  map.result(axes);
}

constexpr void repeat_dims(const Call& call, DimMap& map) {
  demand(map, call[1].items().size() >= call[0].rank(), "has fewer items than `self` has dims", 1);
  tile_dims(call, map);
}

/// The size of a dim whose positions are repeated as often as a tensor says.
constexpr Axis interleaved_axis(const Call& call, DimMap& map) {
  demand_rank(call, map, "repeats", 0, 1);
  return map.whole(call["output_size"].is_none() ? data_dependent(call, map) : call["output_size"].as_size());
}

constexpr void interleave_positions_dims(const Call& call, DimMap& map) {
  if (demand_rank(call, map, 0, 1, 1)) map.result({interleaved_axis(call, map)});
}

constexpr void interleave_dims(const Call& call, DimMap& map) {
  const bool flat = call["dim"].is_none();
  const std::size_t dim = call["dim"].as_dim();
  if (!flat && !demand_rank(call, map, 0, 1)) return;
  if (call["repeats"].is_tensor()) {
    const Size positions = flat ? numel(call[0].shape()) : call[0].size(dim);
    const Size counts = call["repeats"].size(0);
    demand(map, !surely_differ(counts, 1) || !surely_differ(counts, positions), "does not fit the dim", "repeats");
    if (flat) return map.result({interleaved_axis(call, map)});
    const Axes axes = first_kept_except(call, map, {call["dim"].as_int()});
    return map.result(with_axis(axes, dim, interleaved_axis(call, map)));
  }
  Axes axes = first_kept_except(call, map, {});
  if (flat) axes = {merged_axis(axes)};
  const Axis copies = map.kept(call["repeats"].as_size());
  axes[dim] = axes[dim] * copies;
  demand(map, call["output_size"].is_none() || !surely_differ(call["output_size"].as_size(), map.size(axes[dim])),
         "is not the size of the result", "output_size");
  map.extent("repeats", copies);
  map.extent("output_size", axes[dim]);
  map.result(axes);
}

/// The dim of the grid along which tensor number `index` runs.
constexpr std::size_t grid_dim(const Call& call, std::size_t index) {
  return call["indexing?"].as_string() == "xy" && call[0].items().size() >= 2 && index < 2 ? 1 - index : index;
}

constexpr void meshgrid_dims(const Call& call, DimMap& map) {
  constexpr std::size_t most_dims = 64;
  const Span<const Arg> lines = call[0].items();
  const Arg& indexing = call["indexing?"];
  demand(map, indexing.is_none() || indexing.as_string() == "ij" || indexing.as_string() == "xy",
         "is neither `ij` nor `xy`", "indexing");
  if (lines.empty() || lines.size() > most_dims) return map.fail("is empty or too long", 0);
  Axes axes(lines.size(), Axis{});
  for (std::size_t i = 0; i < lines.size(); ++i) {
    if (lines[i].rank() == 0) continue;
    axes[grid_dim(call, i)] = map.kept(lines[i].size(0));
    map.operand({0, i}, {axes[grid_dim(call, i)]});
  }
  for (std::size_t i = 0; i < lines.size(); ++i) map.result(axes);
}

constexpr std::optional<Placement> meshgrid_strides(const Call& call, Sizes shape, std::size_t index) {
  const std::optional<Placement> line = placement_of(call[0].items()[index]);
  if (!line) return std::nullopt;
  Shape strides(shape.size(), 0);
  if (!line->strides.empty()) strides[grid_dim(call, index)] = line->strides[0];
  return Placement{strides, line->offset};
}

constexpr OpDef grid_of_views(const char* schema) {
  return OpDef(schema).dims(meshgrid_dims).strides(meshgrid_strides).accepts(alike("tensors")).may_alias("tensors");
}

} // namespace detail

inline constexpr struct Cat : Op<Cat> {
  static constexpr OpDef def =
      detail::joining("aten::cat(Tensor[] tensors, Dim dim=0) -> Tensor", detail::cat_dims, detail::cat_strides)
          .takes_empty_pieces()
          .core();
} cat;

inline constexpr struct Concat : Synonym<Concat, Cat, "aten::concat"> {
} concat;

inline constexpr struct Concatenate : Synonym<Concatenate, Cat, "aten::concatenate"> {
} concatenate;

inline constexpr struct Stack : Op<Stack> {
  static constexpr OpDef def = detail::joining("aten::stack(Tensor[] tensors, NewDim dim=0) -> Tensor",
                                               detail::stack_dims, detail::stack_strides);
} stack;

inline constexpr struct Repeat : Op<Repeat> {
  static constexpr OpDef def =
      dense_op("aten::repeat(Tensor self, SymInt[] repeats) -> Tensor", detail::repeat_dims).linear_in("self").core();
} repeat;

inline constexpr struct Tile : Op<Tile> {
  static constexpr OpDef def =
      dense_op("aten::tile(Tensor self, SymInt[] dims) -> Tensor", detail::tile_dims).linear_in("self");
} tile;

inline constexpr struct RepeatInterleave : Op<RepeatInterleave> {
  static constexpr OpDef def =
      dense_op("aten::repeat_interleave.Tensor(Tensor repeats, *, SymInt? output_size=None) -> Tensor",
               detail::interleave_positions_dims)
          .accepts(any_of("repeats", dtypes::indices));
} repeat_interleave;

inline constexpr struct RepeatInterleaveSelfInt : Op<RepeatInterleaveSelfInt> {
  static constexpr OpDef def = dense_op("aten::repeat_interleave.self_int(Tensor self, SymInt repeats, Dim? dim=None, "
                                        "*, SymInt? output_size=None) -> Tensor",
                                        detail::interleave_dims)
                                   .linear_in("self");
} repeat_interleave_self_int;

inline constexpr struct RepeatInterleaveSelfTensor : Op<RepeatInterleaveSelfTensor> {
  static constexpr OpDef def = OpDef("aten::repeat_interleave.self_Tensor(Tensor self, Tensor repeats, Dim? dim=None, "
                                     "*, SymInt? output_size=None) -> Tensor")
                                   .dims(detail::interleave_dims)
                                   .strides(detail::contiguous_if_row_major)
                                   .accepts(any_of("repeats", dtypes::indices))
                                   .linear_in("self");
} repeat_interleave_self_tensor;

inline constexpr struct Meshgrid : Op<Meshgrid> {
  static constexpr OpDef def = detail::grid_of_views("aten::meshgrid(Tensor[] tensors) -> Tensor[]");
} meshgrid;

inline constexpr struct MeshgridIndexing : Op<MeshgridIndexing> {
  static constexpr OpDef def =
      detail::grid_of_views("aten::meshgrid.indexing(Tensor[] tensors, *, str indexing) -> Tensor[]");
} meshgrid_indexing;

/// The ops of this header.
inline constexpr auto join_ops =
    ops(cat, concat, concatenate, stack, repeat, tile, repeat_interleave, repeat_interleave_self_int,
        repeat_interleave_self_tensor, meshgrid, meshgrid_indexing);

} // namespace graft::aten
