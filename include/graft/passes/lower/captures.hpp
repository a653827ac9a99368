// The captures, families and sub-patterns that the stock rules share.
#pragma once

#include <graft/aten/copies.hpp>
#include <graft/aten/reshapes.hpp>
#include <graft/pattern/rules.hpp>

namespace graft::detail::stock {

inline constexpr auto x = capture<"x">;
inline constexpr auto y = capture<"y">;
inline constexpr auto a = capture<"a">;
inline constexpr auto b = capture<"b">;
inline constexpr auto call = capture<"call">;
inline constexpr auto weight = capture<"weight">;
inline constexpr auto bias = capture<"bias">;
inline constexpr auto sizes = capture<"sizes">;
inline constexpr auto dim = capture<"dim">;
inline constexpr auto dims = capture<"dims">;
inline constexpr auto start = capture<"start">;
inline constexpr auto end = capture<"end">;
inline constexpr auto eps = capture<"eps">;
inline constexpr auto stride = capture<"stride">;
inline constexpr auto padding = capture<"padding">;
inline constexpr auto dilation = capture<"dilation">;
inline constexpr auto groups = capture<"groups">;

/// The same elements in the same order, in the shape that is the second argument.
inline constexpr auto reshaped = one_of(aten::view, aten::reshape, aten::unsafe_view);

} // namespace graft::detail::stock
