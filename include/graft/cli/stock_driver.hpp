// The whole `graft` command line from headers alone. It takes minutes to compile, so give it a source file of its own.
#pragma once

#include <graft/cli/stock_parts.hpp>
#include <graft/eval/builtin.hpp>
#include <graft/eval/model_passes.hpp>
#include <string>
#include <utility>

namespace graft {

/// The driver with graft's ops, passes, built-in back end, targets and chips. `program` is the name in its help and its
/// errors.
inline Driver stock_driver(std::string program) {
  return detail::stock_driver(std::move(program), stock_model_passes(), builtin_backend);
}

} // namespace graft
