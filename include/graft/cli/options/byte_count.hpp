// Sizes in bytes, as people write them.
#pragma once

#include <cmath>
#include <graft/support/byte_text.hpp>
#include <graft/support/real_number.hpp>

namespace graft::detail {

/// The bytes in `mb`, `m`, `mib`, `mi` and their like.
inline std::optional<double> bytes_in_unit(std::string_view unit) {
  constexpr std::string_view prefixes = "kmgtp";
  if (unit.empty() || unit == "b" || unit == "byte" || unit == "bytes") return 1;
  const std::size_t prefix = prefixes.find(unit[0]);
  unit.remove_prefix(unit.empty() ? 0 : 1);
  if (unit.ends_with('b')) unit.remove_suffix(1);
  if (prefix == std::string_view::npos || (!unit.empty() && unit != "i")) return std::nullopt;
  return std::pow(unit.empty() ? 1000.0 : 1024.0, static_cast<double>(prefix + 1));
}

/// `4096`, `1e9`, `1_000_000`, `128MB`, `2G`, `128Mi` or `1.5 GiB`, in either case.
inline Result<std::size_t> parse_byte_count(std::string_view text) {
  std::string compact = lower_case(std::string(text));
  std::erase_if(compact, [](char c) { return c == ' ' || c == '_'; });
  const std::string_view digits = std::string_view(compact).substr(0, real_length(compact));
  const std::optional<double> number = parse_real(digits);
  const std::optional<double> unit = bytes_in_unit(std::string_view(compact).substr(digits.size()));
  if (!number || !unit || !(*number >= 0 && *number * *unit < 0x1p62))
    return failure('`', text, "` is no size such as 4096, 1e9, 128MB or 1.5GiB");
  // `1.5` lacks its unit, and `1.000` is a thousand to some.
  if (*unit == 1 && digits.find('.') != std::string_view::npos && digits.find('e') == std::string_view::npos)
    return failure('`', text, "` is no size: write bytes without a point, or add a unit such as GB");
  return static_cast<std::size_t>(std::round(*number * *unit));
}

} // namespace graft::detail
