// Loops over the elements of strided, broadcast tensors.
#pragma once

#include <algorithm>
#include <array>
#include <graft/eval/elements.hpp>
#include <graft/eval/run/failure.hpp>
#include <graft/eval/run/parallel.hpp>
#include <graft/eval/tensor.hpp>

namespace graft::detail {

/// The strides with which a tensor is broadcast to `shape`.
inline Ints broadcast_strides(const Tensor& tensor, const Ints& shape) {
  const auto misfit = [&] { refuse(to_string(tensor), " cannot be broadcast to ", to_string(as_shape(shape))); };
  if (tensor.rank() > shape.size()) misfit();
  Ints strides(shape.size() - tensor.rank(), 0);
  for (std::size_t dim = 0; dim < tensor.rank(); ++dim) {
    if (tensor.shape()[dim] != 1 && tensor.shape()[dim] != shape[strides.size()]) misfit();
    strides.push_back(tensor.shape()[dim] == 1 ? 0 : tensor.strides()[dim]);
  }
  return strides;
}

/// The positions of one shape under several sets of strides, as runs of evenly spaced elements.
class Runs {
public:
  enum class Order : bool {
    logical, ///< That of a contiguous tensor.
    memory   ///< That in which the first set of strides ascends.
  };
  /// `starts` and `steps` have one entry for each set of strides, and count elements.
  using Visit = FunctionRef<void(const Ints& starts, const Ints& steps, Long count)>;

  Runs(const Ints& shape, Span<const Ints> strides, Order order) : count_(product(shape)) {
    for (std::size_t dim = shape.size(); dim-- > 0;) {
      if (shape[dim] == 1) continue;
      Loop loop{shape[dim], {}};
      for (const Ints& of_one : strides) loop.steps.push_back(of_one[dim]);
      std::size_t place = loops_.size();
      while (order == Order::memory && place > 0 && loops_[place - 1].steps[0] > loop.steps[0]) --place;
      loops_.insert(place, loop);
    }
    if (loops_.empty() || count_ == 0) loops_ = {{1, Ints(strides.size(), 0)}};
    for (std::size_t outer = loops_.size() - 1; outer > 0; --outer) {
      Loop& inner = loops_[outer - 1];
      const auto continues = [&](Long in, Long out) { return in * inner.size == out; };
      if (!lean::equal(inner.steps, loops_[outer].steps, continues)) continue;
      inner.size *= loops_[outer].size;
      loops_.erase(outer);
    }
  }

  /// Visits the positions from `begin` to `end`, in order.
  void visit(Long begin, Long end, Visit each) const {
    const Loop& inner = loops_[0];
    Ints index;
    Ints starts(inner.steps.size(), 0);
    const auto move = [&](std::size_t loop, Long by) {
      index[loop] += by;
      for (std::size_t i = 0; i < starts.size(); ++i) starts[i] += by * loops_[loop].steps[i];
    };
    for (Long rest = begin; const Loop& loop : loops_) {
      index.push_back(0);
      move(index.size() - 1, rest % loop.size);
      rest /= loop.size;
    }
    while (begin < end) {
      const Long count = std::min(inner.size - index[0], end - begin);
      each(starts, inner.steps, count);
      begin += count;
      if (index[0] != 0) move(0, -index[0]);
      for (std::size_t loop = 1; loop < loops_.size(); ++loop) {
        const bool wraps = index[loop] + 1 == loops_[loop].size;
        move(loop, wraps ? -index[loop] : 1);
        if (!wraps) break;
      }
    }
  }

  void visit(Visit each) const { visit(0, count_, each); }

  /// On all threads. `cost` is per element, as for `parallel_for`.
  void visit_in_parallel(Long cost, Visit each) const {
    parallel_for(count_, cost, [&](Long begin, Long end) { visit(begin, end, each); });
  }

private:
  struct Loop {
    Long size;
    Ints steps;
  };

  Long count_;
  /// The innermost first.
  SmallVector<Loop, 6> loops_;
};

inline constexpr std::size_t most_inputs = 5;

/// Computes `count` results from as many elements of each input. `out` may be one of the inputs.
template <Computable T>
using BlockFunction = FunctionRef<void(T* out, const T* const* inputs, Long count)>;

/// Fills `out` from the inputs, which are broadcast to it. Whatever their dtypes and strides, `function` sees short
/// arrays of `T`.
template <Computable T>
[[gnu::noinline]] void map_blocks(const Tensor& out, Span<const Tensor> inputs, BlockFunction<T> function) {
  constexpr Long block = 512;
  assert(inputs.size() <= most_inputs);
  std::byte* const results = out.writable_bytes();
  SmallVector<Ints, most_inputs + 1> strides{out.strides()};
  std::array<const std::byte*, most_inputs> sources{};
  for (const Tensor& input : inputs) {
    sources[strides.size() - 1] = input.bytes();
    strides.push_back(broadcast_strides(input, out.shape()));
  }
  const auto place = [](auto* first, const Tensor& of, Long index) {
    return first + index * Long(byte_size(of.dtype()));
  };
  Runs(out.shape(), strides, Runs::Order::memory)
      .visit_in_parallel(1, [&](const Ints& at, const Ints& steps, Long count) {
        alignas(64) std::byte scratch[most_inputs + 1][block * sizeof(T)];
        for (Long done = 0; done < count; done += block) {
          const Long size = std::min(block, count - done);
          std::array<const T*, most_inputs> arrays{};
          for (std::size_t i = 0; i < inputs.size(); ++i) {
            const std::byte* const first = place(sources[i], inputs[i], at[i + 1] + done * steps[i + 1]);
            const bool direct = inputs[i].dtype() == dtype_of<T> && steps[i + 1] == 1;
            const bool loaded = steps[i + 1] == 0 && done > 0;
            if (!direct && !loaded)
              load(inputs[i].dtype(), first, steps[i + 1], size, reinterpret_cast<T*>(scratch[i + 1]));
            arrays[i] = reinterpret_cast<const T*>(direct ? first : scratch[i + 1]);
          }
          std::byte* const first = place(results, out, at[0] + done * steps[0]);
          const bool direct = out.dtype() == dtype_of<T> && steps[0] == 1;
          function(reinterpret_cast<T*>(direct ? first : scratch[0]), arrays.data(), size);
          if (!direct) store(out.dtype(), first, steps[0], size, reinterpret_cast<const T*>(scratch[0]));
        }
      });
}

/// `out = function(inputs...)`, element by element, computed in `T`.
template <Computable T>
void map_elements(const Tensor& out, auto function, const std::same_as<Tensor> auto&... inputs) {
  [&]<std::size_t... I>(std::index_sequence<I...>) {
    map_blocks<T>(out, std::array<Tensor, sizeof...(I)>{inputs...},
                  [&](T* results, [[maybe_unused]] const T* const* arrays, Long count) {
                    for (Long i = 0; i < count; ++i) results[i] = static_cast<T>(function(arrays[I][i]...));
                  });
  }(std::index_sequence_for<decltype(inputs)...>{});
}

} // namespace graft::detail
