// The back end that runs ops with libtorch.
#include "parts.hpp"

#include <graft/adapters/libtorch.hpp>

graft::Backend graft::program::libtorch_backend() {
  Backend backend = builtin_backend();
  backend.dispatcher = libtorch_dispatcher();
  return backend;
}
