// The least and the greatest element of each weight, for `legalize`.
#pragma once

#include <algorithm>
#include <array>
#include <graft/eval/convert.hpp>
#include <graft/eval/loops.hpp>
#include <graft/eval/run/weights.hpp>
#include <graft/passes/legalize/known_numbers.hpp>

namespace graft::detail {

/// Both parts of a complex number count.
inline NumberRange range_of_elements(const Tensor& tensor) {
  constexpr Long block = 512;
  NumberRange range;
  const auto width = static_cast<Long>(byte_size(tensor.dtype()));
  const auto scan = [&](const Ints& at, const Ints& steps, Long count) {
    std::array<Complex, block> numbers;
    for (Long done = 0; done < count; done += block) {
      const Long size = std::min(block, count - done);
      load(tensor.dtype(), tensor.bytes() + (at[0] + done * steps[0]) * width, steps[0], size, numbers.data());
      for (const Complex number : Span(numbers).first(static_cast<std::size_t>(size))) {
        range.add(number.real());
        if (number.imag() != 0) range.add(number.imag());
      }
    }
  };
  Runs(tensor.shape(), std::array{tensor.strides()}, Runs::Order::memory).visit(scan);
  return range;
}

/// A weight is read when it is asked for. Nothing is known of one that cannot be read. The model must outlive this.
inline InputRanges weight_ranges(const Model& model) {
  return [weights = weights_by_value(model)](ValueId input) {
    if (input.index >= weights.size() || weights[input.index] == nullptr) return NumberRange();
    const Result<NumberRange> range =
        catching([&]() -> Result<NumberRange> { return range_of_elements(WeightTensors()(*weights[input.index])); });
    return range ? *range : NumberRange();
  };
}

} // namespace graft::detail
