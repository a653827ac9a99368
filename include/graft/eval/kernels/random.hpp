// The three random ops that all others are defined by. They draw in the logical order of the elements, and by formulas
// of their own, since the distributions of standard libraries differ.
#pragma once

#include <cmath>
#include <complex>
#include <graft/aten/random.hpp>
#include <graft/eval/backend.hpp>
#include <graft/eval/elements.hpp>
#include <graft/eval/random_engine.hpp>
#include <graft/eval/run/parallel.hpp>
#include <graft/types/exact_bits.hpp>
#include <numbers>

namespace graft::detail::kernels {

/// A multiple of 2 to the `-bits` that is below 1.
inline double draw_fraction(std::mt19937_64& generator, int bits = 53) {
  return static_cast<double>(generator() >> (64 - bits)) / static_cast<double>(std::uint64_t{1} << bits);
}

/// By the transform of Box and Muller.
inline double draw_normal(std::mt19937_64& generator) {
  const double radius = std::sqrt(-2 * std::log(1 - draw_fraction(generator)));
  return radius * std::cos(2 * std::numbers::pi * draw_fraction(generator));
}

/// Draws once for each real number of the result.
inline void fill_with_draws(KernelCall& call, FunctionRef<double()> draw) {
  with_inexact(call.result_type().dtype, [&]<class T>(T) {
    const Tensor drawn = Tensor::empty(dtype_of<T>, as_ints(call.result_type().shape));
    for (T& x : Span(drawn.writable_data<T>(), std::size_t(drawn.numel()))) {
      if constexpr (std::same_as<T, Complex>) x = Complex{draw(), draw()};
      else x = static_cast<T>(draw());
    }
    call.set_result(0, drawn);
  });
}

/// With no more bits than the dtype holds, so that nothing is rounded up to 1.
inline void draw_uniform_tensor(KernelCall& call) {
  const int bits = exact_bits(real_part(call.result_type().dtype));
  fill_with_draws(call, [&] { return draw_fraction(call.generator(), bits); });
}

inline void draw_normal_tensor(KernelCall& call) {
  const double deviation = category(call.result_type().dtype) == Category::complex ? std::sqrt(0.5) : 1;
  fill_with_draws(call, [&] { return deviation * draw_normal(call.generator()); });
}

inline void draw_permutation(KernelCall& call) {
  const Tensor order = Tensor::empty(Dtype::i64, as_ints(call.result_type().shape));
  Long* const places = order.writable_data<Long>();
  for (Long i = 0; i < order.size(0); ++i) {
    places[i] = i;
    std::swap(places[i], places[call.generator()() % std::uint64_t(i + 1)]);
  }
  call.set_result(0, order);
}

inline void add_random(Backend& backend) {
  backend.add(aten::rand, draw_uniform_tensor);
  backend.add(aten::randn, draw_normal_tensor);
  backend.add(aten::randperm, draw_permutation);
}

} // namespace graft::detail::kernels
