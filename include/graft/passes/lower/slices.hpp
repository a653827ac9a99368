// Joins a chain of slices into `multi_slice`.
#pragma once

#include <graft/custom/multi_slice.hpp>
#include <graft/passes/lower/captures.hpp>
#include <limits>

namespace graft::detail::stock {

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

} // namespace graft::detail::stock
