// The entries of a zip archive as mapped memory.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <functional>
#include <graft/io/mapped_file.hpp>
#include <graft/support/arena.hpp>
#include <graft/support/result.hpp>
#include <memory>
#include <minizip/unzip.h>
#include <span>
#include <string>
#include <string_view>
#include <vector>
#include <zlib.h>

namespace graft::detail {

/// The boundary on which PyTorch starts the data of every entry.
inline constexpr std::size_t zip_alignment = 64;
/// How much of a mapped file is read before its pages are given back.
inline constexpr std::size_t resident_window = std::size_t{8} << 20;

struct ZipEntry {
  std::string_view name;
  std::string_view bytes;
  /// As the archive records it.
  std::uint32_t crc = 0;

  /// Reads every byte.
  bool is_intact() const { return crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()) == crc; }
};

/// Lets minizip read from memory.
struct ZipInput {
  std::string_view bytes;
  std::size_t position = 0;

  zlib_filefunc64_def functions() {
    zlib_filefunc64_def table{};
    table.opaque = this;
    table.zopen64_file = [](void* self, const void*, int) { return self; };
    table.zread_file = [](void* self, void*, void* buffer, uLong wanted) -> uLong {
      ZipInput& input = *static_cast<ZipInput*>(self);
      const std::size_t count = std::min<std::size_t>(wanted, input.bytes.size() - input.position);
      // minizip reads its headers byte by byte.
      if (count == 1) *static_cast<char*>(buffer) = input.bytes[input.position];
      else std::memcpy(buffer, input.bytes.data() + input.position, count);
      input.position += count;
      return count;
    };
    table.ztell64_file = [](void* self, void*) -> ZPOS64_T { return static_cast<ZipInput*>(self)->position; };
    table.zseek64_file = [](void* self, void*, ZPOS64_T offset, int origin) -> long {
      ZipInput& input = *static_cast<ZipInput*>(self);
      if (origin != ZLIB_FILEFUNC_SEEK_SET) {
        offset += origin == ZLIB_FILEFUNC_SEEK_CUR ? input.position : input.bytes.size();
      }
      if (offset > input.bytes.size()) return -1;
      input.position = offset;
      return 0;
    };
    table.zclose_file = table.zerror_file = [](void*, void*) { return 0; };
    return table;
  }
};

/// Stored entries point into the file. Deflated ones are unpacked into a nameless temporary file, which is mapped too.
class ZipReader {
public:
  /// Entries may unpack to this many bytes, or to `most_growth` times the size of the file if that is more.
  static constexpr std::size_t unpack_allowance = std::size_t{1} << 30;
  static constexpr std::size_t most_growth = 200;

  static Result<ZipReader> open(MappedFile file) {
    ZipReader reader;
    reader.file_ = std::move(file);
    if (Status read = reader.read_entries(); !read) return read.error();
    return reader;
  }

  /// In the archive's order, without those of folders.
  std::span<const ZipEntry> entries() const { return entries_; }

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
  struct Close {
    void operator()(void* zip) const { unzClose(zip); }
  };

  Status read_entries() {
    ZipInput input{file_.bytes()};
    zlib_filefunc64_def functions = input.functions();
    const std::unique_ptr<void, Close> zip(unzOpen2_64("", &functions));
    if (!zip) return failure("it is a truncated or damaged zip archive: the directory at its end is missing");
    Scratch scratch;
    std::string name(std::size_t{1} << 16, '\0');
    std::size_t resident = 0;
    for (int step = unzGoToFirstFile(zip.get()); step != UNZ_END_OF_LIST_OF_FILE; step = unzGoToNextFile(zip.get())) {
      unz_file_info64 info{};
      if (step != UNZ_OK ||
          unzGetCurrentFileInfo64(zip.get(), &info, name.data(), name.size(), nullptr, 0, nullptr, 0) != UNZ_OK) {
        return failure("its zip directory is damaged");
      }
      std::replace(name.data(), name.data() + info.size_filename, '\\', '/');
      const std::string_view path = names_.copy(std::string_view(name.data(), info.size_filename));
      if (path.ends_with('/')) continue;
      entries_.push_back({path, {}, static_cast<std::uint32_t>(info.crc)});
      if (Status read = read_entry(zip.get(), info, scratch); !read) {
        return failure("its entry ", path, ' ', read.error().message);
      }
      // Reading a header brings in the pages around it.
      if ((resident += info.compressed_size) > resident_window) {
        resident = 0;
        release_pages();
      }
    }
    return map_unpacked(scratch);
  }

  Status read_entry(unzFile zip, const unz_file_info64& info, Scratch& scratch) {
    if ((info.flag & 1) != 0) return failure("is encrypted");
    const bool stored = info.compression_method == 0;
    if (!stored && info.compression_method != Z_DEFLATED) {
      return failure("is compressed by method ", info.compression_method, "; only deflate can be read");
    }
    if (unzOpenCurrentFile(zip) != UNZ_OK) return failure("has a damaged header");
    const std::size_t offset = unzGetCurrentFileZStreamPos64(zip);
    const std::size_t size = file_.bytes().size();
    if (offset > size || info.compressed_size > size - offset) return failure("reaches past the end of the file");
    if (!stored) return unpack(zip, info.uncompressed_size, scratch);
    if (info.compressed_size != info.uncompressed_size) return failure("has two different sizes");
    entries_.back().bytes = file_.bytes().substr(offset, info.compressed_size);
    return {};
  }

  Status unpack(unzFile zip, std::size_t size, Scratch& scratch) const {
    const std::size_t limit = std::max(unpack_allowance, most_growth * file_.bytes().size());
    if (size > limit || scratch.size > limit - size) {
      return failure("unpacks past the limit of ", limit, " bytes for an archive of this size");
    }
    if (!scratch.file) scratch.file = temporary_file();
    if (!scratch.file) return failure("cannot be unpacked into a temporary file: ", system_message());
    std::string buffer(std::clamp<std::size_t>(size, 1, resident_window / 8), '\0');
    std::size_t done = 0;
    for (int count = 0; (count = unzReadCurrentFile(zip, buffer.data(), static_cast<unsigned>(buffer.size()))) > 0;) {
      const std::string_view piece(buffer.data(), static_cast<std::size_t>(count));
      if (!scratch.file.write_at(scratch.size + done, piece)) {
        return failure("cannot be unpacked into a temporary file: ", system_message());
      }
      done += piece.size();
      if (size > buffer.size()) release_pages();
    }
    if (done != size || unzCloseCurrentFile(zip) != UNZ_OK) return failure("is damaged: it does not unpack");
    if (size > 0) scratch.parts.push_back({entries_.size() - 1, scratch.size, size});
    scratch.size += (size + zip_alignment - 1) / zip_alignment * zip_alignment;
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
    }
    return {};
  }

  MappedFile file_;
  MappedFile unpacked_;
  Arena names_;
  std::vector<ZipEntry> entries_;
};

} // namespace graft::detail
