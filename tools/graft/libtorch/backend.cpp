// The back end that runs ops with libtorch.
#include <graft/adapters/libtorch.hpp>
#include <parts.hpp>

graft::Backend graft::program::libtorch_backend() {
  Backend backend = builtin_backend();
  backend.dispatcher = libtorch_dispatcher();
  return backend;
}
