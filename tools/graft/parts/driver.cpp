#include <graft/cli/stock_parts.hpp>
#include <parts.hpp>

graft::Driver graft::compiled_driver(std::string program) {
  return detail::stock_driver(std::move(program), program::stock_passes(), program::builtin_backend);
}
