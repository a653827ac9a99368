// The back end that runs ops with libtorch.
#include <graft/adapters/libtorch.hpp>
#include <graft/eval/builtin.hpp>
#include <libtorch/backend.hpp>

graft::Backend graft::program::libtorch_backend() {
  Backend backend = builtin_backend();
  backend.dispatcher = libtorch_dispatcher();
  return backend;
}
