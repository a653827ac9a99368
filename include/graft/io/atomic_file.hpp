// A file that appears whole or not at all.
#pragma once

#include <cerrno>
#include <cstddef>
#include <cstdio>
#include <fcntl.h>
#include <filesystem>
#include <graft/io/mapped_file.hpp>
#include <graft/support/result.hpp>
#include <string>
#include <string_view>
#include <sys/stat.h>
#include <system_error>
#include <unistd.h>

namespace graft::detail {

/// Where the path leads, also through a link to a file that does not exist yet.
inline std::filesystem::path place_of(std::filesystem::path path) {
  constexpr int most_links = 40;
  std::error_code error;
  for (int links = 0; links < most_links; ++links) {
    const std::filesystem::path next = std::filesystem::read_symlink(path, error);
    if (error) break;
    path = path.parent_path() / next;
  }
  const std::filesystem::path place = std::filesystem::weakly_canonical(std::filesystem::absolute(path, error), error);
  return error ? path : place;
}

/// Writes a temporary file beside the target, which `commit` renames. Without that, the target stays as it was.
/// After the first failure nothing more is written.
class AtomicFile {
public:
  /// A symbolic link is followed, and a file that is replaced passes on its permissions.
  explicit AtomicFile(const std::filesystem::path& target) : target_(place_of(target)) {
    struct stat existing{};
    const bool exists = ::stat(target_.c_str(), &existing) == 0;
    if (exists && !S_ISREG(existing.st_mode)) {
      status_ = failure("it is a ", S_ISDIR(existing.st_mode) ? "folder" : "pipe or a device", ", not a file");
      return;
    }
    file_ = nameless_file();
    if (!file_ && !take_temporary_name([&](const char* name) {
          file_ = Descriptor(::open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
          return static_cast<bool>(file_);
        }))
      return;
    // Some file systems have no permissions to set.
    if (exists) static_cast<void>(::fchmod(file_.number(), existing.st_mode & 0777));
    buffer_.reserve(buffer_size);
  }
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile() {
    if (!temporary_.empty()) ::unlink(temporary_.c_str());
  }

  const Status& status() const { return status_; }
  std::size_t size() const { return flushed_ + buffer_.size(); }

  void append(std::string_view bytes) {
    if (buffer_.size() + bytes.size() > buffer_size) flush();
    if (bytes.size() > buffer_size) write_through(bytes);
    else buffer_ += bytes;
  }

  /// Replaces bytes that have been appended.
  void overwrite(std::size_t offset, std::string_view bytes) {
    if (offset >= flushed_) {
      bytes.copy(buffer_.data() + (offset - flushed_), size() - offset);
      return;
    }
    if (offset + bytes.size() > flushed_) flush();
    if (status_) check(file_.write_at(offset, bytes));
  }

  Status commit() {
    flush();
    if (status_ && temporary_.empty()) {
      const std::string file = concat(open_files, file_.number());
      take_temporary_name(
          [&](const char* name) { return ::linkat(AT_FDCWD, file.c_str(), AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0; });
    }
    if (status_ && check(file_.close()) && check(std::rename(temporary_.c_str(), target_.c_str()) == 0)) {
      temporary_.clear();
    }
    return status_;
  }

private:
  static constexpr std::size_t buffer_size = std::size_t{1} << 18;

  static constexpr const char* open_files = "/proc/self/fd/";

  /// Where the system has such files, a kill leaves nothing behind.
  Descriptor nameless_file() const {
#ifdef O_TMPFILE
    const std::filesystem::path folder = target_.parent_path() / ".";
    if (::access(open_files, X_OK) == 0)
      return Descriptor(::open(folder.c_str(), O_WRONLY | O_TMPFILE | O_CLOEXEC, 0666));
#endif
    return Descriptor();
  }

  /// `create` gives the file that name, or fails with `errno` set.
  bool take_temporary_name(auto create) {
    for (int attempt = 0; temporary_.empty(); ++attempt) {
      const std::filesystem::path name = target_.parent_path() / concat(".graft-", ::getpid(), '-', attempt, ".tmp");
      if (create(name.c_str())) temporary_ = name;
      else if (!check(errno == EEXIST)) return false;
    }
    return true;
  }

  bool check(bool succeeded) {
    if (!succeeded) status_ = failure("it cannot be written: ", system_message());
    return succeeded;
  }
  void write_through(std::string_view bytes) {
    // Some systems refuse to write 2 GiB at once.
    constexpr std::size_t piece = std::size_t{1} << 30;
    for (std::size_t done = 0; status_ && done < bytes.size(); done += piece) {
      check(file_.write_at(flushed_ + done, bytes.substr(done, piece)));
    }
    flushed_ += bytes.size();
  }
  void flush() {
    write_through(buffer_);
    buffer_.clear();
  }

  std::filesystem::path target_;
  std::filesystem::path temporary_;
  Descriptor file_;
  std::string buffer_;
  std::size_t flushed_ = 0;
  Status status_;
};

inline Status save_text(std::string_view text, const std::filesystem::path& path) {
  AtomicFile file(path);
  file.append(text);
  const Status saved = file.commit();
  return saved ? saved : failure(path.string(), ": ", saved.error().message);
}

/// Whether saving to one would replace the other. Neither need exist.
inline bool is_same_file(const std::filesystem::path& a, const std::filesystem::path& b) {
  return place_of(a) == place_of(b);
}

} // namespace graft::detail
