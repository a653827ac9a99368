// The folder of `partition --regions`.
#pragma once

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <graft/io/pt2/contents.hpp>
#include <system_error>
#include <vector>

namespace graft::detail {

inline std::string region_file_name(std::size_t number) { return concat("region_", number, ".pt2"); }

/// Nothing unless `region_file_name` gives that name.
inline std::optional<std::size_t> region_number(const std::string& name) {
  std::size_t number = 0;
  std::from_chars(name.data() + std::min(name.find('_') + 1, name.size()), name.data() + name.size(), number);
  return name == region_file_name(number) ? std::optional(number) : std::nullopt;
}

/// An archive that graft began, as it does that of a region, has no version of PyTorch.
inline bool may_be_region(const std::filesystem::path& path) {
  std::error_code error;
  if (!std::filesystem::is_regular_file(std::filesystem::symlink_status(path, error))) return false;
  const Result<Contents> contents = read_contents(path);
  if (!contents) return false;
  const Result<JsonDocument> program = read_json(*contents, contents->program_entry());
  return program && program->root()["torch_version"].is_missing();
}

/// The regions in the folder that `count` new ones would not replace. Fails for another file with the name of one.
inline Result<std::vector<std::filesystem::path>> surplus_regions(const std::filesystem::path& folder,
                                                                  std::size_t count) {
  std::vector<std::filesystem::path> surplus;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
    if (region_number(entry->path().filename().string()) >= count) surplus.push_back(entry->path());
  }
  if (error) return failure(folder.string(), ": the folder cannot be read: ", error.message());
  std::ranges::sort(surplus);
  const auto stranger = std::ranges::find_if_not(surplus, may_be_region);
  if (stranger == surplus.end()) return surplus;
  return failure(stranger->string(), ": it is no region, but would pass for one; move it, or choose another folder");
}

} // namespace graft::detail
