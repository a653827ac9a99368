// Files that appear whole and together, or not at all.
#pragma once

#include <atomic>
#include <cerrno>
#include <charconv>
#include <csignal>
#include <cstdio>
#include <deque>
#include <fcntl.h>
#include <filesystem>
#include <graft/io/file/file_writer.hpp>
#include <graft/io/file/mapped_file.hpp>
#include <set>
#include <sys/stat.h>
#include <system_error>
#include <unistd.h>
#include <vector>

namespace graft::detail {

/// Where a path leads, also through a link to a file that does not exist yet.
struct Destination {
  std::filesystem::path place;
  /// The descriptor of this process that the path stands for, as `/dev/stdout` does for 1.
  std::optional<int> descriptor{};
};

inline Destination destination_of(std::filesystem::path path) {
  constexpr int most_links = 40;
  std::error_code error;
  std::optional<int> descriptor;
  for (int links = 0; links < most_links; ++links) {
    const std::string name = path.filename().string();
    int number = 0;
    if (std::from_chars(name.data(), name.data() + name.size(), number).ec == std::errc{} &&
        std::filesystem::equivalent(path.parent_path(), "/dev/fd", error))
      descriptor = number;
    const std::filesystem::path next = std::filesystem::read_symlink(path, error);
    if (error) break;
    path = path.parent_path() / next;
  }
  const std::filesystem::path place = std::filesystem::weakly_canonical(std::filesystem::absolute(path, error), error);
  return {error ? path : place, descriptor};
}

/// Whether saving to one would replace the other. Neither need exist.
inline bool is_same_file(const std::filesystem::path& a, const std::filesystem::path& b) {
  std::error_code absent;
  return destination_of(a).place == destination_of(b).place && !std::filesystem::is_character_file(a, absent);
}

/// Each file is written under a temporary name beside its target and synced. Only `commit` changes the targets.
/// A pipe, a device or an open descriptor cannot be replaced, and is written at once.
class OutputFiles {
public:
  OutputFiles() = default;
  OutputFiles(const OutputFiles&) = delete;
  OutputFiles& operator=(const OutputFiles&) = delete;
  ~OutputFiles() { remove_leftovers(); }

  /// `fill` takes a `FileWriter` and gives a `Status`. A symbolic link is followed, and a file that is replaced passes
  /// on its permissions. The error starts with the path.
  Status add(const std::filesystem::path& path, auto&& fill) {
    Change change{path.string()};
    Result<Descriptor> opened = open(path, change);
    if (!opened) return failure(change.name, ": ", opened.error().message);
    FileWriter file(*std::move(opened));
    Status status = fill(file);
    if (status) status = file.finish();
    if (!status) return failure(change.name, ": ", status.error().message);
    if (!change.temporary.empty()) changes_.push_back(std::move(change));
    return {};
  }

  Status add_text(const std::filesystem::path& path, std::string_view text) {
    return add(path, [&](FileWriter& file) {
      file.append(text);
      return Status();
    });
  }

  /// The file goes with `commit`.
  void remove(const std::filesystem::path& path) { changes_.push_back({path.string(), destination_of(path).place}); }

  /// Makes the folder and those above it. Without `commit`, the new ones are removed again.
  Status add_folder(const std::filesystem::path& folder) {
    std::filesystem::path part;
    for (const std::filesystem::path& step : folder) {
      std::error_code error;
      part /= step;
      if (std::filesystem::create_directory(part, error)) note_leftover(part);
      if (error) return failure(folder.string(), ": the folder cannot be made: ", error.message());
    }
    return {};
  }

  /// Whether one of the files went to the process's standard output.
  bool took_standard_output() const { return took_standard_output_; }

  /// Carries out the changes in their order. If one fails, those before it are undone.
  Status commit() {
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    ::pthread_sigmask(SIG_BLOCK, &all, &before);
    Status status = change_all();
    ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
    // The files are in place whether or not their folders can be synced.
    std::set<std::filesystem::path> folders;
    for (const Change& change : std::exchange(changes_, {})) folders.insert(change.target.parent_path());
    for (const std::filesystem::path& folder : folders) {
      if (const Descriptor opened(::open(folder.c_str(), O_RDONLY | O_CLOEXEC)); opened) ::fsync(opened.number());
    }
    return status;
  }

  /// Both may be called by a signal handler.
  bool has_leftovers() const { return newest_.load() != nullptr; }
  void remove_leftovers() {
    for (const Leftover* leftover = newest_.load(); leftover != nullptr; leftover = leftover->older) {
      if (::unlink(leftover->path.c_str()) != 0) ::rmdir(leftover->path.c_str());
    }
    newest_ = nullptr;
  }

private:
  struct Change {
    /// As the caller spelled it.
    std::string name;
    std::filesystem::path target{};
    /// Empty if the target is to be removed.
    std::filesystem::path temporary{};
    /// A second name of the old file, by which it can be put back.
    std::filesystem::path backup{};
    bool is_new = false;
  };
  struct Leftover {
    std::string path;
    const Leftover* older;
  };

  Result<Descriptor> open(const std::filesystem::path& path, Change& change) {
    const Destination destination = destination_of(path);
    change.target = destination.place;
    struct stat existing{};
    const bool exists = ::stat(path.c_str(), &existing) == 0;
    if (!exists && errno != ENOENT) return unwritable();
    if (exists && S_ISDIR(existing.st_mode)) return failure("it is a folder, not a file");
    change.is_new = !exists;
    Descriptor file;
    if (destination.descriptor) {
      took_standard_output_ = took_standard_output_ || *destination.descriptor == STDOUT_FILENO;
      file = Descriptor(::fcntl(*destination.descriptor, F_DUPFD_CLOEXEC, 0));
    } else if (exists && !S_ISREG(existing.st_mode)) {
      file = Descriptor(::open(path.c_str(), O_WRONLY | O_CLOEXEC));
    } else {
      change.temporary = take_temporary_name(change.target, [&](const char* name) {
        file = Descriptor(::open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, exists ? 0600 : 0666));
        return static_cast<bool>(file);
      });
      if (file && exists) inherit_access(file, existing);
    }
    if (!file) return unwritable();
    return file;
  }

  /// Only root may give a file away, and some file systems have no permissions to set.
  static void inherit_access(const Descriptor& file, const struct stat& old) {
    [[maybe_unused]] const bool has_group = ::fchown(file.number(), static_cast<uid_t>(-1), old.st_gid) == 0;
    [[maybe_unused]] const bool has_mode = ::fchmod(file.number(), old.st_mode & 0777) == 0;
    [[maybe_unused]] const bool has_owner = ::fchown(file.number(), old.st_uid, static_cast<gid_t>(-1)) == 0;
  }

  /// `create` makes a file of that name, or fails with `errno` set, in which case the result is empty.
  std::filesystem::path take_temporary_name(const std::filesystem::path& beside, auto create) {
    for (;;) {
      std::filesystem::path name = beside.parent_path() / concat(".graft-", ::getpid(), '-', next_number_++, ".tmp");
      if (create(name.c_str())) return note_leftover(name), name;
      if (errno != EEXIST) return {};
    }
  }

  void note_leftover(const std::filesystem::path& path) {
    newest_ = &leftovers_.emplace_back(Leftover{path.string(), newest_.load()});
  }

  Status change_all() {
    for (std::size_t i = 0; i < changes_.size(); ++i) {
      Change& change = changes_[i];
      const char* const target = change.target.c_str();
      if (!change.is_new && i + 1 < changes_.size())
        change.backup = take_temporary_name(change.target, [&](const char* name) { return ::link(target, name) == 0; });
      if ((change.temporary.empty() ? ::unlink(target) : std::rename(change.temporary.c_str(), target)) == 0) continue;
      const Error error = failure(change.name, ": it cannot be replaced: ", system_message());
      while (i-- > 0) undo(changes_[i]);
      remove_leftovers();
      return error;
    }
    for (const Change& change : changes_) {
      if (!change.backup.empty()) ::unlink(change.backup.c_str());
    }
    newest_ = nullptr;
    return {};
  }

  static void undo(const Change& change) {
    if (change.is_new) ::unlink(change.target.c_str());
    else if (!change.backup.empty()) std::rename(change.backup.c_str(), change.target.c_str());
  }

  std::vector<Change> changes_;
  /// The temporary files and the new folders, linked so that a signal handler can walk them at any time.
  std::deque<Leftover> leftovers_;
  std::atomic<const Leftover*> newest_ = nullptr;
  std::size_t next_number_ = 0;
  bool took_standard_output_ = false;
};

/// Commits what `stage`, which takes `OutputFiles` and gives a `Status`, adds to them.
Status save_files(auto&& stage) {
  OutputFiles files;
  const Status staged = stage(files);
  return staged ? files.commit() : staged;
}

} // namespace graft::detail
