// The time that a step takes. <chrono> would double the compile time of the standard headers that the core needs.
#pragma once

#include <ctime>

namespace graft::detail {

class Stopwatch {
public:
  Stopwatch() { std::timespec_get(&start_, TIME_UTC); }

  /// Since it was made; never negative, even if the system's clock is set back.
  [[gnu::noinline]] double seconds() const {
    const std::timespec now = Stopwatch().start_;
    const double passed =
        static_cast<double>(now.tv_sec - start_.tv_sec) + static_cast<double>(now.tv_nsec - start_.tv_nsec) / 1e9;
    return passed > 0 ? passed : 0;
  }

private:
  std::timespec start_{};
};

} // namespace graft::detail
