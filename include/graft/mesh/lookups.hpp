// Builds a lookup on a mesh, with the nodes around it that bring ids and rows into its form.
#pragma once

#include <algorithm>
#include <graft/define/steps.hpp>
#include <graft/graph/graph.hpp>
#include <graft/graph/infer/draft.hpp>
#include <graft/mesh/refs.hpp>
#include <graft/mesh/windows.hpp>
#include <graft/support/byte_text.hpp>
#include <graft/types/type_text.hpp>
#include <limits>
#include <vector>

namespace graft::meshes {

/// A vector mesh as the numbers that a rule can hold.
struct Site {
  /// From what `numbers` gave, once a rule has passed it to a function.
  Site(const Ints& numbers)
      : cores(numbers[0]), subcores(numbers[1]), lanes(numbers[2]), vmem(numbers[3]), hbm(numbers[4]) {}

  /// The mesh as a list, for the right side of a rule.
  static auto numbers(const Mesh& mesh) {
    const Chip& chip = mesh.chip();
    return list(mesh.shape()[0].count, mesh.shape()[1].count, chip.sparse.lanes, chip.sparse.vmem_bytes,
                chip.hbm_bytes);
  }

  std::int64_t cores;    ///< The cores of the mesh.
  std::int64_t subcores; ///< The subcores of each core.
  std::int64_t lanes;    ///< The lanes of each subcore.
  std::int64_t vmem;     ///< The bytes of a subcore's VMEM.
  std::int64_t hbm;      ///< The bytes of HBM.
};

/// The arguments of a lookup that bear only on its gradient.
struct GradientOptions {
  Arg padding = -1;         ///< The `padding_idx` of `embedding`.
  Arg by_frequency = false; ///< Its `scale_grad_by_freq`.
  Arg sparse = false;       ///< Its `sparse`.
};

/// Builds the ops of `mesh_ops` for a table and its ids, in a function on the right side of a rule, and chooses their
/// windows. Each function gives `None` after making the builder fail with the reason.
class Lookup {
public:
  /// Makes the builder fail unless a mesh can look these ids up in this table.
  Lookup(const Value& table, const Value& ids, const Site& site)
      : build_(&table.builder()), table_(table), ids_(ids), site_(site) {
    const std::int64_t most_rows = table.rank() > 0 ? table.size(0).range().high : 0;
    const std::size_t bytes = byte_size(table.dtype());
    if (table.rank() == 0) build_->fail("its table has no rows");
    if (!dtypes::indices.contains(ids.dtype())) build_->fail("it selects by a mask, not by ids");
    if (bytes == 0) build_->fail("its dtype is unknown");
    if (bytes > 4)
      build_->fail(detail::placing::Refusal(Reason::dtype_too_wide, to_string(table.dtype()), 8 * bytes).message());
    if (most_rows > largest_id)
      build_->fail(detail::concat("its table has ", to_string(table.size(0)),
                                  " rows, which may be more than int32 counts",
                                  table.size(0).is_constant() ? "" : "; export it with Dim(max=...)"));
  }

  /// Negative ids count from the end, as they do in `index` and `index_put`.
  Lookup wrapping() const {
    Lookup other = *this;
    if (!build_->status()) return other;
    const Value is_negative = aten::lt_scalar(ids_, 0);
    other.ids_ = aten::where(is_negative, aten::add(ids_, size_of(table_, 0)), ids_);
    return other;
  }

  /// `table[ids]`.
  Value rows(const GradientOptions& gradient = {}) const {
    if (!build_->status()) return failed();
    const Value matrix = as_matrix(table_);
    const Value gathered = call(MeshGather::def, {matrix, narrowed(flat(ids_))},
                                {gradient.padding, gradient.by_frequency, gradient.sparse});
    return ids_.rank() == 1 && table_.rank() == 2 ? gathered : aten::view(gathered, selection());
  }

  /// The offsets followed by the number of ids. It adds PyTorch's checks of them, which a placed op cannot make: any
  /// run of its bags is a call of it too.
  Value checked_bounds(const Value& offsets) const {
    const Value bounds = aten::cat(list(offsets, id_count_like(offsets)));
    assert_all(aten::eq_scalar(aten::slice(offsets, 0, 0, 1), 0), "the offsets must start at 0");
    assert_all(aten::le(offsets, aten::slice(bounds, 0, 1)), "the offsets must ascend within the indices");
    if (ids_.size(0).range().high > largest_id && bounds.dtype() != Dtype::i32)
      assert_all(aten::le_scalar(bounds, largest_id), "int32 cannot count the indices");
    return bounds;
  }

  /// `offsets` are where the bags start; if `is_closed`, the last is where they end.
  Value bags(const Value& offsets, bool is_closed, const Value& weights, const Arg& mode, const Arg& ignored,
             const GradientOptions& gradient) const {
    using aten::detail::BagMode, aten::detail::has_packed_rows;
    if (ids_.rank() != 1) build_->fail("its ids are no vector");
    if (!build_->status()) return failed();
    Value ids = ids_;
    Value bounds = checked_bounds(offsets);
    if (is_closed) {
      // PyTorch heeds a closing offset only where it sums whole rows directly. Elsewhere the last bag takes the rest.
      const BagMode how{mode.as_int()};
      const bool is_direct = how != BagMode::max && ignored.is_none() && has_packed_rows(table_) &&
                             (weights.is_none() || has_packed_rows(weights));
      const Value closing = aten::slice(offsets, 0, -1);
      const Value end = aten::slice(bounds, 0, -1);
      bounds = is_direct ? offsets : aten::cat(list(aten::slice(offsets, 0, 0, -1), end));
      if (is_direct && how == BagMode::sum) ids = ids_before(closing);
      // Such a mean would divide by ids that it does not sum.
      if (is_direct && how == BagMode::mean)
        assert_all(aten::eq(closing, end), "the last offset of a mean must be the number of indices");
    }
    ids = narrowed(ids);
    return call(MeshGatherBags::def, {table_, ids, narrowed(bounds), weights, mode, ignored},
                {gradient.by_frequency, gradient.sparse});
  }

  /// The table with `values`, which are broadcast to `table[ids]`, added there. Narrow floats are summed in float32.
  Value plus(const Value& values, const Arg& ignored = none) const {
    const Dtype dtype = table_.dtype();
    if (dtype != Dtype::f32 && dtype != Dtype::i32 && !is_narrow_float(dtype))
      build_->fail(detail::placing::Refusal(Reason::cannot_add, to_string(dtype)).message());
    if (!build_->status()) return failed();
    const Value matrix = as_matrix(widened(table_));
    const Value ids = narrowed(flat(ids_));
    const Value spread = widened(aten::expand(values, selection()));
    const Value added = aten::reshape(spread, std::vector{size_of(ids, 0), size_of(matrix, 1)});
    const Value sum = cast(call(MeshScatterAdd::def, {matrix, ids, added, ignored, 1}), dtype);
    return table_.rank() == 2 ? sum : aten::view(sum, sizes_of(table_));
  }

private:
  static constexpr std::int64_t largest_id = std::numeric_limits<std::int32_t>::max();

  Value failed() const { return build_->value(none); }

  Value size_of(const Value& x, std::size_t dim) const {
    return x.size(dim).is_constant() ? build_->value(x.size(dim)) : aten::sym_size(x, dim);
  }
  std::vector<Value> sizes_of(const Value& x, std::size_t first = 0) const {
    std::vector<Value> sizes;
    sizes.reserve(x.rank());
    for (std::size_t dim = first; dim < x.rank(); ++dim) sizes.push_back(size_of(x, dim));
    return sizes;
  }
  /// The shape of `table[ids]`.
  std::vector<Value> selection() const {
    std::vector<Value> sizes = sizes_of(ids_);
    for (const Value& size : sizes_of(table_, 1)) sizes.push_back(size);
    return sizes;
  }

  /// A vector of the number of ids, in the dtype of `offsets`.
  Value id_count_like(const Value& offsets) const {
    return (*build_)(aten::full, list(1), size_of(ids_, 0), "dtype"_a = offsets.dtype(),
                     "device"_a = device_of(offsets));
  }

  /// The ids with a harmless one for each that follows the closing offset, since those may hold anything.
  Value ids_before(const Value& closing) const {
    const Value positions =
        (*build_)(aten::arange, size_of(ids_, 0), "dtype"_a = closing.dtype(), "device"_a = device_of(closing));
    return aten::masked_fill(ids_, aten::ge(positions, closing), 0);
  }

  static void assert_all(const Value& conditions, std::string_view message) {
    aten::assert_async_msg(aten::all(conditions), message);
  }

  static Value flat(const Value& x) { return x.rank() == 1 ? x : aten::flatten(x); }
  static Value as_matrix(const Value& x) {
    return x.rank() == 2 ? x : x.rank() == 1 ? aten::unsqueeze(x, 1) : aten::flatten(x, 1);
  }
  /// It saturates, so that an id which is out of range stays so.
  static Value narrowed(const Value& x) {
    return x.dtype() == Dtype::i32 ? x : cast(aten::clamp(x, -largest_id, largest_id), Dtype::i32);
  }

  /// Puts the arguments that say how it runs between `args` and `last`.
  Value call(const OpDef& def, SmallVector<Arg, 12> args, const SmallVector<Arg, 3>& last = {}) const {
    using detail::placing::parts_of, detail::placing::Window, detail::placing::Windowed;
    const OpInfo* op = build_->store().context().find(def);
    if (op == nullptr) return build_->fail(detail::concat(def.name(), " is not in the context"));
    if (!build_->status()) return failed();
    const std::size_t at_mesh = args.size();
    for (const Ints& pair : {Ints{site_.cores, site_.subcores}, Ints{1, 1}, Ints{site_.vmem, site_.hbm}})
      args.push_back(build_->value(pair));
    args.append(last);
    if (const Result<ResultTypes> types = infer_types(build_->store(), *op, args); !types)
      return build_->fail(types.error().message);
    const Windowed windowed(*op, {op->parameters, args});
    if (const std::int64_t least = windowed.hbm_bytes(&Range::low); least > site_.hbm)
      return build_->fail(detail::concat("its tensors take ",
                                         detail::decimal_byte_text(static_cast<std::size_t>(least)), ", but HBM has ",
                                         detail::decimal_byte_text(static_cast<std::size_t>(site_.hbm))));
    // A sum leaves half of each VMEM to VMEM_SHARED, and each core sees all its ids.
    const std::optional<Window> window =
        windowed.sums() ? windowed.best_window(site_.subcores, site_.lanes, site_.vmem / 2)
                        : windowed.best_window(site_.cores * site_.subcores, site_.lanes, site_.vmem);
    if (!window) return build_->fail(detail::concat("no window fits in ", site_.vmem, " bytes of VMEM"));
    if (windowed.sums()) {
      const std::int64_t fitting = site_.subcores * (site_.vmem - windowed.vmem_bytes(*window)) / (4 * window->columns);
      args[at_mesh - 1] = std::clamp<std::int64_t>(parts_of(table_.size(0).range().high, site_.cores), 1, fitting);
    }
    args[at_mesh + 1] = build_->value(Ints{window->length, window->columns});
    return build_->call(*op, args);
  }

  Builder* build_;
  Value table_;
  Value ids_;
  Site site_;
};

} // namespace graft::meshes
