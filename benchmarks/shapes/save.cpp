#include "parts.hpp"

#include <graft/io/new_model.hpp>
#include <graft/io/save_pt2.hpp>
#include <utility>

graft::Status bench::save(graft::Graph graph, const std::string& path) {
  return graft::save_pt2(graft::to_model(std::move(graph)), path);
}
