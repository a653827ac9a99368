#include "parts.hpp"

#include <graft/graph/text.hpp>
#include <graft/graph/verify.hpp>
#include <graft/passes/fusion_passes.hpp>
#include <graft/passes/passes.hpp>

namespace bench {
namespace {

using graft::Report, graft::Result;

Result<Report> run_verify(graft::Graph& graph) {
  const std::vector<graft::Error> errors = graft::verify(graph);
  if (!errors.empty()) return errors.front();
  return Report{};
}

Result<Report> run_to_text(graft::Graph& graph) {
  if (graft::to_text(graph).empty()) return graft::Error{"the text is empty"};
  return Report{};
}

} // namespace

std::vector<graft::Pass> steps() {
  std::vector<graft::Pass> all = graft::stock_passes();
  const std::vector<graft::Pass> fusions = graft::fusion_passes();
  all.insert(all.end(), fusions.begin(), fusions.end());
  all.push_back({"verify", "", run_verify});
  all.push_back({"to_text", "", run_to_text});
  return all;
}

} // namespace bench
