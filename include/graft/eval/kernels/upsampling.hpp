// Nearest and linear upsampling, one dim at a time. The other filters run by their definitions.
#pragma once

#include <algorithm>
#include <cmath>
#include <graft/aten/resampling.hpp>
#include <graft/eval/backend.hpp>
#include <graft/eval/loops.hpp>
#include <vector>

namespace graft::detail::kernels {

enum class Upsampling { nearest, nearest_exact, linear };

/// One spatial dim of a call.
struct UpsampledDim {
  Long size;
  Long length;
  /// 0 if the call gives none.
  double scale;

  /// The distance between two positions of the result, in pixels of the input.
  template <std::floating_point T>
  T step() const {
    return scale > 0 ? static_cast<T>(1 / scale) : static_cast<T>(size) / static_cast<T>(length);
  }
  /// Where the middle of a pixel of the result lies, if the input's pixel `i` lies at `i`. It is rounded once.
  template <std::floating_point T>
  T middle(Long index) const {
    return std::fma(step<T>(), static_cast<T>(index) + T{0.5}, T{-0.5});
  }
  /// PyTorch rounds down in float32, whatever it has computed in.
  Long pixel_at(std::floating_point auto position) const {
    return std::clamp<Long>(truncated(std::min(static_cast<float>(position), static_cast<float>(size))), 0, size - 1);
  }
};

/// Where a position of the result comes from. Nearest upsampling has use only for `low`.
template <class T>
struct PixelPair {
  Long low = 0;
  Long high = 0;
  T high_weight = 0;
};

/// For these calls PyTorch has a second kernel, which finds the nearest pixel a little differently.
inline bool is_upsampled_pixelwise(const Arg& input, const Ints& shape) {
  if (input.rank() == 4 && shape[2] + shape[3] <= 128) return true;
  const MemoryFormat format = input.rank() == 4 ? MemoryFormat::channels_last : MemoryFormat::channels_last_3d;
  return input.rank() > 3 && shape[1] > 3 && is_contiguous(*input.type(), format);
}

template <class T>
Long nearest_pixel(const UpsampledDim& dim, Long index, bool exact, bool pixelwise) {
  if (!pixelwise) return dim.pixel_at(exact ? dim.middle<T>(index) + T{0.5} : static_cast<T>(index) * dim.step<T>());
  if (!exact && (dim.length == dim.size || dim.length == 2 * dim.size)) return index / (dim.length / dim.size);
  return dim.pixel_at((static_cast<float>(index) + (exact ? 0.5F : 0)) * dim.step<float>());
}

template <class T>
PixelPair<T> surrounding_pixels(const UpsampledDim& dim, Long index, bool align_corners) {
  const T between_corners = static_cast<T>(dim.size - 1) / static_cast<T>(std::max<Long>(dim.length - 1, 1));
  const T position = align_corners ? between_corners * static_cast<T>(index) : dim.middle<T>(index);
  const Long low = dim.pixel_at(position);
  return {low, std::min(low + 1, dim.size - 1), std::clamp<T>(position - static_cast<T>(low), 0, 1)};
}

/// Fills one line of the result, whose positions hold `width` adjacent elements each.
template <class T>
void upsample_line(T* out, const T* in, Span<const PixelPair<T>> sources, Long width, bool blends) {
  const auto blend = [](T low, T high, T weight) { return low * (1 - weight) + high * weight; };
  if (width == 1 && blends) {
    for (const auto& [low, high, weight] : sources) *out++ = blend(in[low], in[high], weight);
  } else if (width == 1) {
    for (const PixelPair<T>& source : sources) *out++ = in[source.low];
  } else if (blends) {
    for (const auto [low, high, weight] : sources) {
      for (Long i = 0; i < width; ++i) *out++ = blend(in[low * width + i], in[high * width + i], weight);
    }
  } else {
    for (const PixelPair<T>& source : sources) out = std::copy_n(in + source.low * width, width, out);
  }
}

/// `x` has no gaps, in any order of its dims. The result keeps that order, which `model` gives.
template <class T>
Tensor upsampled_along(const Tensor& x, std::size_t dim, Span<const PixelPair<T>> sources, bool blends,
                       const Type& model) {
  Ints shape = x.shape();
  const Long length = shape[dim] = std::ssize(sources);
  const Tensor result = Tensor::empty(dtype_of<T>, shape, strides_ordered_like(&model, shape));
  const Long width = (length > 1 ? result : x).strides()[dim];
  const Long size = x.size(dim);
  const T* const in = x.data<T>();
  T* const out = result.writable_data<T>();
  parallel_for(result.numel() / (length * width), length * width, [&](Long begin, Long end) {
    for (Long line = begin; line < end; ++line) {
      upsample_line(out + line * length * width, in + line * size * width, sources, width, blends);
    }
  });
  return result;
}

/// The input as `T`, without gaps and with its dims in the order of the result's.
template <class T>
Tensor packed_like_result(const KernelCall& call) {
  Tensor x = call.tensor(0);
  const Ints strides = strides_ordered_like(&call.result_type(), x.shape());
  if (x.dtype() == dtype_of<T> && x.strides() == strides) return x;
  Tensor packed = Tensor::empty(dtype_of<T>, x.shape(), strides);
  copy_into(packed, x);
  return packed;
}

template <class T>
void upsample_as(KernelCall& call, Upsampling mode) {
  const Ints shape = as_ints(call.result_type().shape);
  const bool blends = mode == Upsampling::linear;
  const bool pixelwise = is_upsampled_pixelwise(call[0], shape);
  Tensor x = packed_like_result<T>(call);
  for (std::size_t dim = shape.size(); dim-- > 2;) {
    const Arg& scale = aten::detail::given_scale({call.op().parameters, call.args()}, shape.size() - 2, dim - 2);
    const UpsampledDim along{x.size(dim), shape[dim], scale.as_double()};
    if (along.length == along.size && (blends || along.size == 1 || scale.is_none())) continue;
    std::vector<PixelPair<T>> sources(static_cast<std::size_t>(along.length));
    for (Long index = 0; PixelPair<T> & source : sources) {
      if (blends) source = surrounding_pixels<T>(along, index++, call["align_corners"].as_bool());
      else source.low = nearest_pixel<T>(along, index++, mode == Upsampling::nearest_exact, pixelwise);
    }
    x = upsampled_along<T>(x, dim, sources, blends, call.result_type());
    // PyTorch keeps bytes between its passes.
    if (blends && call[0].dtype() == Dtype::u8) map_elements<T>(x, [](T value) { return std::round(value); }, x);
  }
  call.set_result(0, x);
}

inline Kernel upsampling(Upsampling mode) {
  return [mode](KernelCall& call) {
    const Ints shape = as_ints(call.result_type().shape);
    if (!bytes_spanned(Dtype::f64, shape, contiguous_strides(shape), 0)) call.fail("the result is too large");
    if (product(shape) == 0) call.result();
    else if (call[0].dtype() == Dtype::f64) upsample_as<double>(call, mode);
    else upsample_as<float>(call, mode);
  };
}

inline void add_upsampling(Backend& backend) {
  using namespace aten;
  backend.add(ops(upsample_nearest1d, upsample_nearest1d_vec, upsample_nearest2d, upsample_nearest2d_vec,
                  upsample_nearest3d, upsample_nearest3d_vec),
              upsampling(Upsampling::nearest));
  backend.add(ops(upsample_nearest_exact1d, upsample_nearest_exact1d_vec, upsample_nearest_exact2d,
                  upsample_nearest_exact2d_vec, upsample_nearest_exact3d, upsample_nearest_exact3d_vec),
              upsampling(Upsampling::nearest_exact));
  backend.add(ops(upsample_linear1d, upsample_linear1d_vec, upsample_bilinear2d, upsample_bilinear2d_vec,
                  upsample_trilinear3d, upsample_trilinear3d_vec),
              upsampling(Upsampling::linear));
}

} // namespace graft::detail::kernels
