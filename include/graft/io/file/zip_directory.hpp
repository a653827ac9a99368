// Finds where the entries of a zip archive lie.
#pragma once

#include <graft/support/result.hpp>
#include <vector>

namespace graft::detail {

/// What the central directory says of an entry. Local headers need not repeat the sizes and the checksum.
struct ZipRecord {
  std::string_view name;
  bool encrypted = false;
  std::size_t method = 0;
  std::uint32_t crc = 0;
  std::size_t packed_size = 0;
  std::size_t size = 0;
  std::size_t header_offset = 0;
};

/// The bytes from `offset` on; none if that is past the end.
constexpr std::string_view bytes_from(std::string_view bytes, std::size_t offset) {
  return offset < bytes.size() ? bytes.substr(offset) : std::string_view();
}

/// A little-endian number. Bytes past the end count as zero.
constexpr std::size_t zip_field(std::string_view record, std::size_t offset, std::size_t width) {
  const std::string_view bytes = bytes_from(record, offset).substr(0, width);
  std::size_t value = 0;
  for (std::size_t i = 0; i < bytes.size(); ++i) value |= std::size_t{static_cast<unsigned char>(bytes[i])} << (8 * i);
  return value;
}

inline Result<std::string_view> central_directory(std::string_view file) {
  constexpr std::size_t end_size = 22;
  constexpr std::size_t locator_size = 20;
  constexpr std::size_t longest_comment = 0xffff;
  const Error missing{"it is a truncated or damaged zip archive: the directory at its end is missing"};
  const std::size_t window = file.size() > end_size + longest_comment ? file.size() - end_size - longest_comment : 0;
  const std::size_t found = file.substr(window).rfind("PK\5\6");
  if (found == std::string_view::npos || window + found + end_size > file.size()) return missing;
  std::size_t end = window + found;
  std::size_t size = zip_field(file, end + 12, 4);
  std::size_t offset = zip_field(file, end + 16, 4);
  if (end >= locator_size && file.substr(end - locator_size).starts_with("PK\6\7")) {
    end = zip_field(file, end - locator_size + 8, 8);
    if (!bytes_from(file, end).starts_with("PK\6\6")) return missing;
    size = zip_field(file, end + 40, 8);
    offset = zip_field(file, end + 48, 8);
  }
  // A file that was cut short may end with the directory of an archive inside it, such as the sample inputs.
  if (offset > end || size != end - offset) return missing;
  return file.substr(offset, size);
}

/// Takes what did not fit 32 bits from the zip64 field among `extra`.
constexpr void widen(ZipRecord& record, std::string_view extra) {
  constexpr std::size_t zip64_tag = 1;
  while (!extra.empty() && zip_field(extra, 0, 2) != zip64_tag) extra = bytes_from(extra, 4 + zip_field(extra, 2, 2));
  if (extra.empty()) return;
  std::size_t next = 4;
  for (std::size_t* field : {&record.size, &record.packed_size, &record.header_offset}) {
    if (*field != 0xffffffffU) continue;
    *field = zip_field(extra, next, 8);
    next += 8;
  }
}

/// Reads the directory alone.
inline Result<std::vector<ZipRecord>> read_zip_directory(std::string_view file) {
  constexpr std::size_t fixed_size = 46;
  const Result<std::string_view> directory = central_directory(file);
  if (!directory) return directory.error();
  std::vector<ZipRecord> records;
  for (std::string_view rest = *directory; !rest.empty();) {
    const std::size_t name_size = zip_field(rest, 28, 2);
    const std::size_t extra_size = zip_field(rest, 30, 2);
    const std::size_t size = fixed_size + name_size + extra_size + zip_field(rest, 32, 2);
    if (!rest.starts_with("PK\1\2") || size > rest.size()) return failure("its zip directory is damaged");
    records.push_back({.name = rest.substr(fixed_size, name_size),
                       .encrypted = (zip_field(rest, 8, 2) & 1) != 0,
                       .method = zip_field(rest, 10, 2),
                       .crc = static_cast<std::uint32_t>(zip_field(rest, 16, 4)),
                       .packed_size = zip_field(rest, 20, 4),
                       .size = zip_field(rest, 24, 4),
                       .header_offset = zip_field(rest, 42, 4)});
    widen(records.back(), rest.substr(fixed_size + name_size, extra_size));
    rest.remove_prefix(size);
  }
  return records;
}

/// The entry's data as it lies in the file, behind a local header whose length only that header gives.
inline Result<std::string_view> packed_bytes(std::string_view file, const ZipRecord& record) {
  constexpr std::size_t fixed_size = 30;
  const std::string_view header = bytes_from(file, record.header_offset);
  if (!header.starts_with("PK\3\4")) return failure("has a damaged header");
  const std::string_view rest = bytes_from(header, fixed_size + zip_field(header, 26, 2) + zip_field(header, 28, 2));
  if (record.packed_size > rest.size()) return failure("reaches past the end of the file");
  return rest.substr(0, record.packed_size);
}

} // namespace graft::detail
