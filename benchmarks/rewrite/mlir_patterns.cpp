// The six rules in MLIR's C++, under the greedy driver and in one walk. They check only what is needed to match: no
// aliasing, no strides, no inference of types.
#include "mlir_peer.hpp"

#include <llvm/ADT/TypeSwitch.h>

namespace bench {
namespace {

using mlir::RewriterBase;

bool fuse_addmm(aten::AddmmOp op, RewriterBase& rewriter) {
  auto t = op.getMat2().getDefiningOp<aten::TOp>();
  if (!t || op.getBeta() != 1 || op.getAlpha() != 1) return false;
  rewriter.replaceOpWithNewOp<aten::LinearOp>(op, op.getType(), op.getInput(), t.getInput(), op.getBias());
  if (t->use_empty()) rewriter.eraseOp(t);
  return true;
}

bool fuse_mm(aten::MmOp op, RewriterBase& rewriter) {
  auto t = op.getMat2().getDefiningOp<aten::TOp>();
  if (!t) return false;
  rewriter.replaceOpWithNewOp<aten::LinearOp>(op, op.getType(), op.getInput(), t.getInput(), mlir::Value{});
  if (t->use_empty()) rewriter.eraseOp(t);
  return true;
}

bool drop_clone(aten::CloneOp op, RewriterBase& rewriter) {
  if (op.getMemoryFormatAttr()) return false;
  rewriter.replaceOp(op, op.getInput());
  return true;
}

bool unsafe_view_to_reshape(aten::UnsafeViewOp op, RewriterBase& rewriter) {
  rewriter.replaceOpWithNewOp<aten::ReshapeOp>(op, op.getType(), op.getInput(), op.getSizeAttr());
  return true;
}

bool merge_views(aten::ViewOp op, RewriterBase& rewriter) {
  auto inner = op.getInput().getDefiningOp<aten::ViewOp>();
  if (!inner) return false;
  rewriter.modifyOpInPlace(op, [&] { op.getInputMutable().assign(inner.getInput()); });
  if (inner->use_empty()) rewriter.eraseOp(inner);
  return true;
}

bool drop_statistics(aten::NativeLayerNormOp op, RewriterBase& rewriter) {
  if (!op.getMean().use_empty() || !op.getRstd().use_empty()) return false;
  auto norm = rewriter.create<aten::LayerNormOp>(op.getLoc(), op.getOutput().getType(), op.getInput(),
                                                 op.getNormalizedShapeAttr(), op.getWeight(), op.getBias(),
                                                 op.getEpsAttr(), rewriter.getBoolAttr(true));
  rewriter.replaceAllUsesWith(op.getOutput(), norm.getResult());
  rewriter.eraseOp(op);
  return true;
}

/// Makes a pattern, rooted at `Op`, of one of the functions above.
template <class Op, bool (*Apply)(Op, RewriterBase&)>
struct Pattern final : mlir::OpRewritePattern<Op> {
  using mlir::OpRewritePattern<Op>::OpRewritePattern;

  mlir::LogicalResult matchAndRewrite(Op op, mlir::PatternRewriter& rewriter) const override {
    return mlir::success(Apply(op, rewriter));
  }
};

void add_patterns(mlir::RewritePatternSet& patterns, Rules rules) {
  patterns.add<Pattern<aten::AddmmOp, fuse_addmm>, Pattern<aten::MmOp, fuse_mm>, Pattern<aten::CloneOp, drop_clone>,
               Pattern<aten::UnsafeViewOp, unsafe_view_to_reshape>, Pattern<aten::ViewOp, merge_views>,
               Pattern<aten::NativeLayerNormOp, drop_statistics>>(patterns.getContext());
  if (rules == Rules::thousand) add_extra_patterns(patterns);
}

/// No worklist and no listener: its author knows that one pass in order is enough.
class WalkPeer final : public MlirPeer {
public:
  void rewrite() override {
    mlir::IRRewriter rewriter(&context());
    for (mlir::Operation& any : llvm::make_early_inc_range(body().front())) {
      rewriter.setInsertionPoint(&any);
      llvm::TypeSwitch<mlir::Operation*>(&any)
          .Case([&](aten::ViewOp op) { merge_views(op, rewriter); })
          .Case([&](aten::AddmmOp op) { fuse_addmm(op, rewriter); })
          .Case([&](aten::MmOp op) { fuse_mm(op, rewriter); })
          .Case([&](aten::UnsafeViewOp op) { unsafe_view_to_reshape(op, rewriter); })
          .Case([&](aten::NativeLayerNormOp op) { drop_statistics(op, rewriter); })
          .Case([&](aten::CloneOp op) { drop_clone(op, rewriter); });
    }
  }
};

} // namespace

std::unique_ptr<Peer> make_greedy_peer(Rules rules) { return std::make_unique<GreedyPeer>(add_patterns, rules); }
std::unique_ptr<Peer> make_walk_peer() { return std::make_unique<WalkPeer>(); }

} // namespace bench
