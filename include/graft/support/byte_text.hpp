// Numbers of bytes for people.
#pragma once

#include <graft/support/result.hpp>
#include <graft/support/span.hpp>

namespace graft::detail {

inline std::string byte_text(std::size_t bytes, std::size_t base, Span<const std::string_view> units) {
  if (bytes < base) return concat(bytes, " B");
  std::size_t unit = 0;
  for (; unit + 1 < units.size() && bytes >= base * base; ++unit) bytes /= base;
  const std::size_t tenths = (bytes * 10 + base / 2) / base;
  return concat(tenths / 10, '.', tenths % 10, ' ', units[unit]);
}

/// `512 B`, `1.5 MiB`.
inline std::string byte_count_text(std::size_t bytes) {
  constexpr std::string_view units[] = {"KiB", "MiB", "GiB", "TiB"};
  return byte_text(bytes, 1024, units);
}

/// `512 B`, `1.6 MB`.
inline std::string decimal_byte_text(std::size_t bytes) {
  constexpr std::string_view units[] = {"kB", "MB", "GB", "TB"};
  return byte_text(bytes, 1000, units);
}

} // namespace graft::detail
