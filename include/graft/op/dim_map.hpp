// How the dims of an op's operands and results hang together. Shapes follow from it, and so do the ways to split a
// call.
#pragma once

#include <graft/op/axis.hpp>
#include <graft/op/call.hpp>
#include <graft/op/effects.hpp>
#include <graft/support/is_null.hpp>

namespace graft {

/// What happens to a call when a factor is cut into pieces.
enum class Role : std::uint8_t {
  kept,     ///< Pieces of the operands that have it give the pieces of the results. The others are broadcast along it.
  reduced,  ///< Pieces give partial results, to be joined by the combiner.
  windowed, ///< A piece of the results needs the overlapping window of the operands.
  indexed,  ///< The values of another operand select along it.
  whole     ///< It cannot be cut.
};

/// How the partial results of a reduced factor are joined.
enum class Combiner : std::uint8_t { sum, product, mean, max, min, any, all };

/// Result position `i` reads the operand positions `i * stride - padding + k * dilation` for `k < kernel`.
/// Those outside the operand read `fill`.
struct Window {
  Size kernel = 1;
  Size stride = 1;
  Size dilation = 1;
  Size padding = 0;
  double fill = 0;
};

/// A loop of the op. The size of a windowed factor is that in the results.
struct Factor {
  Size size;
  Role role = Role::kept;
  Combiner combiner = Combiner::sum;
  Window window{};
};

/// An argument by position or by name, or one item of a list argument.
class Slot {
public:
  constexpr Slot(std::integral auto position, std::optional<std::size_t> item = {})
      : position_(static_cast<std::size_t>(position)), item_(item) {}
  constexpr Slot(const char* name, std::optional<std::size_t> item = {}) : name_(name), item_(item) {}

  /// `in` gives the argument or the item; `None` for an item that the list lacks.
  constexpr std::size_t position(const Call& call) const { return name_ != nullptr ? call.position(name_) : position_; }
  constexpr std::optional<std::size_t> item() const { return item_; }
  constexpr const Arg& in(const Call& call) const {
    const Arg& arg = call[position(call)];
    if (!item_) return arg;
    return *item_ < arg.items().size() ? arg.items()[*item_] : none;
  }

private:
  std::size_t position_ = 0;
  const char* name_ = nullptr;
  std::optional<std::size_t> item_;
};

/// Filled in by an op's `DimRule`. A tensor argument that the rule does not describe is needed whole.
class DimMap {
public:
  struct Operand {
    std::size_t argument = 0;
    std::optional<std::size_t> item;
    Axes axes;
    /// It is added to the reduction, so only one of the partial results may include it.
    bool addend = false;
    /// Its sizes may be 1 where those of the axes are not.
    bool is_broadcast = false;
  };

  struct Output {
    Axes axes;
    /// The whole type, for a result that is not described by axes.
    std::optional<Type> type;
  };

  /// An integer argument that differs from piece to piece.
  struct PieceArgument {
    enum class Meaning : std::uint8_t {
      extent, ///< The size of the axis in the piece.
      padding ///< 0 once the axis is cut, since each piece is then given its window with the fill in it.
    };
    std::size_t argument = 0;
    std::optional<std::size_t> item;
    Axis axis;
    Meaning meaning = Meaning::extent;
  };

  /// A map for inference alone, which keeps nothing but the results. `dim_map` gives all that a rule describes.
  constexpr explicit DimMap(const Call& call) : call_(&call) {}
  /// False if only the shapes of the results are asked for, so that a rule may spare itself the finer factors.
  constexpr bool wants_factors() const { return wants_factors_; }

  /// New factors, each as the axis that consists of it.
  constexpr Axis kept(Size size) { return add(size, Role::kept); }
  constexpr Axis reduced(Size size, Combiner combiner) { return add(size, Role::reduced, combiner); }
  constexpr Axis windowed(Size result_size, Window window) { return add(result_size, Role::windowed, {}, &window); }
  constexpr Axis indexed(Size size) { return add(size, Role::indexed); }
  constexpr Axis whole(Size size) { return add(size, Role::whole); }
  constexpr Axes kept(Sizes shape) { return add_each(shape, Role::kept); }
  constexpr Axes whole(Sizes shape) { return add_each(shape, Role::whole); }

  /// Describes a tensor argument, and fails if its shape does not fit. `None` and plain numbers are passed over.
  constexpr void operand(Slot slot, const Axes& axes) { describe(slot, axes, false); }

  /// Describes a tensor argument that is broadcast to `axes`.
  constexpr void broadcast(Slot slot, const Axes& axes) { describe(slot, axes, true); }

  /// The axes that a tensor of `shape` has when it is broadcast to `axes`.
  constexpr Axes broadcast_axes(Sizes shape, const Axes& axes) const {
    Axes own(Span<const Axis>(axes).last(lean::min(shape.size(), axes.size())));
    for (std::size_t dim = 0; dim < own.size(); ++dim) {
      if (shape[dim] == 1 && own[dim].size() != 1) own[dim] = {};
    }
    return own;
  }

  /// Describes a bias: broadcast to `axes`, and added once after the reduction.
  constexpr void addend(Slot slot, const Axes& axes) {
    const std::size_t before = operands_.size();
    broadcast(slot, axes);
    if (operands_.size() > before) operands_.back().addend = true;
  }

  /// Describes the next result. A list result is described item by item.
  constexpr void result(const Axes& axes) { add_result(axes); }
  /// Describes the next result as having the axes of a tensor argument, which must be described already.
  constexpr void result_like(Slot slot) {
    const Operand* const described = lean::find(operands_, slot.position(*call_), &Operand::argument);
    if (described != operands_.end()) result(described->axes);
    else result(whole(slot.in(*call_).shape()));
  }
  /// Gives the whole type of the next result, which must outlive the map: a size, a condition, a subgraph's output.
  /// `axes`, if there are any, replace its shape, and make it contiguous if it has strides.
  constexpr void typed_result(const Type& type, const Axes& axes = {}) { add_result(axes).type = type; }

  /// Scaling all of `names` (separated by spaces) by one number scales the first result by it, and sums distribute.
  constexpr void linear_in(std::string_view names) { linear_.push_back(call_->position_bits(names)); }

  /// The integer at `slot` is the size of `axis`.
  constexpr void extent(Slot slot, const Axis& axis) { vary(slot, axis, PieceArgument::Meaning::extent); }
  /// The integer list `slot` holds the sizes of `axes`.
  constexpr void extents(Slot slot, const Axes& axes) {
    const std::size_t position = slot.position(*call_);
    for (std::size_t dim = 0; wants_factors_ && dim < axes.size(); ++dim) extent({position, dim}, axes[dim]);
  }
  /// The integer at `slot` is the padding of the windowed `axis`.
  constexpr void padding(Slot slot, const Axis& axis) { vary(slot, axis, PieceArgument::Meaning::padding); }

  /// Makes every factor so far whole: for a call that, with its arguments, draws random numbers.
  constexpr void keep_whole() {
    for (Factor& factor : factors_) factor.role = Role::whole;
  }

  /// Refuses the call; the first complaint is kept. With a slot, the text goes on from the argument's name.
  constexpr void fail(const char* complaint, std::optional<Slot> slot = {}) {
    if (failed()) return;
    complaint_ = complaint;
    if (slot && slot->position(*call_) < call_->args.size()) culprit_ = call_->parameters[slot->position(*call_)].name;
  }

  /// What `fail` was told; `culprit` is the argument's name.
  constexpr bool failed() const { return complaint_ != nullptr; }
  constexpr std::string_view complaint() const { return failed() ? complaint_ : ""; }
  constexpr std::string_view culprit() const { return culprit_; }

  /// The results that the rule has described, in its order.
  constexpr Span<const Output> results() const { return results_; }

  /// The product of its factors.
  constexpr Size size(const Axis& axis) const { return axis.size(); }
  [[gnu::noinline]] constexpr Shape shape(const Axes& axes) const {
    Shape sizes;
    for (const Axis& axis : axes) sizes.emplace_back() = axis.size();
    return sizes;
  }

private:
  friend class CallDims;

  constexpr Axis add(Size size, Role role, Combiner combiner = {}, const Window* window = nullptr) {
    Axis axis;
    make_factor(axis, size, role, combiner, window);
    return axis;
  }
  [[gnu::noinline]] constexpr Axes add_each(Sizes shape, Role role) {
    Axes axes;
    for (const Size size : shape) make_factor(axes.emplace_back(), size, role, {}, nullptr);
    return axes;
  }
  [[gnu::noinline]] constexpr void make_factor(Axis& axis, Size size, Role role, Combiner combiner,
                                               const Window* window) {
    axis.size_ = size;
    axis.is_windowed_ = role == Role::windowed;
    if (wants_factors_ || !size.is_constant() || size.form().constant < 0) keep_factor(axis, role, combiner, window);
  }
  [[gnu::noinline]] constexpr void keep_factor(Axis& axis, Role role, Combiner combiner, const Window* window) {
    if (axis.size().range().high < 0) fail("a size is negative");
    if (!wants_factors_) return;
    axis.list(factors_.size());
    factors_.push_back({axis.size(), role, combiner, axis.is_windowed_ ? *window : Window{}});
  }

  [[gnu::noinline]] constexpr void describe(const Slot& slot, const Axes& all, bool broadcasts) {
    const Arg& arg = slot.in(*call_);
    if (!arg.is_tensor()) return;
    const Sizes shape = arg.type()->shape;
    if (shape.size() > all.size() && broadcasts) return fail("has too many dims", slot);
    if (shape.size() != all.size() && !broadcasts) return fail("has the wrong rank", slot);
    const Axis* axis = all.end() - shape.size();
    for (const Size size : shape) {
      if (size != axis->size() && !axis->is_windowed_ && !(broadcasts && size == 1) &&
          equal(size, axis->size()) == Truth::no)
        return fail("has a size that does not fit the other arguments", slot);
      ++axis;
    }
    if (wants_factors_) keep_operand(slot, broadcasts ? shape : Sizes{}, all, shape.size());
  }
  /// The axes are the last `rank` of `all`, but for those along which `broadcast_shape` is broadcast.
  [[gnu::noinline]] constexpr void keep_operand(const Slot& slot, Sizes broadcast_shape, const Axes& all,
                                                std::size_t rank) {
    Operand& operand = operands_.emplace_back();
    operand.argument = slot.position(*call_);
    operand.item = slot.item();
    operand.is_broadcast = !broadcast_shape.empty();
    if (broadcast_shape.empty()) operand.axes.append(Span<const Axis>(all).last(rank));
    else operand.axes = broadcast_axes(broadcast_shape, all);
  }
  [[gnu::noinline]] constexpr Output& add_result(const Axes& axes) {
    // The axes may be those of an earlier result, which adding one can move.
    if (!results_.empty()) results_.push_back({axes, {}});
    else results_.emplace_back().axes.append(axes);
    return results_.back();
  }
  constexpr void vary(Slot slot, const Axis& axis, PieceArgument::Meaning meaning) {
    if (!slot.in(*call_).is_none() && wants_factors_)
      piece_arguments_.push_back({slot.position(*call_), slot.item(), axis, meaning});
  }

  /// Once the rule has run, whether each axis that it has described lists all its factors.
  constexpr bool lists_all_factors() const {
    const auto lists = [](const auto& tensor) { return lean::all_of(tensor.axes, &Axis::is_listed_); };
    return lean::all_of(operands_, lists) && lean::all_of(results_, lists);
  }

  /// Null once the rule has run.
  const Call* call_;
  bool wants_factors_ = false;
  const char* complaint_ = nullptr;
  std::string_view culprit_;
  SmallVector<Output, 3> results_;
  SmallVector<Factor, 8> factors_;
  SmallVector<Operand, 3> operands_;
  SmallVector<PieceArgument, 4> piece_arguments_;
  SmallVector<std::uint64_t, 2> linear_;
};

/// An op's dim map as a function of its arguments. Make it constexpr, so that the compiler can use it too.
using DimRule = void (*)(const Call&, DimMap&);

/// All that a dim map says of one call.
class CallDims : public DimMap {
public:
  /// Runs the rule. `linear_sets` are those of the declaration, or null.
  constexpr CallDims(const Call& call, DimRule rule, const char* linear_sets) : DimMap(call) {
    wants_factors_ = true;
    if (detail::is_null(rule)) fail("it has no dim map");
    else rule(call, *this);
    for (std::string_view sets = !detail::is_null(linear_sets) ? linear_sets : ""; !sets.empty();)
      linear_in(detail::take_until(sets, ','));
    if (!lists_all_factors()) keep_whole();
    call_ = nullptr;
  }

  /// What the rule has described, in its order.
  constexpr Span<const Factor> factors() const { return factors_; }
  constexpr Span<const Operand> operands() const { return operands_; }
  constexpr Span<const PieceArgument> piece_arguments() const { return piece_arguments_; }
  /// Sets of arguments, as bits by position, in each of which the op is linear.
  constexpr Span<const std::uint64_t> linear_sets() const { return linear_; }

  /// Whether one of its factors has that role.
  constexpr bool has(const Axis& axis, Role role) const {
    return lean::any_of(axis.factors(), [&](std::size_t factor) { return factors_[factor].role == role; });
  }
};

} // namespace graft
