// Verifies the entries of a model's archive.
#pragma once

#include <graft/io/file/zip_reader.hpp>
#include <graft/io/model.hpp>
#include <graft/io/pt2/archive.hpp>

namespace graft {
namespace detail {

/// Fails if a check of one of the archive's entries has failed before. It reads none of them.
inline Status check_known_damage(const Model& model) {
  for (const ZipEntry& entry : model.archive().contents.entries) {
    if (entry.is_known_damaged()) return entry.verify();
  }
  return {};
}

} // namespace detail

#ifdef GRAFT_DEFINES_IO
GRAFT_ENTRY Status verify_checksum(const Weight& weight) {
  return weight.entry != nullptr ? weight.entry->verify() : Status();
}
#endif

} // namespace graft
