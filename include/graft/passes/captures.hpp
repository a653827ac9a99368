// The captures and sub-patterns that the stock rules share.
#pragma once

#include <graft/aten/reshapes.hpp>
#include <graft/pattern/rules.hpp>

namespace graft::detail::stock {

inline constexpr auto x = capture<"x">;
inline constexpr auto a = capture<"a">;
inline constexpr auto b = capture<"b">;
inline constexpr auto weight = capture<"weight">;
inline constexpr auto bias = capture<"bias">;
inline constexpr auto sizes = capture<"sizes">;
inline constexpr auto dim = capture<"dim">;

/// The same elements in the same order, by any of the ops that exports use for it.
constexpr auto reshaped(const AnyPattern auto& tensor, const AnyPattern auto& to) {
  return aten::view(tensor, to) | aten::reshape(tensor, to) | aten::unsafe_view(tensor, to);
}

} // namespace graft::detail::stock
