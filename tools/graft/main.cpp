// The graft program: the driver with the stock ops and passes.
#include <graft/cli/driver.hpp>
#include <graft/passes/passes.hpp>

int main(int argc, char** argv) {
  return graft::Driver(*graft::Context::make(graft::stock_ops), graft::stock_passes()).run(argc, argv);
}
