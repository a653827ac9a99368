// One source, since each of the three would spend half its time on the same headers.
#include <graft/eval/builtin_kernels.hpp>
#include <graft/eval/model_passes.hpp>
#include <graft/passes/aten_definitions.hpp>
#include <parts.hpp>

graft::Definitions graft::program::aten_definitions() { return graft::aten_definitions(); }

graft::Backend graft::program::builtin_backend() { return detail::with_builtin_kernels(program::aten_definitions()); }

std::vector<graft::ModelPass> graft::program::stock_passes() { return stock_model_passes(); }
