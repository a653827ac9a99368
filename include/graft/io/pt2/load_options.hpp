// The choices in loading an archive.
#pragma once

#include <string>

namespace graft {

/// What `load_pt2` reads.
struct LoadOptions {
  /// Which of the archive's programs; by default the one called `model`, or the only one. Saving keeps the others.
  std::string program{};
};

} // namespace graft
