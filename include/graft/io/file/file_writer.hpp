// Writes a file, a pipe or a device from its start to its end.
#pragma once

#include <algorithm>
#include <cerrno>
#include <graft/io/file/mapped_file.hpp>
#include <unistd.h>

namespace graft::detail {

/// What `errno` says of an output.
inline Error unwritable() { return failure("it cannot be written: ", system_message()); }

/// After the first failure nothing more is written.
class FileWriter {
public:
  explicit FileWriter(Descriptor file) : file_(std::move(file)) {}

  const Status& status() const { return status_; }

  void append(std::string_view bytes) {
    if (buffer_.size() + bytes.size() > buffer_size) flush();
    if (bytes.size() > buffer_size) write_through(bytes);
    else buffer_ += bytes;
  }

  /// Returns once the bytes are on the disk, if there is one behind the descriptor.
  Status finish() {
    flush();
    if (status_ && ::fsync(file_.number()) != 0 && errno != EINVAL && errno != ENOTSUP) status_ = unwritable();
    if (status_ && !file_.close()) status_ = unwritable();
    return status_;
  }

private:
  static constexpr std::size_t buffer_size = std::size_t{1} << 18;

  void write_through(std::string_view bytes) {
    // Some systems refuse to write 2 GiB at once.
    constexpr std::size_t longest_piece = std::size_t{1} << 30;
    while (status_ && !bytes.empty()) {
      const ssize_t count = ::write(file_.number(), bytes.data(), std::min(bytes.size(), longest_piece));
      if (count > 0) bytes.remove_prefix(static_cast<std::size_t>(count));
      else if (count == 0 || errno != EINTR) status_ = unwritable();
    }
  }
  void flush() {
    write_through(buffer_);
    buffer_.clear();
  }

  Descriptor file_;
  std::string buffer_;
  Status status_;
};

} // namespace graft::detail
