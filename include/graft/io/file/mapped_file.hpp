// Files as read-only memory.
#pragma once

#include <cerrno>
#include <fcntl.h>
#include <filesystem>
#include <graft/support/result.hpp>
#include <sys/mman.h>
#include <sys/stat.h>
#include <system_error>
#include <unistd.h>

namespace graft::detail {

/// What `errno` says.
inline std::string system_message() { return std::generic_category().message(errno); }

/// Says that this fresh memory is about to be filled, which is quicker in large pages where the system has them.
inline void prefer_large_pages([[maybe_unused]] void* start, [[maybe_unused]] std::size_t size) {
#ifdef MADV_HUGEPAGE
  constexpr std::size_t large_page = std::size_t{2} << 20;
  if (std::align(large_page, large_page, start, size) != nullptr) ::madvise(start, size, MADV_HUGEPAGE);
#endif
}

/// Owns a file descriptor; false if opening failed.
class Descriptor {
public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() { close(); }

  explicit operator bool() const { return number_ >= 0; }
  int number() const { return number_; }

  /// False, with `errno` set, if the system reports a failed write only now.
  bool close() { return number_ < 0 || ::close(std::exchange(number_, -1)) == 0; }

  /// Writes all of `bytes`; false, with `errno` set, if it cannot.
  bool write_at(std::size_t offset, std::string_view bytes) const {
    while (!bytes.empty()) {
      const ssize_t count = ::pwrite(number_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
      if (count < 0 && errno == EINTR) continue;
      if (count <= 0) return false;
      bytes.remove_prefix(static_cast<std::size_t>(count));
      offset += static_cast<std::size_t>(count);
    }
    return true;
  }

private:
  int number_;
};

/// The bytes stay valid when the object is moved, and when the file is renamed, replaced or removed.
class MappedFile {
public:
  MappedFile() = default;
  MappedFile(MappedFile&& other) noexcept
      : start_(std::exchange(other.start_, nullptr)), size_(std::exchange(other.size_, 0)) {}
  MappedFile& operator=(MappedFile&& other) noexcept {
    std::swap(start_, other.start_);
    std::swap(size_, other.size_);
    return *this;
  }
  ~MappedFile() {
    if (start_ != nullptr) ::munmap(start_, size_);
  }

  static Result<MappedFile> open(const std::filesystem::path& path) {
    // Without O_NONBLOCK, opening a pipe waits for a writer.
    const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    if (!file) return failure("it cannot be opened: ", system_message());
    return map(file);
  }

  static Result<MappedFile> map(const Descriptor& file) {
    struct stat status{};
    if (::fstat(file.number(), &status) != 0) return failure("it cannot be read: ", system_message());
    if (S_ISDIR(status.st_mode)) return failure("it is a folder, not a file");
    if (!S_ISREG(status.st_mode)) return failure("it is a pipe or a device, not a file");
    MappedFile mapped;
    if (status.st_size == 0) return mapped;
    mapped.size_ = static_cast<std::size_t>(status.st_size);
    // FUSE refuses a shared mapping of a file that it does not cache.
    void* start = ::mmap(nullptr, mapped.size_, PROT_READ, MAP_PRIVATE, file.number(), 0);
    if (start == MAP_FAILED) return failure("it cannot be mapped: ", system_message());
    mapped.start_ = start;
    return mapped;
  }

  std::string_view bytes() const { return {static_cast<const char*>(start_), size_}; }

  /// Takes the pages out of resident memory. They come back when they are read.
  void release_pages() const {
    if (start_ != nullptr) ::madvise(start_, size_, MADV_DONTNEED);
  }

private:
  void* start_ = nullptr;
  std::size_t size_ = 0;
};

} // namespace graft::detail
