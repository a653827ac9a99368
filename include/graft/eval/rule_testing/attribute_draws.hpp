// Random attributes that have a fair chance to fit their call.
#pragma once

#include <algorithm>
#include <graft/eval/rule_testing/tensor_draws.hpp>
#include <limits>
#include <vector>

namespace graft::detail {

/// What an attribute is drawn for.
struct AttributePlace {
  const Parameter& parameter;
  /// The shape of the call's first tensor.
  Ints subject{};
  /// The call's list of integers before this one.
  Ints previous{};
  /// The shapes of the whole instance.
  Span<const Ints> shapes{};
};

class AttributeDraws {
public:
  /// `literals` are those of the rule, which its guard may be waiting for.
  AttributeDraws(Dice& dice, TensorDraws& tensors, Arena& arena, Span<const Arg> literals)
      : dice_(&dice), tensors_(&tensors), arena_(&arena), literals_(literals) {}

  Arg draw(const AttributePlace& place) {
    const Parameter& parameter = place.parameter;
    if (parameter.optional && dice_->percent(25)) return {};
    if (!parameter.is_list) return item(place);
    std::vector<Arg> items;
    if (parameter.kind == Kind::integer) {
      for (const Long number : integers(place)) items.emplace_back(number);
    } else {
      items.resize(parameter.length > 0 ? parameter.length : spatial_rank(place));
      for (Arg& made : items) made = item(place);
    }
    return Arg::list(arena_->copy<Arg>(items));
  }

  Arg item(const AttributePlace& place) {
    if (!literals_.empty() && dice_->percent(15)) {
      const Arg literal = dice_->pick(literals_);
      if (item_fits(literal, place.parameter, true) && place.parameter.kind != Kind::any) return literal;
    }
    switch (place.parameter.kind) {
    case Kind::integer: return place.parameter.dim_role != DimRole::none ? dim(place) : integer(place);
    case Kind::real: return real(TensorDraws::tiny);
    case Kind::tensor:
    case Kind::scalar:
      return dice_->percent(45) ? Arg(dice_->pick<Long>({0, 1, 1, -1, 2, 2, 3, -2}))
                                : Arg(real(tensors_->least_divisor()));
    case Kind::boolean: return dice_->percent(50);
    case Kind::string: return dice_->pick(words);
    case Kind::dtype: return dice_->percent(40) ? tensors_->dtype() : dice_->pick(drawn_dtypes);
    case Kind::memory_format: return static_cast<MemoryFormat>(dice_->pick({0, 0, 1, 2, 3}));
    default: return {};
    }
  }

private:
  /// What PyTorch's ops take for modes.
  static constexpr std::string_view words[] = {
      "none",     "tanh",  "floor",   "trunc",    "sum",     "mean",      "prod",      "amax",     "amin",  "add",
      "multiply", "same",  "valid",   "constant", "reflect", "replicate", "circular",  "left",     "right", "ij",
      "xy",       "ortho", "forward", "backward", "ij->ji",  "...i->...", "ij,jk->ik", "...i,...i"};

  static std::size_t spatial_rank(const AttributePlace& place) {
    return std::max<std::size_t>(place.subject.size(), 3) - 2;
  }

  double real(double least) {
    return dice_->percent(8) ? tensors_->special_value()
                             : dice_->pick({0.0, 1.0, 0.5, 0.5, 2.0, 0.1, 0.1, least, -1.5, 3.0});
  }

  Long dim(const AttributePlace& place) {
    const auto count =
        static_cast<Long>(std::max<std::size_t>(dim_count(place.parameter.dim_role, place.subject.size()), 1));
    return dice_->between(-count, count - 1);
  }

  Long integer(const AttributePlace& place) {
    if (!place.subject.empty() && dice_->percent(20)) return dice_->pick(place.subject);
    if (place.parameter.name == "end" && dice_->percent(20)) return std::numeric_limits<Long>::max();
    return dice_->pick<Long>({0, 0, 1, 1, 1, 1, 2, 2, 3, -1, -2});
  }

  Ints integers(const AttributePlace& place) {
    const Parameter& parameter = place.parameter;
    if (parameter.dim_role != DimRole::none) return dims(place);
    if (parameter.length > 0) return small_integers(parameter.length);
    const std::string_view name = parameter.name;
    if (name.starts_with("stride") && !place.previous.empty() && dice_->percent(50)) return strides_for(place.previous);
    if (name.starts_with("split") && dice_->percent(80))
      return pieces_of(place.subject.empty() ? 0 : dice_->pick(place.subject));
    if (name.ends_with("_shape") && dice_->percent(70))
      return Span<const Long>(place.subject).last(dice_->below(place.subject.size() + 1));
    const bool is_shape = name.starts_with("size") || name.ends_with("shape");
    if (dice_->percent(is_shape ? 95 : 10)) return new_shape(place);
    return small_integers(dice_->percent(60) ? spatial_rank(place)
                                             : dice_->pick<std::size_t>({1, 2, 4, place.subject.size()}));
  }

  Ints small_integers(std::size_t count) {
    Ints all(count, dice_->pick<Long>({0, 0, 1, 1, 1, 2, 2, 3}));
    if (count > 0 && dice_->percent(35)) all[dice_->below(count)] = dice_->between(0, 3);
    return all;
  }

  /// All of them in any order, or some.
  Ints dims(const AttributePlace& place) {
    Ints all;
    const auto rank = static_cast<Long>(place.subject.size());
    for (Long dim = 0; dim < rank; ++dim) all.push_back(dice_->percent(20) ? dim - rank : dim);
    dice_->shuffle(all);
    if (dice_->percent(55)) all.resize(dice_->below(all.size() + 1));
    return all;
  }

  Ints strides_for(const Ints& shape) {
    const bool plain = lean::any_of(shape, [](Long size) { return size < 0 || size > Instance::most_elements; });
    return plain ? shape : (dice_->percent(60) ? Arrangement{} : tensors_->arrangement(shape.size())).strides(shape);
  }

  Ints pieces_of(Long whole) {
    Ints pieces;
    do pieces.push_back(dice_->between(0, whole));
    while ((whole -= pieces.back()) > 0);
    return pieces;
  }

  /// One that the subject can be reshaped or expanded to, more often than not.
  Ints new_shape(const AttributePlace& place) {
    Ints shape = place.subject;
    const std::size_t rank = shape.size();
    const auto first = [](const Ints& of, std::size_t count) {
      return Span<const Long>(of).first(std::min(count, of.size()));
    };
    switch (dice_->below(9)) {
    case 0:
    case 1: { // The leading dims merged.
      const std::size_t merged = rank - std::min<std::size_t>(rank, dice_->pick<std::size_t>({0, 1, 1, 2, 2}));
      shape = {product(first(place.subject, merged))};
      shape.append(Span<const Long>(place.subject).subspan(merged));
      break;
    }
    case 2:
    case 3: { // The first dim split as another tensor's leading dims are.
      const Ints model = place.shapes.empty() ? shape : dice_->pick(place.shapes);
      for (std::size_t count = model.size(); rank > 0 && count > 0; --count) {
        if (product(first(model, count)) != place.subject[0] || dice_->percent(15)) continue;
        shape = first(model, count);
        shape.append(Span<const Long>(place.subject).subspan(1));
        break;
      }
      break;
    }
    case 4: dice_->shuffle(shape); break;
    case 5: shape = factors_of(product(shape)); break;
    case 6: shape.insert(dice_->below(rank + 1), 1); break;
    case 7:
      for (Long& size : shape) size = size == 1 ? tensors_->size() : size;
      if (dice_->percent(50)) shape.insert(0, tensors_->size());
      break;
    default: break;
    }
    if (!shape.empty() && dice_->percent(10)) shape[dice_->below(shape.size())] = -1;
    return shape;
  }

  Ints factors_of(Long count) {
    Ints factors;
    for (std::size_t tries = 0; tries < 4; ++tries) {
      if (const Long factor = dice_->between(2, 6); count % factor == 0) factors.push_back(factor), count /= factor;
    }
    factors.push_back(count);
    return factors;
  }

  Dice* dice_;
  TensorDraws* tensors_;
  Arena* arena_;
  Span<const Arg> literals_;
};

} // namespace graft::detail
