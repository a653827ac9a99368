// The source of a run's random numbers. It has a header of its own since <random> is slow to compile.
#pragma once

#include <random>

namespace graft {

/// What `KernelCall::generator` gives.
struct RandomEngine : std::mt19937_64 {};

} // namespace graft
