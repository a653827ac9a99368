// The driver with all that graft ships, given the parts that take longest to compile.
#pragma once

#include <algorithm>
#include <graft/cli/commands.hpp>
#include <graft/passes/stock_ops.hpp>
#include <graft/passes/targets/stock_targets.hpp>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace graft::detail {

inline OptionsRead options_read_by_stock_pass(std::string_view name) {
  constexpr std::string_view folding[] = {"fold", "fuse", "conv_batch_norm", "sibling_linears"};
  const bool folds = std::ranges::count(folding, name) > 0;
  return {.backend = folds || name == "decompose" || name == "legalize", .fold = folds, .target = name == "legalize"};
}

inline Driver stock_driver(std::string program, std::vector<ModelPass> passes, Backend (*builtin)()) {
  Driver driver = bare_driver(std::move(program));
  driver.add_ops(stock_ops).add_backend("builtin", builtin);
  for (ModelPass& pass : passes) {
    const OptionsRead reads = options_read_by_stock_pass(pass.name);
    driver.add_pass(std::move(pass), reads);
  }
  for (AnyTarget& target : stock_targets()) driver.add_target(std::move(target));
  for (const Chip& chip : chips::all) driver.add_chip(chip);
  return driver;
}

} // namespace graft::detail
