// Writes archives that `torch.export.load` reads.
#pragma once

#include <filesystem>
#include <graft/io/model.hpp>
#include <graft/io/pt2/save_options.hpp>

namespace graft {

/// Saves a model, whole or not at all; `path` may be the file that it came from. The error starts with the path.
///
/// Whatever has not been rewritten is written as it was read. A graph that uses a value before it is made is
/// refused; its types are not verified.
GRAFT_ENTRY Status save_pt2(const Model& model, const std::filesystem::path& path, const SaveOptions& options = {});

} // namespace graft

#ifndef GRAFT_COMPILED
#include <graft/io/models/model_writer.hpp>
#endif
