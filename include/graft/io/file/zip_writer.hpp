// Writes a zip archive whose entries can be mapped.
#pragma once

#include <algorithm>
#include <functional>
#include <graft/io/file/zip_reader.hpp>

namespace graft::detail {

/// Entries are stored, aligned as PyTorch aligns them, and undated, so that equal contents give equal files. As in
/// PyTorch's archives, an entry's size and checksum follow its data, so the writer never goes back.
class ZipWriter {
public:
  static constexpr std::size_t longest_name = 0xffff;

  /// `sink` takes the archive piece by piece.
  explicit ZipWriter(std::function<void(std::string_view)> sink) : sink_(std::move(sink)) {}

  /// Starts an entry. The copy of an `original` keeps its checksum, so that damage to
  /// it still shows. `size` matters only in whether it reaches 4 GiB.
  void begin(std::string_view name, std::size_t size, const ZipEntry* original = nullptr) {
    constexpr std::size_t header_size = 30;
    entry_ = {std::string(name), position_, size >= widest, original != nullptr,
              original != nullptr ? original->crc : 0};
    std::string extra = entry_.is_large ? field(zip64_tag, number(0, 8) + number(0, 8)) : "";
    const std::size_t unpadded = position_ + header_size + name.size() + extra.size() + field(0, "").size();
    extra += field(padding_tag, std::string((zip_alignment - unpadded % zip_alignment) % zip_alignment, '\0'));
    const std::size_t stated_size = entry_.is_large ? widest : 0;
    put("PK\3\4" + description(0, stated_size, extra) + entry_.name + extra);
  }

  void write(std::string_view bytes) {
    if (!entry_.is_copy && !bytes.empty()) entry_.crc = checksum_of(bytes, entry_.crc);
    entry_.size += bytes.size();
    put(bytes);
  }

  void end() {
    const std::string size = number(entry_.size, entry_.is_large ? 8 : 4);
    put("PK\7\10" + number(entry_.crc, 4) + size + size);

    std::string wide = entry_.size >= widest ? number(entry_.size, 8) + number(entry_.size, 8) : "";
    if (entry_.offset >= widest) wide += number(entry_.offset, 8);
    const std::string extra = wide.empty() ? "" : field(zip64_tag, wide);
    // The comment's length, the disk and the attributes are all 0.
    directory_ += "PK\1\2" + number(zip64_version, 2) + description(entry_.crc, std::min(entry_.size, widest), extra) +
                  std::string(10, '\0') + number(std::min(entry_.offset, widest), 4) + entry_.name + extra;
    ++count_;
  }

  /// Writes the directory, and its end both in the form of zip64 and in the old one.
  void finish() {
    constexpr std::size_t rest_of_zip64_end = 44;
    constexpr std::size_t most_in_old_end = 0xffff;
    const std::size_t start = position_;
    put(directory_);
    const std::size_t end = position_;
    put("PK\6\6" + number(rest_of_zip64_end, 8) + number(zip64_version, 2) + number(zip64_version, 2) + number(0, 8) +
        number(count_, 8) + number(count_, 8) + number(directory_.size(), 8) + number(start, 8));
    put("PK\6\7" + number(0, 4) + number(end, 8) + number(1, 4));
    const std::string count = number(std::min(count_, most_in_old_end), 2);
    put("PK\5\6" + number(0, 4) + count + count + number(std::min(directory_.size(), widest), 4) +
        number(std::min(start, widest), 4) + number(0, 2));
  }

private:
  /// A field of 32 bits that holds this stands for one of zip64.
  static constexpr std::size_t widest = 0xffffffffU;
  static constexpr std::size_t plain_version = 20;
  static constexpr std::size_t zip64_version = 45;
  static constexpr std::size_t zip64_tag = 1;
  /// `FB`, as PyTorch has it.
  static constexpr std::size_t padding_tag = 0x4246;

  struct Entry {
    std::string name;
    std::size_t offset = 0;
    bool is_large = false;
    bool is_copy = false;
    std::uint32_t crc = 0;
    std::size_t size = 0;
  };

  /// Little-endian.
  static std::string number(std::size_t value, std::size_t width) {
    std::string bytes;
    for (std::size_t i = 0; i < width; ++i) bytes += static_cast<char>(value >> (8 * i));
    return bytes;
  }
  static std::string field(std::size_t tag, const std::string& data) {
    return number(tag, 2) + number(data.size(), 2) + data;
  }

  /// What the local header and the directory both say of the entry.
  std::string description(std::uint32_t crc, std::size_t size, const std::string& extra) const {
    constexpr std::size_t sizes_follow_data = 1U << 3;
    constexpr std::size_t utf8_name = 1U << 11;
    constexpr std::size_t stored = 0;
    constexpr std::size_t first_of_january_1980 = 0x21U << 16;
    return number(entry_.is_large || entry_.offset >= widest ? zip64_version : plain_version, 2) +
           number(sizes_follow_data | utf8_name, 2) + number(stored, 2) + number(first_of_january_1980, 4) +
           number(crc, 4) + number(size, 4) + number(size, 4) + number(entry_.name.size(), 2) + number(extra.size(), 2);
  }

  void put(std::string_view bytes) {
    sink_(bytes);
    position_ += bytes.size();
  }

  std::function<void(std::string_view)> sink_;
  Entry entry_;
  std::string directory_;
  std::size_t position_ = 0;
  std::size_t count_ = 0;
};

} // namespace graft::detail
