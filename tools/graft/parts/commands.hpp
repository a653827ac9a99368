// What the compiled library offers graft's own programs besides `compiled_driver`.
#pragma once

#include <graft/cli/driver.hpp>
#include <string>

namespace graft::program {

/// `bare_driver`, for a source that does not compile the commands.
Driver compiled_bare_driver(std::string name);

} // namespace graft::program
