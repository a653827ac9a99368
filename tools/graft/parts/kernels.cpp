#include <graft/eval/builtin_kernels.hpp>
#include <parts.hpp>

graft::Backend graft::program::builtin_backend() { return detail::with_builtin_kernels(program::aten_definitions()); }
