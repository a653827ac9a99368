// The ops that make a tensor from numbers.
#pragma once

#include <algorithm>
#include <graft/aten/factories.hpp>
#include <graft/eval/backend.hpp>
#include <graft/eval/kernels/parts.hpp>

namespace graft::detail::kernels {

/// Zeros, in the gaps too, so that a run does not depend on what the memory held.
inline void zero_storage(KernelCall& call) { TensorAccess::zero_storage(call.result()); }

/// Floats are counted in double precision. For integers, the start and the step are truncated first.
inline void count_in_steps(KernelCall& call) {
  const Long count = call.result_type().shape[0].constant().value_or(0);
  const bool whole = category(call.result_type().dtype) < Category::floating;
  const Tensor out = Tensor::empty(whole ? Dtype::i64 : Dtype::f64, {count});
  if (whole) {
    const auto bits = [&](const char* name) {
      return static_cast<std::uint64_t>(elements<Long>(call.tensor(name))[0]);
    };
    const std::uint64_t step = bits("step");
    std::generate_n(out.writable_data<Long>(), count, [&, next = bits("start")]() mutable {
      return static_cast<Long>(std::exchange(next, next + step));
    });
  } else {
    const double start = call["start"].as_double();
    const double step = call["step"].as_double();
    std::generate_n(out.writable_data<double>(), count, [&, i = 0.0]() mutable { return start + step * i++; });
  }
  call.set_result(0, out);
}

inline void add_factories(Backend& backend) {
  backend.add(ops(aten::full, aten::full_like), [](KernelCall& call) { fill_with(call.result(), call["fill_value"]); });
  backend.add(aten::scalar_tensor, [](KernelCall& call) { fill_with(call.result(), call["s"]); });
  backend.add(ops(aten::empty, aten::empty_strided), zero_storage);
  backend.add(aten::arange_start_step, count_in_steps);
}

} // namespace graft::detail::kernels
