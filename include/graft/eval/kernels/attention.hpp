// Attention for a block of queries at a time, so that the scores stay in the cache.
#pragma once

#include <algorithm>
#include <cmath>
#include <graft/aten/attention.hpp>
#include <graft/eval/kernels/eigen.hpp>
#include <graft/eval/kernels/products.hpp>
#include <graft/eval/random_engine.hpp>
#include <limits>

namespace graft::detail::kernels {

template <std::floating_point T>
class Attention {
public:
  explicit Attention(KernelCall& call)
      : output(workspace_for<T>(call)), log_sums(call.result_count() > 1 ? workspace_for<T>(call, 1) : Tensor()),
        query_(as_matrices(call.tensor("query"), dtype_of<T>)), key_(as_matrices(call.tensor("key"), dtype_of<T>)),
        value_(as_matrices(call.tensor("value"), dtype_of<T>)), mask_(additive_mask(call.tensor("attn_mask"))),
        is_causal_(call["is_causal"].as_bool()), dropout_(call["dropout_p"].as_double()),
        seed_(dropout_ != 0 ? call.generator()() : 0) {
    if (!(dropout_ >= 0 && dropout_ <= 1)) call.fail("`dropout_p` is no probability");
    const double usual = 1 / std::sqrt(static_cast<double>(query_.size(-1)));
    scale_ = static_cast<T>(call["scale"].is_none() ? usual : call["scale"].as_double());
    copy_into(output, Tensor::zeros(dtype_of<T>, {}));
    if (log_sums) copy_into(log_sums, Tensor::zeros(dtype_of<T>, {}));
  }

  void run() const {
    if (output.numel() == 0 || value_.numel() == 0 || key_.size(-3) == 0) return;
    const Long queries = output.size(-2);
    const Tiling blocks(queries, 128);
    const Long heads = output.numel() / (queries * output.size(-1));
    const Long cost = product(Ints{blocks.size, key_.size(-2), output.size(-1) / 4 + 1});
    parallel_for(heads * blocks.count, cost, [&](Long begin, Long end) {
      const Tensor scratch = Tensor::empty(dtype_of<T>, {blocks.size, padded(key_.size(-2))});
      for (Long job = begin; job < end; ++job)
        attend(job / blocks.count, job % blocks.count * blocks.size, blocks.size, scratch.writable_data<T>());
    });
  }

  Tensor output;
  /// Undefined unless the op gives them.
  Tensor log_sums;

private:
  using Row = Eigen::Map<Eigen::ArrayX<T>>;
  static constexpr T hidden = -std::numeric_limits<T>::infinity();

  /// To whole vectors.
  static Long padded(Long count) { return (count + 15) / 16 * 16; }

  /// With packed rows, and at least two dims.
  Tensor additive_mask(const Tensor& mask) const {
    if (!mask) return mask;
    Ints shape = mask.shape();
    while (shape.size() < 2) shape.insert(0, 1);
    shape.back() = key_.size(-2);
    if (mask.dtype() == dtype_of<T> && mask.shape() == shape && mask.strides().back() == 1) return mask;
    Tensor addend = Tensor::empty(dtype_of<T>, shape);
    const bool selects = mask.dtype() == Dtype::boolean;
    map_elements<T>(addend, [selects](T x) { return !selects ? x : x != 0 ? 0 : hidden; }, mask);
    return addend;
  }

  /// The matrix that serves one of the output's. Along a dim that is shorter than the output's, neighbours share one.
  Matrix<const T> matrix_for(const Tensor& tensor, Long head) const {
    Long offset = 0;
    for (std::size_t back = 3; back <= tensor.rank(); ++back) {
      const Long size = output.size(output.rank() - back);
      const std::size_t dim = tensor.rank() - back;
      offset += head % size / (size / tensor.size(dim)) * tensor.strides()[dim];
      head /= size;
    }
    return matrix_at<T>(tensor, offset);
  }

  void attend(Long head, Long first, Long count, T* scratch) const {
    const Matrix<const T> queries = matrix_for(query_, head).rows_from(first, count);
    const Long keys = is_causal_ ? std::min(key_.size(-2), first + queries.rows) : key_.size(-2);
    const Matrix<T> scores{scratch, queries.rows, keys, padded(keys)};
    std::fill_n(scratch, scores.rows * scores.row_step, T{0});
    if (queries.columns > 0) gemm<T>(scores, queries, matrix_for(key_, head).rows_from(0, keys).transposed(), scale_);
    const Matrix<const T> mask = mask_ ? matrix_for(mask_, head) : Matrix<const T>{};
    const Long start = head * output.size(-2) + first;
    for (Long row = 0; row < scores.rows; ++row) {
      Row weights(&scores(row, 0), scores.row_step);
      if (mask_)
        weights.head(keys) += Eigen::Map<const Eigen::ArrayX<T>>(&mask(mask.rows > 1 ? first + row : 0, 0), keys);
      weights.tail(weights.size() - (is_causal_ ? std::min(keys, first + row + 1) : keys)) = hidden;
      const T log_sum = normalize(weights);
      if (log_sums) log_sums.writable_data<T>()[start + row] = log_sum;
    }
    if (dropout_ != 0) drop(Row(scratch, scores.rows * scores.row_step), start);
    const Long width = output.size(-1);
    gemm<T>({output.writable_data<T>() + start * width, scores.rows, width, width}, scores,
            matrix_for(value_, head).rows_from(0, keys));
  }

  /// A softmax that gives its log-sum-exp, and only zeros if every score is hidden.
  static T normalize(Row scores) {
    const T largest = scores.maxCoeff();
    const T shift = largest == hidden ? 0 : largest;
    // Weights near the least normal number become 0: Eigen's `exp` never gives that, and subnormal ones are slow.
    constexpr T tiny = std::numeric_limits<T>::min() / std::numeric_limits<T>::epsilon();
    scores = ((scores - shift).max(std::log(tiny) - 1).exp() - tiny).max(T{0});
    const T sum = scores.sum();
    if (sum == 0) return 0;
    scores *= 1 / sum;
    return shift + std::log(sum);
  }

  /// Each block has a generator of its own, so that the threads do not matter.
  void drop(Row weights, Long block) const {
    std::mt19937_64 generator(seed_ + static_cast<std::uint64_t>(block));
    for (T& weight : weights) {
      const bool dropped = static_cast<double>(generator() >> 11U) * 0x1p-53 < dropout_;
      weight = dropped ? 0 : weight / static_cast<T>(1 - dropout_);
    }
  }

  Tensor query_;
  Tensor key_;
  Tensor value_;
  Tensor mask_;
  bool is_causal_;
  double dropout_;
  std::uint64_t seed_;
  T scale_;
};

inline void attend_in_blocks(KernelCall& call) {
  with_floats(call.result_type().dtype, [&]<class T>(T) {
    const Attention<T> attention(call);
    attention.run();
    call.set_result(0, attention.output);
    if (attention.log_sums) call.set_result(1, attention.log_sums);
  });
}

inline void add_attention(Backend& backend) {
  backend.add(ops(aten::scaled_dot_product_attention, aten::scaled_dot_product_flash_attention_for_cpu),
              attend_in_blocks);
}

} // namespace graft::detail::kernels
