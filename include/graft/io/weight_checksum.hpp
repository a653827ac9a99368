// Whether the bytes of a weight are those that were saved.
#pragma once

#include <graft/io/file/zip_reader.hpp>
#include <graft/io/model.hpp>
#include <graft/io/pt2/archive.hpp>
#include <graft/support/result.hpp>

namespace graft {

/// Fails if the archive's checksum shows that the weight is damaged. Call it before you read `storage` yourself. Only
/// the first call for a payload reads it.
inline Status verify_checksum(const Weight& weight) {
  return weight.entry != nullptr ? weight.entry->verify() : Status();
}

namespace detail {

/// Fails if a check of one of the archive's entries has failed before. It reads none of them.
inline Status check_known_damage(const Model& model) {
  for (const ZipEntry& entry : model.archive().contents.entries) {
    if (entry.is_known_damaged()) return entry.verify();
  }
  return {};
}

} // namespace detail
} // namespace graft
