#include "parts.hpp"

#include <graft/passes/stock_ops.hpp>

graft::Context bench::stock_context() { return *graft::Context::make(graft::stock_ops); }
