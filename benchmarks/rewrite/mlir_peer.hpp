// What the MLIR peers share.
#pragma once

#include "mlir_dialect.hpp"
#include "peer.hpp"

#include <mlir/IR/OwningOpRef.h>
#include <mlir/IR/PatternMatch.h>
#include <mlir/Rewrite/FrozenRewritePatternSet.h>

namespace bench {

/// Holds the graph, in a context without threads. MLIR's verifier runs in `result`, outside the timed part.
class MlirPeer : public Peer {
public:
  MlirPeer();
  void build(const Graph& graph) override;
  Graph result() const override;

protected:
  mlir::MLIRContext& context() { return context_; }
  mlir::Region& body() { return graph_->getBody(); }

private:
  mlir::MLIRContext context_{mlir::MLIRContext::Threading::DISABLED};
  mlir::OwningOpRef<aten::GraphOp> graph_;
};

/// The greedy driver, tuned for speed. The patterns are frozen, and so PDL is compiled, before the timed part.
class GreedyPeer final : public MlirPeer {
public:
  GreedyPeer(void (*add_patterns)(mlir::RewritePatternSet&, Rules), Rules rules);
  void rewrite() override;

private:
  mlir::FrozenRewritePatternSet patterns_;
};

// Both are written by spell_extra_rules.py.
void add_extra_patterns(mlir::RewritePatternSet& patterns);
std::string extra_pdl_patterns();

} // namespace bench
