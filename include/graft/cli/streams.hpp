// How a command ends, and where it writes.
#pragma once

#include <iostream>
#include <unistd.h>

namespace graft {

/// The exit status of a command.
enum class Exit : int {
  done = 0,
  no = 1,       ///< The work was done, and the answer is no.
  bad_input = 2 ///< Also wrong usage, and an output that cannot be written.
};

/// The standard streams, or others in their place.
struct Streams {
  std::ostream* out = &std::cout;
  std::ostream* err = &std::cerr;
  /// Whether `err` is a terminal, on which progress is shown.
  bool terminal = ::isatty(STDERR_FILENO) != 0;
};

} // namespace graft
