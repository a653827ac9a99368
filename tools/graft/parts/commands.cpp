// The commands, and the entries that read and write files.
#define GRAFT_DEFINES_IO

#include "commands.hpp"

#include <graft/cli/stock_driver.hpp>
#include <graft/io/models/files.hpp>
#include <graft/io/models/model_writer.hpp>
#include <graft/io/models/mutations.hpp>
#include <graft/io/models/regions.hpp>
#include <graft/io/pt2/checksums.hpp>
#include <graft/io/pt2/empty_archive.hpp>
#include <graft/io/pt2/model_reader.hpp>

graft::Driver graft::compiled_driver(std::string program) { return stock_driver(std::move(program)); }

graft::Driver graft::program::compiled_bare_driver(std::string name) { return bare_driver(std::move(name)); }
