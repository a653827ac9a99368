#pragma once

#include <graft/rules.hpp>

/// Capitals, to tell them from the values in a test's graph.
namespace graft::test::captures {
inline constexpr auto X = capture<"x">;
inline constexpr auto Y = capture<"y">;
inline constexpr auto W = capture<"w">;
inline constexpr auto B = capture<"b">;
inline constexpr auto D = capture<"d">;
inline constexpr auto S = capture<"s">;
} // namespace graft::test::captures
