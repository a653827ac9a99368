// Loads and saves a model as an archive or as text, whichever the file is.
#pragma once

#include <filesystem>
#include <graft/io/load_pt2.hpp>
#include <graft/io/new_model.hpp>
#include <graft/io/save_pt2.hpp>

namespace graft {

/// Loads a .pt2 archive, or a graph as text, whose caller then passes every input. It goes by the content, not the
/// name; `-` is a text on standard input. The error starts with the path; one in a text has three lines, as in
/// `from_text`.
GRAFT_ENTRY Result<Model> load_model(const Context& context, const std::filesystem::path& path,
                                     const LoadOptions& options = {});

/// Saves the graph as text if the name ends in `.graft` or `.txt`, and otherwise is `save_pt2`. A text holds no
/// weights, so a model that has some is refused. The archive's guards become assertions there.
GRAFT_ENTRY Status save_model(const Model& model, const std::filesystem::path& path, const SaveOptions& options = {});

} // namespace graft

#ifndef GRAFT_COMPILED
#include <graft/io/models/files.hpp>
#endif
