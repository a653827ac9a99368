// A chain of slices as one op.
#pragma once

#include <cstddef>
#include <cstdint>
#include <graft/aten/slices.hpp>
#include <graft/passes/captures.hpp>
#include <limits>

namespace graft {
namespace detail {

struct SliceInTurn {
  Value operator()(Value tensor, const Ints& dims, const Value& starts, const Value& ends, const Value& steps) const {
    for (const Value* bounds : {&starts, &ends, &steps}) {
      if (bounds->items().size() != dims.size()) return tensor.builder().fail("its lists differ in length");
    }
    for (std::size_t i = 0; i < dims.size(); ++i) tensor = aten::slice(tensor, dims[i], starts[i], ends[i], steps[i]);
    return tensor;
  }
};

} // namespace detail

/// `aten::slice` along each of `dims` in turn. A dim may occur more than once.
inline constexpr struct MultiSlice : Op<MultiSlice> {
  static constexpr OpDef def =
      OpDef(
          "graft::multi_slice(Tensor(a) self, Dim[] dims, SymInt[] starts, SymInt[] ends, SymInt[] steps) -> Tensor(a)")
          .linear_in("self")
          .defined_as(detail::SliceInTurn{});
} multi_slice;

namespace detail::stock {

struct ValueOr {
  Value operator()(const Value& bound, const Value& otherwise) const { return bound.is_none() ? otherwise : bound; }
};

struct Appended {
  /// Declines past a length, so that an endless chain takes linear time.
  std::optional<SmallVector<Arg, 8>> operator()(const Arg& items, const Arg& item) const {
    constexpr std::size_t longest = 32;
    if (items.items().size() >= longest) return std::nullopt;
    SmallVector<Arg, 8> all(items.items());
    all.push_back(item);
    return all;
  }
};

inline constexpr auto appended = fn(Appended{});
constexpr auto or_first(const AnyPattern auto& bound) { return fn(ValueOr{})(bound, 0); }
constexpr auto or_last(const AnyPattern auto& bound) {
  return fn(ValueOr{})(bound, std::numeric_limits<std::int64_t>::max());
}

inline constexpr auto step = capture<"step">;

inline constexpr auto starts = capture<"starts">;
inline constexpr auto ends = capture<"ends">;
inline constexpr auto steps = capture<"steps">;

inline constexpr auto multi_slice_rules = rules(
    rule<"join_slices">(aten::slice(single_use(aten::slice(x, dims, starts, ends, steps)), dim, start, end, step) >>
                        multi_slice(x, list(dims, dim), list(or_first(starts), or_first(start)),
                                    list(or_last(ends), or_last(end)), list(steps, step))),
    rule<"extend_slices">(aten::slice(single_use(multi_slice(x, dims, starts, ends, steps)), dim, start, end, step) >>
                          multi_slice(x, appended(dims, dim), appended(starts, or_first(start)),
                                      appended(ends, or_last(end)), appended(steps, step))));

} // namespace detail::stock
} // namespace graft
