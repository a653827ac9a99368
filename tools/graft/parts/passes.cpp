#include <graft/eval/model_passes.hpp>
#include <parts.hpp>

std::vector<graft::ModelPass> graft::program::stock_passes() { return stock_model_passes(); }
