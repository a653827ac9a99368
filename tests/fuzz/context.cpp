#include <fuzz/target.hpp>
#include <graft/passes/stock_ops.hpp>

const graft::Context& graft::fuzz::context() {
  static const Context stock = *Context::make(stock_ops);
  return stock;
}
