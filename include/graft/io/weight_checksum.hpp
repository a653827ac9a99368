// Whether the bytes of a weight are those that were saved.
#pragma once

#include <graft/io/model.hpp>

namespace graft {

/// Fails if the archive's checksum shows that the weight is damaged. Call it before you read `storage` yourself. Only
/// the first call for a payload reads it.
GRAFT_ENTRY Status verify_checksum(const Weight& weight);

} // namespace graft

#ifndef GRAFT_COMPILED
#include <graft/io/pt2/checksums.hpp>
#endif
