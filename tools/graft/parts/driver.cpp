#include <graft/cli/driver.hpp>
#include <graft/passes/stock_ops.hpp>
#include <graft/passes/targets/stock_targets.hpp>
#include <parts.hpp>

int graft::program::run(int argc, char** argv, const std::function<Result<Backend>()>& libtorch) {
  return Driver(*Context::make(stock_ops), program::stock_passes(),
                {{"builtin", program::builtin_backend}, {"libtorch", libtorch}}, stock_targets())
      .run(argc, argv);
}
