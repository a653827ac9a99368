// The entries of the core and of the interpreter, the walker of the stock graph, and the declarations of the stock ops.
// They share a source since they share most of their headers. It takes about as long to compile as commands.cpp.
#define GRAFT_DEFINES_CORE
#define GRAFT_DEFINES_EVAL

#include <graft/eval/constants/calculator.hpp>
#include <graft/eval/constants/of_model.hpp>
#include <graft/eval/kernels/builtin_backend.hpp>
#include <graft/eval/passes/folder.hpp>
#include <graft/eval/passes/stock.hpp>
#include <graft/eval/passes/weight_fusions.hpp>
#include <graft/eval/proving/rule_sets.hpp>
#include <graft/eval/rule_testing/rule_sets.hpp>
#include <graft/eval/run/copy_loops.hpp>
#include <graft/eval/run/runtime.hpp>
#include <graft/graph/text/text_reader.hpp>
#include <graft/graph/verify.hpp>
#include <graft/passes/autocast/converter.hpp>
#include <graft/passes/check/checker.hpp>
#include <graft/passes/decompose/decomposer.hpp>
#include <graft/passes/legalize/legalizer.hpp>
#include <graft/passes/partition/outlining.hpp>
#include <graft/passes/partition/partitioner.hpp>
#include <graft/passes/stock/definitions.hpp>
#include <graft/passes/stock/passes.hpp>
#include <graft/passes/stock_ops.hpp>
#include <graft/rewrite/rewrite.hpp>

template graft::detail::OpDefs graft::detail::defs_of<graft::aten::detail::AllOps>();
template graft::detail::OpDefs graft::detail::defs_of<graft::detail::StockOps>();
template graft::Report graft::detail::walk(Graph&, const RuleIndex&, RewriteOptions);
template graft::Result<graft::Report> graft::detail::rewrite_once(Graph&, RuleSpan, RewriteOptions);
template graft::Pass graft::detail::pass_of_rules<graft::Graph>(std::string, std::string, RuleSpan);
