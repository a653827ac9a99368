#pragma once

#include <ctime>

namespace bench {

/// The CPU time of this thread. That of the process moves in whole ticks while a CPU timer is set.
inline double cpu_seconds() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return static_cast<double>(now.tv_sec) + static_cast<double>(now.tv_nsec) * 1e-9;
}

} // namespace bench
