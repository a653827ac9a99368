// Writes a zip archive whose entries can be mapped.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <graft/io/atomic_file.hpp>
#include <graft/io/zip_reader.hpp>
#include <graft/support/result.hpp>
#include <minizip/zip.h>
#include <string>
#include <string_view>
#include <utility>

namespace graft::detail {

/// Entries are stored, aligned as PyTorch aligns them, and undated, so that equal contents give equal files.
/// The file appears with `commit`. After the first failure nothing more is written.
class ZipWriter {
public:
  explicit ZipWriter(const std::filesystem::path& path) : file_(path) {
    zlib_filefunc64_def table = functions();
    zip_ = zipOpen2_64("", APPEND_STATUS_CREATE, nullptr, &table);
    failed_ = zip_ == nullptr;
  }
  ZipWriter(const ZipWriter&) = delete;
  ZipWriter& operator=(const ZipWriter&) = delete;
  ~ZipWriter() {
    if (zip_ != nullptr) zipClose(zip_, nullptr);
  }

  bool ok() const { return !failed_ && file_.status(); }

  /// Starts an entry. The copy of an `original` keeps its checksum, so that damage to it still shows.
  /// `size` matters only in whether it reaches 4 GiB.
  void begin(const std::string& name, std::size_t size, const ZipEntry* original = nullptr) {
    constexpr std::size_t header_size = 30;
    constexpr std::size_t zip64_field_size = 20;
    constexpr std::size_t field_header_size = 4;
    constexpr uLong utf8_names = 1U << 11;
    constexpr uLong first_of_january_1980 = 0x21U << 16;
    if (!ok()) return;
    original_ = original;
    const bool large = size >= 0xffffffffU;
    const std::size_t unpadded =
        position_ + header_size + name.size() + field_header_size + (large ? zip64_field_size : 0);
    const std::size_t padding = (zip_alignment - unpadded % zip_alignment) % zip_alignment;
    const char field[field_header_size + zip_alignment] = {'F', 'B', static_cast<char>(padding)};
    zip_fileinfo info{};
    info.dosDate = first_of_january_1980;
    check(zipOpenNewFileInZip4_64(zip_, name.c_str(), &info, field, static_cast<uInt>(field_header_size + padding),
                                  nullptr, 0, nullptr, 0, 0, original != nullptr ? 1 : 0, 0, 0, 0, nullptr, 0, 0,
                                  utf8_names, large ? 1 : 0));
  }

  /// Less than 4 GiB at a time.
  void write(std::string_view bytes) {
    if (ok() && !bytes.empty()) check(zipWriteInFileInZip(zip_, bytes.data(), static_cast<unsigned>(bytes.size())));
  }

  void end() {
    if (!ok()) return;
    if (original_ == nullptr) check(zipCloseFileInZip(zip_));
    else check(zipCloseFileInZipRaw64(zip_, original_->bytes.size(), original_->crc));
  }

  Status commit() {
    if (ok()) check(zipClose(std::exchange(zip_, nullptr), nullptr));
    if (failed_ && file_.status()) return failure("it cannot be written as a zip archive");
    return file_.commit();
  }

private:
  void check(int code) { failed_ = code != ZIP_OK; }

  zlib_filefunc64_def functions() {
    zlib_filefunc64_def table{};
    table.opaque = this;
    table.zopen64_file = [](void* self, const void*, int) { return self; };
    table.zwrite_file = [](void* self, void*, const void* data, uLong size) -> uLong {
      ZipWriter& writer = *static_cast<ZipWriter*>(self);
      const std::string_view bytes(static_cast<const char*>(data), size);
      if (writer.position_ == writer.file_.size()) writer.file_.append(bytes);
      else writer.file_.overwrite(writer.position_, bytes);
      writer.position_ += size;
      return size;
    };
    table.ztell64_file = [](void* self, void*) -> ZPOS64_T { return static_cast<ZipWriter*>(self)->position_; };
    table.zseek64_file = [](void* self, void*, ZPOS64_T offset, int origin) -> long {
      ZipWriter& writer = *static_cast<ZipWriter*>(self);
      if (origin != ZLIB_FILEFUNC_SEEK_SET || offset > writer.file_.size()) return -1;
      writer.position_ = offset;
      return 0;
    };
    table.zclose_file = table.zerror_file = [](void*, void*) { return 0; };
    return table;
  }

  AtomicFile file_;
  std::size_t position_ = 0;
  zipFile zip_ = nullptr;
  const ZipEntry* original_ = nullptr;
  bool failed_ = false;
};

} // namespace graft::detail
