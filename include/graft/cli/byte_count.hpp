// Sizes in bytes, as people write them.
#pragma once

#include <charconv>
#include <cstddef>
#include <graft/support/byte_text.hpp>
#include <graft/support/lower_case.hpp>
#include <graft/support/result.hpp>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

namespace graft::detail {

/// `4096`, `128MB` or `1.5GiB`, in either case.
inline Result<std::size_t> parse_byte_count(std::string_view text) {
  constexpr std::pair<std::string_view, double> units[] = {
      {"", 1},      {"b", 1},        {"kb", 1e3},     {"mb", 1e6},     {"gb", 1e9},
      {"tb", 1e12}, {"kib", 0x1p10}, {"mib", 0x1p20}, {"gib", 0x1p30}, {"tib", 0x1p40}};
  double number = -1;
  const char* const end = std::to_address(text.end());
  std::string unit =
      lower_case({std::from_chars(std::to_address(text.begin()), end, number, std::chars_format::fixed).ptr, end});
  std::erase(unit, ' ');
  for (const auto& [name, bytes] : units) {
    if (unit == name && number >= 0 && number * bytes < 0x1p62) return static_cast<std::size_t>(number * bytes);
  }
  return failure('`', text, "` is no size such as 4096, 128MB or 1.5GiB");
}

} // namespace graft::detail
