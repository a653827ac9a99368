// The graft program with libtorch linked.
#include <graft/cli/driver.hpp>
#include <libtorch/backend.hpp>

int main(int argc, char** argv) {
  return graft::compiled_driver("graft").add_backend("libtorch", graft::program::libtorch_backend).run(argc, argv);
}
