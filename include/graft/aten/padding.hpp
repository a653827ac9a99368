// Ops that add a border to a tensor, or cut one off.
#pragma once

#include <graft/aten/shaping.hpp>

namespace graft::aten {
namespace detail {

enum class Border { constant, reflect, replicate, circular };

/// The second argument holds a pair of widths per dim, from the last dim backwards.
constexpr void pad_with(const Call& call, DimMap& map, Border border) {
  const Span<const Arg> widths = call[1].items();
  const std::size_t padded = widths.size() / 2;
  const std::size_t rank = call[0].rank();
  if (widths.size() % 2 != 0 || padded > rank) return map.fail("has the wrong length", 1);
  if (border != Border::constant && !demand_rank(call, map, 0, padded + 1, padded + 2)) return;
  Axes source = map.kept(all_but_last(call[0].shape(), padded));
  Axes result = source;
  for (std::size_t pair = padded; pair-- > 0;) {
    const Size size = call[0].size(source.size());
    const Size before = widths[2 * pair].as_size();
    const Size after = widths[2 * pair + 1].as_size();
    const Size length = size + before + after;
    if (border == Border::reflect || border == Border::circular) {
      const Size widest = border == Border::reflect ? size - 1 : size;
      demand(map, !surely_below(widest, before) && !surely_below(widest, after), "is too wide for the dim", 1);
    }
    demand(map, border == Border::constant || size != 0, "is empty", 0);
    if (before == 0 && after == 0) {
      result.push_back(map.kept(size));
      source.push_back(result.back());
    } else if (border == Border::constant && (call["value?"].is_none() || call["value?"].is_number())) {
      result.push_back(map.windowed(length, {.padding = before, .fill = call["value?"].as_double()}));
      source.push_back(result.back());
      map.padding({1, 2 * pair}, result.back());
      map.padding({1, 2 * pair + 1}, result.back());
    } else {
      result.push_back(map.whole(length));
      source.push_back(map.whole(size));
    }
  }
  map.operand(0, source);
  map.result(result);
  if (!may_be_nonzero(call["value?"])) map.linear_in("self");
}

constexpr std::optional<Border> named_border(const Call& call) {
  const std::string_view mode = call["mode"].as_string();
  if (mode == "constant") return Border::constant;
  if (mode == "reflect") return Border::reflect;
  if (mode == "replicate") return Border::replicate;
  return mode == "circular" ? std::optional(Border::circular) : std::nullopt;
}

constexpr void pad_dims(const Call& call, DimMap& map) {
  const std::optional<Border> border = named_border(call);
  if (!border) return map.fail("is not a kind of padding", "mode");
  demand(map, border == Border::constant || call["value"].as_double() == 0, "needs the mode `constant`", "value");
  pad_with(call, map, *border);
}

template <Border Kind>
constexpr void fixed_pad_dims(const Call& call, DimMap& map) {
  const std::size_t length = call.parameters[1].length;
  demand(map, length == 0 || length == call[1].items().size(), "has the wrong length", 1);
  pad_with(call, map, Kind);
}

/// Without a border to add, the result is a clone of what is left.
constexpr std::optional<Placement> constant_pad_strides(const Call& call, Sizes shape, std::size_t) {
  const auto widens = [](const Arg& width) { return guarded_at_most(1, width.as_size()) == Truth::yes; };
  if (lean::any_of(call[1].items(), widens)) return in_format_of(call[0], shape);
  return contiguous_if_row_major(call, shape, 0);
}

constexpr std::optional<Placement> pad_strides(const Call& call, Sizes shape, std::size_t) {
  if (named_border(call) == Border::constant) return constant_pad_strides(call, shape, 0);
  return named_border(call) == Border::circular ? placed(dense_strides(shape))
                                                : contiguous_unless_channels_last(call, shape, 0);
}

template <Border Kind>
constexpr OpDef bordering(const char* schema) {
  return OpDef(schema)
      .dims(fixed_pad_dims<Kind>)
      .strides(contiguous_unless_channels_last)
      .accepts(any_of("self", dtypes::numbers));
}

} // namespace detail

inline constexpr struct Pad : Op<Pad> {
  static constexpr OpDef def =
      OpDef("aten::pad(Tensor self, SymInt[] pad, str mode='constant', float? value=None) -> Tensor")
          .dims(detail::pad_dims)
          .strides(detail::pad_strides);
} pad;

inline constexpr struct ConstantPadNd : Op<ConstantPadNd> {
  static constexpr OpDef def = OpDef("aten::constant_pad_nd(Tensor self, SymInt[] pad, Scalar value=0) -> Tensor")
                                   .dims(detail::fixed_pad_dims<detail::Border::constant>)
                                   .strides(detail::constant_pad_strides)
                                   .takes_empty_pieces()
                                   .core();
} constant_pad_nd;

inline constexpr struct ReflectionPad1d : Op<ReflectionPad1d> {
  static constexpr OpDef def =
      detail::bordering<detail::Border::reflect>("aten::reflection_pad1d(Tensor self, SymInt[2] padding) -> Tensor")
          .core();
} reflection_pad1d;

inline constexpr struct ReflectionPad2d : Op<ReflectionPad2d> {
  static constexpr OpDef def =
      detail::bordering<detail::Border::reflect>("aten::reflection_pad2d(Tensor self, SymInt[4] padding) -> Tensor")
          .core();
} reflection_pad2d;

inline constexpr struct ReflectionPad3d : Op<ReflectionPad3d> {
  static constexpr OpDef def =
      detail::bordering<detail::Border::reflect>("aten::reflection_pad3d(Tensor self, SymInt[6] padding) -> Tensor")
          .core();
} reflection_pad3d;

inline constexpr struct ReplicationPad1d : Op<ReplicationPad1d> {
  static constexpr OpDef def =
      detail::bordering<detail::Border::replicate>("aten::replication_pad1d(Tensor self, SymInt[2] padding) -> Tensor");
} replication_pad1d;

inline constexpr struct ReplicationPad2d : Op<ReplicationPad2d> {
  static constexpr OpDef def =
      detail::bordering<detail::Border::replicate>("aten::replication_pad2d(Tensor self, SymInt[4] padding) -> Tensor")
          .core();
} replication_pad2d;

inline constexpr struct ReplicationPad3d : Op<ReplicationPad3d> {
  static constexpr OpDef def =
      detail::bordering<detail::Border::replicate>("aten::replication_pad3d(Tensor self, SymInt[6] padding) -> Tensor")
          .core();
} replication_pad3d;

/// The ops of this header.
inline constexpr auto padding_ops = ops(pad, constant_pad_nd, reflection_pad1d, reflection_pad2d, reflection_pad3d,
                                        replication_pad1d, replication_pad2d, replication_pad3d);

} // namespace graft::aten
