// Says which nodes a pass is to change.
#pragma once

#include <functional>
#include <graft/graph/id.hpp>

namespace graft::detail {

using NodeTest = std::function<bool(NodeId)>;

inline bool every_node(NodeId) { return true; }

} // namespace graft::detail
