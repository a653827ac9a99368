// The back end and the tensors of the tests that run graphs.
#pragma once

#include <doctest/doctest.h>
#include <graft/aten/aten.hpp>
#include <graft/eval/builtin.hpp>
#include <graft/eval/model_passes.hpp>
#include <graft/eval/run.hpp>
#include <numeric>
#include <ostream>
#include <support/fixture.hpp>
#include <vector>

namespace graft::test {

using Floats = std::vector<float>;

inline const Backend& backend() {
  static const Backend made = builtin_backend();
  return made;
}

inline Tensor floats(const Ints& shape, const Floats& values) { return *Tensor::of<float>(shape, values); }

/// 0, 1, 2 and so on.
inline Tensor counting(const Ints& shape) {
  Floats values(static_cast<std::size_t>(detail::product(shape)));
  std::iota(values.begin(), values.end(), 0.0F);
  return floats(shape, values);
}

inline Floats values_of(const Datum& datum) { return elements<float>(datum.tensor); }

} // namespace graft::test
