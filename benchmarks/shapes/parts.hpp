// What the sources of the shapes benchmark, which compile side by side, give one another.
#pragma once

#include <cstddef>
#include <graft/graph/graph.hpp>
#include <graft/rewrite/pipeline.hpp>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace bench {

/// A family of graphs that is extreme in one respect.
struct BadShape {
  std::string_view name;
  std::size_t full_size;
  void (*build)(graft::Graph&, std::size_t size);
};

std::span<const BadShape> bad_shapes();
graft::Context stock_context();
/// The stock passes and fusions, then `verify` and `to_text`.
std::vector<graft::Pass> steps();
graft::Status save(graft::Graph graph, const std::string& path);

} // namespace bench
