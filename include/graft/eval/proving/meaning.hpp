// The meaning of a primitive op: the shape of its result, and its element at an index.
#pragma once

#include <graft/eval/proving/scene.hpp>
#include <graft/graph/infer/draft.hpp>

namespace graft::detail::proof {

/// A call whose meaning is asked for. A meaning may assume only what every legal call meets.
struct MeantCall {
  Scene& scene;
  Formulas& f;
  const OpInfo& op;
  Call call;
  /// That of the first result.
  Dtype dtype;
  /// A meaning that gives none leaves the call to the op's definition or family. If it gives fewer than the op has, the
  /// others have no meaning.
  std::vector<SymbolicTensor> results{};
  /// Why the call is to have no meaning at all.
  std::string_view objection{};

  const Arg& operator[](auto which) const { return call[which]; }
  const SymbolicTensor& tensor(auto which) const { return scene.tensor(call[which]); }
  Size size(auto which) const { return call[which].as_size(); }

  void assume_same(Size a, Size b) const { scene.assume(f.same(a, b)); }
  void assume_at_most(Size a, Size b) const { scene.assume(f.at_most(a, b)); }
  void give(Sizes shape, Elements at) { results.push_back({dtype, shape, std::move(at)}); }

  Shape broadcast(Sizes a, Sizes b) const {
    if (a.size() < b.size()) std::swap(a, b);
    Shape shape(a);
    for (std::size_t dim = 0; dim < b.size(); ++dim) {
      Size& size = shape[a.size() - b.size() + dim];
      scene.assume(f.either(f.same(size, b[dim]), f.either(f.same(size, 1), f.same(b[dim], 1))));
      if (b[dim] != 1) size = if_one(size, b[dim], size);
    }
    return shape;
  }

  /// That of all the tensors among the arguments.
  Shape broadcast_shape() const {
    Shape shape;
    for (const Arg& arg : call.args) shape = broadcast(shape, arg.shape());
    return shape;
  }

  void assume_broadcasts_to(Sizes shape, Sizes wider) const {
    void_unless(shape.size() <= wider.size());
    for (std::size_t dim = 0; dim < shape.size(); ++dim)
      scene.assume(f.either(f.same(shape[dim], 1), f.same(shape[dim], wider.last(shape.size())[dim])));
  }
};

/// Who refuses a call whose ranks and dims do not fit.
enum class RankCheck : bool { by_dim_map, by_meaning };

struct Meaning {
  void (*give)(MeantCall&) = nullptr;
  RankCheck check = RankCheck::by_dim_map;
};

/// They lie here and not in the declarations for the reason that kernels do: nobody else is to compile them.
class Meanings {
public:
  void add(const Operators auto& meant, void (*give)(MeantCall&), RankCheck check = RankCheck::by_dim_map) {
    for (const OpDef* op : OpDefs(meant.def)) by_op_[op] = {give, check};
  }

  /// The dim maps or the definitions of these ops single out some values, such as a size of 1, which they take no
  /// symbol for.
  void distrust(const Operators auto& defined) { distrusted_.append(OpDefs(defined.def)); }
  bool distrusts(const OpDef& op) const { return lean::contains(distrusted_, &op); }

  /// A synonym, and the copy of a view, mean what their original does. Null if there is none.
  const Meaning* find(const OpDef& op) const { return by_op_.find(op.original != nullptr ? op.original : &op); }

private:
  HashMap<const OpDef*, Meaning> by_op_;
  Vector<const OpDef*> distrusted_;
};

} // namespace graft::detail::proof
