// Random tensors, with the coincidences on which rules go wrong: equal sizes, sizes 0 and 1, odd strides and values.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <graft/eval/rule_testing/dice.hpp>
#include <graft/eval/rule_testing/instance.hpp>
#include <graft/pattern/table/table.hpp>
#include <limits>
#include <utility>

namespace graft::detail {

inline constexpr std::array drawn_dtypes{Dtype::f32, Dtype::f32, Dtype::f32, Dtype::f32,  Dtype::f64,
                                         Dtype::f64, Dtype::f64, Dtype::f16, Dtype::bf16, Dtype::i64,
                                         Dtype::i64, Dtype::i32, Dtype::i8,  Dtype::u8,   Dtype::boolean};

inline constexpr Long largest_drawn_size = 6;

/// Draws for one instance, whose tensors mostly share a few sizes, a rank, a dtype and a kind of values.
class TensorDraws {
public:
  TensorDraws(Dice& dice, Caveats caveats)
      : dice_(&dice), caveats_(caveats), dtype_(dice.pick(drawn_dtypes)),
        rank_(dice.pick<std::size_t>({0, 1, 1, 2, 2, 2, 3, 3, 4, 4, 5})), spread_(any_spread()),
        rearranged_(dice.percent(35)) {
    for (std::size_t count = dice.pick<std::size_t>({1, 2, 2, 3, 3, 4}); count > 0; --count) {
      sizes_.push_back(dice.percent(5) ? 0 : dice.pick<Long>({1, 2, 2, 3, 3, 4, 4, 5, largest_drawn_size}));
    }
  }

  Long size() { return dice_->pick(sizes_); }
  void add_size(Long size) { sizes_.push_back(size); }
  /// Complex numbers break many a rule that nobody means for them, so they are drawn only for an op that takes nothing
  /// else.
  void allow_complex() { allows_complex_ = true; }

  Dtype dtype() {
    if (allows_complex_ && dice_->percent(50)) return Dtype::c64;
    if (dice_->percent(80)) return dtype_;
    return dice_->percent(50) ? dice_->pick({Dtype::i64, Dtype::boolean}) : dice_->pick(drawn_dtypes);
  }

  /// `beside` are the other tensors of its call, and `earlier` the shapes of the whole instance. `wanted`, if not null,
  /// is its shape.
  InstanceInput input(Span<const Type* const> beside, Span<const Ints> earlier, const Ints* wanted) {
    InstanceInput made{!beside.empty() && dice_->percent(60) ? dice_->pick(beside)->dtype : dtype()};
    if (wanted != nullptr) made.shape = *wanted;
    else if (!beside.empty() && dice_->percent(75)) made.shape = shape_from(as_ints(dice_->pick(beside)->shape));
    else if (!earlier.empty() && dice_->percent(30)) made.shape = shape_from(dice_->pick(earlier));
    else made.shape = shape_of_rank(dice_->percent(60) ? rank_ : dice_->below(5));
    // A shape of very many dims is too large even if each is 2.
    const Long cut_size =
        std::cmp_less(made.shape.size(), std::bit_width(std::size_t{Instance::most_elements})) ? 2 : 1;
    while (product(made.shape) > Instance::most_elements) made.shape[dice_->below(made.shape.size())] = cut_size;
    if (rearranged_ && dice_->percent(60)) made.arrangement = arrangement(made.shape.size());
    fill(made);
    return made;
  }

  Arrangement arrangement(std::size_t rank) {
    Arrangement made;
    for (std::size_t dim = 0; dim < rank; ++dim) made.depths.push_back(static_cast<Long>(dim));
    if (dice_->percent(70)) dice_->shuffle(made.depths);
    if (rank > 3 && dice_->percent(40)) made.depths = {0, 9, 1, 2, 3};
    if (dice_->percent(25)) made.step = 2;
    if (dice_->percent(25)) made.offset = dice_->between(1, 3);
    if (dice_->percent(12)) made.expanded = dice_->below(rank);
    return made;
  }

  void fill(InstanceInput& input) {
    constexpr Long most_values = 61;
    const bool may_index = input.dtype == Dtype::i64 || input.dtype == Dtype::i32;
    Spread spread = dice_->percent(70) ? spread_ : any_spread();
    if (may_index && dice_->percent(50)) spread = Spread::indices;
    input.values.resize(static_cast<std::size_t>(std::clamp<Long>(product(input.shape), 2, most_values)));
    for (double& value : input.values) value = draw(spread);
  }

  static constexpr double tiny = 1e-5;
  /// A tiny divisor makes wide values, and cancellation between those would pass for more than rounding.
  double least_divisor() const { return caveats_.rounding ? 0.03 : tiny; }

  double special_value() {
    constexpr double infinity = std::numeric_limits<double>::infinity();
    if (caveats_.finite_only || dice_->percent(45)) return dice_->pick({0.0, -0.0, 1.0, -1.0});
    return dice_->pick({infinity, -infinity, std::numeric_limits<double>::quiet_NaN()});
  }

private:
  enum class Spread : std::uint8_t { whole, moderate, positive, special, wide, indices };

  Spread any_spread() {
    using enum Spread;
    // Cancellation between wide values would pass for more than rounding.
    return dice_->pick({whole, moderate, moderate, positive, special, special, caveats_.rounding ? moderate : wide});
  }

  double draw(Spread spread) {
    switch (spread) {
    case Spread::whole: return static_cast<double>(dice_->between(-3, 3));
    case Spread::positive: return 0.25 + 3 * dice_->unit();
    case Spread::indices: return static_cast<double>(dice_->between(0, 1));
    case Spread::wide: {
      const double scale = std::pow(10.0, static_cast<double>(dice_->between(-4, 4)));
      return scale * draw(Spread::moderate);
    }
    case Spread::special:
      if (dice_->percent(40)) return special_value();
      [[fallthrough]];
    default: return 8 * dice_->unit() - 4;
    }
  }

  Ints shape_of_rank(std::size_t rank) {
    Ints shape;
    while (shape.size() < rank) shape.push_back(size());
    return shape;
  }

  /// One that has to do with `model`: as it is, broadcast, transposed, one of its dims, or the other side of a product.
  Ints shape_from(Ints model) {
    if (model.empty()) return model;
    const std::size_t last = model.size() - 1;
    switch (dice_->below(10)) {
    case 0: return Span<const Long>(model).last(dice_->below(model.size() + 1));
    case 1: model[dice_->below(model.size())] = 1; break;
    case 2: model[dice_->below(model.size())] = size(); break;
    case 3: return {dice_->pick(model)};
    case 4: return {model[std::min<std::size_t>(dice_->below(2), last)]};
    case 5:
      std::swap(model[last], model[last - std::min<std::size_t>(last, 1)]);
      if (dice_->percent(60)) model[last] = size();
      break;
    case 6:
      model[0] = size();
      for (std::size_t dim = 2; dim < model.size(); ++dim)
        model[dim] = dice_->between(1, std::max<Long>(model[dim], 1));
      if (last > 0 && dice_->percent(30)) std::swap(model[0], model[1]);
      break;
    default: break;
    }
    return model;
  }

  Dice* dice_;
  Caveats caveats_;
  Dtype dtype_;
  std::size_t rank_;
  Spread spread_;
  bool rearranged_;
  bool allows_complex_ = false;
  Ints sizes_;
};

} // namespace graft::detail
