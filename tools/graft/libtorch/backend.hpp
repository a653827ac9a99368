// The libtorch back end, which is compiled once for the program and the tests.
#pragma once

#include <graft/eval/backend.hpp>

namespace graft::program {

Backend libtorch_backend();

} // namespace graft::program
