// The entries of a zip archive as mapped memory.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <filesystem>
#include <functional>
#include <graft/io/file/mapped_file.hpp>
#include <graft/io/file/zip_directory.hpp>
#include <graft/support/arena.hpp>
#include <memory>
#include <vector>
#include <zlib.h>

namespace graft::detail {

/// The boundary on which PyTorch starts the data of every entry.
inline constexpr std::size_t zip_alignment = 64;
/// How much of a mapped file is read before its pages are given back.
inline constexpr std::size_t resident_window = std::size_t{8} << 20;

/// The checksum of `bytes`, which follow those that have the checksum `before`.
inline std::uint32_t checksum_of(std::string_view bytes, std::uint32_t before = 0) {
  return static_cast<std::uint32_t>(crc32_z(before, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
}

struct ZipEntry {
  enum class Verdict : std::uint8_t { unread, intact, damaged };

  std::string_view name;
  std::string_view bytes;
  /// As the archive records it.
  std::uint32_t crc = 0;
  mutable Verdict verdict = Verdict::unread;

  std::uint32_t checksum() const { return checksum_of(bytes); }

  /// The first call reads every byte. Threads may call it at once.
  Status verify() const {
    const std::atomic_ref<Verdict> shared(verdict);
    if (shared.load() == Verdict::unread) shared.store(checksum() == crc ? Verdict::intact : Verdict::damaged);
    return is_known_damaged() ? failure("the archive's entry ", name, " is damaged: the checksum is wrong") : Status();
  }
  bool is_known_damaged() const { return std::atomic_ref<Verdict>(verdict).load() == Verdict::damaged; }
};

/// Stored entries point into the file. Deflated ones are unpacked into a nameless temporary file, which is mapped too.
class ZipReader {
public:
  static Result<ZipReader> open(MappedFile file) {
    ZipReader reader;
    reader.file_ = std::move(file);
    if (Status read = reader.read_entries(); !read) return read.error();
    return reader;
  }

  /// In the archive's order, without those of folders.
  Span<const ZipEntry> entries() const { return entries_; }

  /// The limit on what is unpacked from a file of this size; it is never below `allowance`.
  std::size_t most_unpacked(std::size_t allowance) const {
    constexpr std::size_t most_growth = 200;
    return std::max(allowance, most_growth * file_.bytes().size());
  }

  /// How many mapped bytes follow those of the entry.
  std::size_t readable_after(const ZipEntry& entry) const {
    const char* end = entry.bytes.data() + entry.bytes.size();
    for (const std::string_view mapped : {file_.bytes(), unpacked_.bytes()}) {
      const char* limit = mapped.data() + mapped.size();
      if (std::less()(mapped.data(), end) && std::less()(end, limit)) return static_cast<std::size_t>(limit - end);
    }
    return 0;
  }

  void release_pages() const {
    file_.release_pages();
    unpacked_.release_pages();
  }

private:
  static constexpr std::size_t unpack_allowance = std::size_t{1} << 30;

  struct Unpacked {
    std::size_t entry;
    std::size_t offset;
    std::size_t size;
  };
  struct Scratch {
    Descriptor file;
    std::vector<Unpacked> parts;
    std::size_t size = 0;
  };

  Status read_entries() {
    const Result<std::vector<ZipRecord>> records = read_zip_directory(file_.bytes());
    if (!records) return records.error();
    if (Status small = check_unpacked_size(*records); !small) return small;
    entries_.reserve(records->size());
    Scratch scratch;
    std::size_t passed = 0;
    std::size_t released = 0;
    for (const ZipRecord& record : *records) {
      const Span<char> name = names_.copy(Span(record.name));
      std::replace(name.begin(), name.end(), '\\', '/');
      const std::string_view path(name.data(), name.size());
      if (path.ends_with('/')) continue;
      entries_.push_back({path, {}, record.crc});
      if (Status read = read_entry(record, scratch); !read)
        return failure("its entry ", path, ' ', read.error().message);
      passed += record.packed_size;
      if (passed > file_.bytes().size()) return failure("its entries overlap");
      // Reading a header brings in the pages around it.
      if (passed - released > resident_window) {
        released = passed;
        release_pages();
      }
    }
    return map_unpacked(scratch);
  }

  Status check_unpacked_size(Span<const ZipRecord> records) const {
    const std::size_t limit = most_unpacked(unpack_allowance);
    std::size_t total = 0;
    for (const ZipRecord& record : records) {
      if (record.method != Z_DEFLATED) continue;
      if (record.size > limit - total)
        return failure("it unpacks past the limit of ", limit, " bytes for an archive of this size");
      total += record.size;
    }
    return {};
  }

  Status read_entry(const ZipRecord& record, Scratch& scratch) {
    if (record.encrypted) return failure("is encrypted");
    if (record.method != 0 && record.method != Z_DEFLATED) {
      return failure("is compressed by method ", record.method, "; only deflate can be read");
    }
    const Result<std::string_view> packed = packed_bytes(file_.bytes(), record);
    if (!packed) return packed.error();
    if (record.method == Z_DEFLATED) return unpack(*packed, record, scratch);
    if (record.packed_size != record.size) return failure("has two different sizes");
    entries_.back().bytes = *packed;
    return {};
  }

  Status unpack(std::string_view packed, const ZipRecord& record, Scratch& scratch) const {
    if (record.size == 0) return {};
    const auto no_room = [] { return failure("cannot be unpacked into a temporary file: ", system_message()); };
    if (!scratch.file) scratch.file = temporary_file();
    if (!scratch.file) return no_room();

    constexpr std::size_t piece_size = resident_window / 8;
    std::string buffer(std::min(record.size + 1, piece_size), '\0');
    z_stream stream{};
    int state = inflateInit2(&stream, -MAX_WBITS);
    const std::unique_ptr<z_stream, int (*)(z_stream*)> cleanup(&stream, inflateEnd);
    std::uint32_t crc = 0;
    std::size_t done = 0;
    while (state == Z_OK && done <= record.size) {
      const auto offered = static_cast<uInt>(std::min(packed.size(), piece_size));
      stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(packed.data()));
      stream.avail_in = offered;
      stream.next_out = reinterpret_cast<Bytef*>(buffer.data());
      stream.avail_out = static_cast<uInt>(buffer.size());
      state = inflate(&stream, Z_NO_FLUSH);
      packed.remove_prefix(offered - stream.avail_in);
      const std::string_view piece(buffer.data(), buffer.size() - stream.avail_out);
      if (!scratch.file.write_at(scratch.size + done, piece)) return no_room();
      crc = checksum_of(piece, crc);
      done += piece.size();
      if (record.size > piece_size) release_pages();
    }
    if (state != Z_STREAM_END || done != record.size || crc != record.crc)
      return failure("is damaged: it does not unpack");
    scratch.parts.push_back({entries_.size() - 1, scratch.size, record.size});
    scratch.size += (record.size + zip_alignment - 1) / zip_alignment * zip_alignment;
    return {};
  }

  static Descriptor temporary_file() {
    std::error_code unset;
    const std::filesystem::path folder = std::filesystem::temp_directory_path(unset);
    std::string path = (unset ? "/tmp" : folder) / "graft-XXXXXX";
    Descriptor file(::mkstemp(path.data()));
    if (file) ::unlink(path.c_str());
    return file;
  }

  Status map_unpacked(const Scratch& scratch) {
    if (scratch.parts.empty()) return {};
    Result<MappedFile> mapped = MappedFile::map(scratch.file);
    if (!mapped) return mapped.error();
    unpacked_ = *std::move(mapped);
    for (const Unpacked& part : scratch.parts) {
      entries_[part.entry].bytes = unpacked_.bytes().substr(part.offset, part.size);
      entries_[part.entry].verdict = ZipEntry::Verdict::intact;
    }
    return {};
  }

  MappedFile file_;
  MappedFile unpacked_;
  Arena names_;
  std::vector<ZipEntry> entries_;
};

} // namespace graft::detail
