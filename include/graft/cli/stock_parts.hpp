// The driver with all that graft ships, given the parts that take longest to compile.
#pragma once

#include <graft/cli/commands.hpp>
#include <graft/passes/stock_ops.hpp>
#include <graft/passes/targets/stock_targets.hpp>
#include <string>
#include <utility>
#include <vector>

namespace graft::detail {

inline Driver stock_driver(std::string program, std::vector<ModelPass> passes, Backend (*builtin)()) {
  Driver driver = bare_driver(std::move(program));
  driver.add_ops(stock_ops).add_backend("builtin", builtin);
  for (ModelPass& pass : passes) driver.add_pass(std::move(pass));
  for (AnyTarget& target : stock_targets()) driver.add_target(std::move(target));
  for (const Chip& chip : chips::all) driver.add_chip(chip);
  return driver;
}

} // namespace graft::detail
