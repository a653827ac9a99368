// Reads the archives of `torch.export.save`.
#pragma once

#include <filesystem>
#include <graft/io/model.hpp>
#include <graft/io/pt2/load_options.hpp>

namespace graft {

/// Loads a .pt2 file with the types that it records; `verify` checks them. The error starts with the path.
///
/// A node whose op is not in `context`, or does not fit its declaration, becomes an unknown op. Nothing is unpickled or
/// evaluated. The file stays mapped while the model or a copy of its graph lives, and must not be overwritten in place.
GRAFT_ENTRY Result<Model> load_pt2(const Context& context, const std::filesystem::path& path,
                                   const LoadOptions& options = {});

} // namespace graft

#ifndef GRAFT_COMPILED
#include <graft/io/pt2/model_reader.hpp>
#endif
