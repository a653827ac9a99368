// What a command may write to.
#pragma once

#include <graft/io/file/output_files.hpp>
#include <vector>

namespace graft::detail {

/// Refuses an output that would replace one of `kept`, or another output. Empty names are passed over.
inline Status check_outputs(const std::vector<std::string>& outputs, std::vector<std::string> kept = {}) {
  for (const std::string& path : outputs) {
    if (path.empty()) continue;
    if (path == "-")
      return failure("a file cannot go to standard output as `-`; write /dev/stdout, or `./-` for a file of that name");
    for (const std::string& other : kept) {
      if (!other.empty() && is_same_file(path, other))
        return failure(path, ": the command names this file twice, and would replace it");
    }
    kept.push_back(path);
  }
  return {};
}

} // namespace graft::detail
