// The release that these headers are of. CMake and Meson read it from here.
#pragma once

#include <string_view>

namespace graft::detail {

inline constexpr std::string_view release = "0.2.0";

} // namespace graft::detail
