// Convolutions of any rank and their gradients, as products with the patches of an image.
#pragma once

#include <algorithm>
#include <graft/aten/convolution.hpp>
#include <graft/eval/kernels/patches.hpp>
#include <graft/eval/kernels/plane_filter.hpp>
#include <graft/eval/kernels/products.hpp>
#include <numeric>
#include <vector>

namespace graft::detail::kernels {

/// Relates an image, a weight and features, which have an element for each filter and position of the window. Each of
/// the three is computed from the other two, and added to what is there. A transposed convolution gives the image.
class Convolver {
public:
  /// The tensors give only their shapes, and none is empty.
  Convolver(const KernelCall& call, const Tensor& image, const Tensor& weight, const Tensor& features)
      : slides_(slides_of(call, image, weight, features)), patches_(slides_, 384), groups_(call["groups"].as_int()),
        batch_(image.rank() == weight.rank() ? image.size(0) : 1), channels_(weight.size(1)),
        filters_(weight.size(0) / groups_), chunk_(std::clamp<Long>(256 / patches_.taps, 1, channels_)) {}

  template <Computable T>
  void add_features(const T* image, const T* weight, T* features) const {
    if constexpr (std::floating_point<T>) {
      if (channels_ == 1 && filters_ == 1 && PlaneFilter<T>::suits(slides_))
        return add_depthwise(image, weight, features);
    }
    const Tiling filters(filters_, patches_.tiles.count == 1 ? 128 : 512);
    const Long per_tile = groups_ * filters.count;
    const Long per_item = patches_.tiles.count * per_tile;
    parallel_for(batch_ * per_item, cost(filters.size, channels_, 1), [&](Long begin, Long end) {
      Scratch<T> scratch(*this);
      for (Long job = begin; job < end; ++job) {
        const Long tile = job % per_item / per_tile;
        const Long group = job % per_tile / filters.count;
        const Long part = job / per_item * groups_ + group;
        const Long first = job % filters.count * filters.size;
        for (Long channel = 0; channel < channels_; channel += chunk_) {
          gemm<T>(features_at(features, part, tile).rows_from(first, filters.size),
                  weight_at(weight, group, channel).rows_from(first, filters.size),
                  patches_at(image, part, channel, tile, scratch));
        }
      }
    });
  }

  template <Computable T>
  void add_image(T* image, const T* weight, const T* features) const {
    const Long chunks = steps_to_cover(channels_, chunk_);
    parallel_for(batch_ * groups_ * chunks, cost(filters_, chunk_, patches_.tiles.count), [&](Long begin, Long end) {
      Scratch<T> scratch(*this);
      for (Long job = begin; job < end; ++job) {
        const Long part = job / chunks;
        const Long channel = job % chunks * chunk_;
        const Matrix<const T> left = weight_at(weight, part % groups_, channel).transposed();
        for (Long tile = 0; tile < patches_.tiles.count; ++tile) {
          const Matrix<const T> right = features_at(features, part, tile);
          std::ranges::fill(scratch.elements, T{});
          gemm<T>({scratch.elements.data(), left.rows, right.columns, patches_.tiles.size}, left, right);
          patches_.scatter(scratch.elements.data(), image_at(image, part, channel), left.rows / patches_.taps, tile);
        }
      }
    });
  }

  template <Computable T>
  void add_weight(const T* image, T* weight, const T* features) const {
    const Long chunks = steps_to_cover(channels_, chunk_);
    const Long tiles = patches_.tiles.count;
    parallel_for(groups_ * chunks, cost(filters_, chunk_, tiles * batch_), [&](Long begin, Long end) {
      Scratch<T> scratch(*this);
      for (Long job = begin; job < end; ++job) {
        const Long group = job / chunks;
        const Long channel = job % chunks * chunk_;
        for (Long step = 0; step < tiles * batch_; ++step) {
          const Long part = step % batch_ * groups_ + group;
          gemm<T>(weight_at(weight, group, channel), features_at(features, part, step / batch_),
                  patches_at(image, part, channel, step / batch_, scratch).transposed());
        }
      }
    });
  }

private:
  /// Room for a tile of the patches of one chunk of channels.
  template <class T>
  struct Scratch {
    explicit Scratch(const Convolver& of)
        : elements(static_cast<std::size_t>(of.chunk_ * of.patches_.taps * of.patches_.tiles.size)) {}

    std::vector<T> elements;
    /// The tile whose padding holds zeros.
    Long tile = 0;
  };

  static Slides slides_of(const KernelCall& call, const Tensor& image, const Tensor& weight, const Tensor& features) {
    const std::size_t count = weight.rank() - 2;
    Slides slides;
    for (std::size_t dim = 0; dim < count; ++dim) {
      const auto option = [&](const char* name) {
        const Span<const Arg> items = call[name].items();
        return items.empty() ? 0 : items[dim % items.size()].as_int();
      };
      const auto size = [&](const Tensor& tensor) { return tensor.size(tensor.rank() - count + dim); };
      Slide& slide = slides[slides.size() - count + dim];
      slide = {size(image), size(features), size(weight), option("stride"), option("dilation"), option("padding")};
      slide.check();
      if (call["padding"].as_string() == "same") slide.padding = slide.dilation * (slide.kernel - 1) / 2;
    }
    return slides;
  }

  template <std::floating_point T>
  void add_depthwise(const T* image, const T* weight, T* features) const {
    parallel_for(batch_ * groups_, cost(1, 1, patches_.tiles.count) / 4, [&](Long begin, Long end) {
      PlaneFilter<T> filter(slides_);
      for (Long part = begin; part < end; ++part)
        filter.add(image_at(image, part, 0), weight + part % groups_ * patches_.taps,
                   features + part * patches_.positions);
    });
  }

  Long cost(Long filters, Long channels, Long tiles) const {
    return product(Ints{filters / 8 + 1, channels, patches_.taps, tiles, patches_.tiles.size});
  }

  // A part is one group of one item of the batch.
  template <class T>
  T* image_at(T* image, Long part, Long channel) const {
    return image + (part * channels_ + channel) * patches_.area;
  }
  template <class T>
  Matrix<T> features_at(T* features, Long part, Long tile) const {
    const Matrix<T> all{features + part * filters_ * patches_.positions, filters_, patches_.positions,
                        patches_.positions};
    return all.columns_from(tile * patches_.tiles.size, patches_.tiles.size);
  }
  template <class T>
  Matrix<T> weight_at(T* weight, Long group, Long channel) const {
    const Long width = channels_ * patches_.taps;
    const Matrix<T> all{weight + group * filters_ * width, filters_, width, width};
    return all.columns_from(channel * patches_.taps, chunk_ * patches_.taps);
  }
  template <class T>
  Matrix<const T> patches_at(const T* image, Long part, Long channel, Long tile, Scratch<T>& scratch) const {
    const T* const planes = image_at(image, part, channel);
    const Long channels = std::min(chunk_, channels_ - channel);
    const Long first = tile * patches_.tiles.size;
    const Long columns = std::min(patches_.tiles.size, patches_.positions - first);
    if (patches_.are_the_image()) return {planes + first, channels, columns, patches_.area};
    if (std::exchange(scratch.tile, tile) != tile) std::ranges::fill(scratch.elements, T{});
    patches_.gather(scratch.elements.data(), planes, channels, tile);
    return {scratch.elements.data(), channels * patches_.taps, columns, patches_.tiles.size};
  }

  Slides slides_;
  Patches patches_;
  Long groups_;
  Long batch_;
  /// These two count within a group.
  Long channels_;
  Long filters_;
  /// The number of channels whose patches are gathered at once.
  Long chunk_;
};

/// Adds the convolution of `input` to `output`. All are contiguous.
template <Computable T>
void add_convolved(const KernelCall& call, const Tensor& output, const Tensor& input, const Tensor& weight,
                   bool transposed) {
  if (output.numel() == 0 || input.numel() == 0 || weight.numel() == 0) return;
  T* const out = output.writable_data<T>();
  if (transposed) Convolver(call, output, weight, input).add_image(out, weight.data<T>(), input.data<T>());
  else Convolver(call, input, weight, output).add_features(input.data<T>(), weight.data<T>(), out);
}

inline bool convolves_transposed(const KernelCall& call) {
  return aten::detail::is_transposed({call.op().parameters, call.args()});
}

template <Computable T>
void convolve(KernelCall& call) {
  const Tensor weight = dense(call.tensor("weight"), dtype_of<T>);
  const Tensor output = workspace_for<T>(call);
  const Tensor bias =
      call["bias"].is_none() ? Tensor::zeros(dtype_of<T>, {1}) : dense(call.tensor("bias"), dtype_of<T>);
  Ints per_channel(weight.rank() - 1, 1);
  per_channel[0] = bias.numel();
  copy_into(output, or_refuse(bias.view(bias.dtype(), per_channel, contiguous_strides(per_channel), bias.offset())));
  add_convolved<T>(call, output, dense(call.tensor("input"), dtype_of<T>), weight, convolves_transposed(call));
  call.set_result(0, output);
}

template <Computable T>
void sum_each_channel(const Tensor& sums, const Tensor& gradient) {
  if (gradient.numel() == 0) return;
  const Long area = product(Span(gradient.shape()).subspan(2));
  for (Long channel = 0; channel < sums.numel(); ++channel) {
    double sum = 0;
    for (Long item = 0; item < gradient.size(0); ++item) {
      const T* const plane = gradient.data<T>() + (item * sums.numel() + channel) * area;
      sum = std::accumulate(plane, plane + area, sum);
    }
    sums.writable_data<T>()[channel] = static_cast<T>(sum);
  }
}

template <Computable T>
void convolve_backward(KernelCall& call) {
  const Tensor gradient = dense(call.tensor("grad_output"), dtype_of<T>);
  const Tensor input = dense(call.tensor("input"), dtype_of<T>);
  const Tensor weight = dense(call.tensor("weight"), dtype_of<T>);
  const bool transposed = convolves_transposed(call);
  const auto wanted = [&](std::size_t index) {
    if (!call.result_type(index).is_tensor()) return Tensor();
    Tensor zeros = Tensor::zeros(dtype_of<T>, as_ints(call.result_type(index).shape));
    call.set_result(index, zeros);
    return zeros;
  };
  if (const Tensor of_input = wanted(0)) add_convolved<T>(call, of_input, gradient, weight, !transposed);
  if (const Tensor of_weight = wanted(1); of_weight && weight.numel() > 0 && input.numel() > 0) {
    const Tensor& image = transposed ? gradient : input;
    const Tensor& features = transposed ? input : gradient;
    Convolver(call, image, weight, features)
        .add_weight(image.data<T>(), of_weight.writable_data<T>(), features.data<T>());
  }
  if (const Tensor of_bias = wanted(2)) sum_each_channel<T>(of_bias, gradient);
}

inline void add_convolution(Backend& backend) {
  backend.add(ops(aten::convolution, aten::conv1d, aten::conv2d, aten::conv3d, aten::conv1d_padding,
                  aten::conv2d_padding, aten::conv3d_padding, aten::conv_transpose1d, aten::conv_transpose2d,
                  aten::conv_transpose3d),
              [](KernelCall& call) { with_numbers(call.result_type().dtype, [&]<class T>(T) { convolve<T>(call); }); });
  backend.add(aten::convolution_backward, [](KernelCall& call) {
    with_floats(call["input"].dtype(), [&]<class T>(T) { convolve_backward<T>(call); });
  });
}

} // namespace graft::detail::kernels
