// The entries of the interpreter, with its kernels, the passes that compute, and `holds`.
#define GRAFT_DEFINES_EVAL

#include <graft/eval/kernels/builtin_backend.hpp>
#include <graft/eval/passes/folder.hpp>
#include <graft/eval/passes/stock.hpp>
#include <graft/eval/passes/weight_fusions.hpp>
#include <graft/eval/rule_testing/rule_sets.hpp>
#include <graft/eval/run/copy_loops.hpp>
#include <graft/eval/run/runtime.hpp>
