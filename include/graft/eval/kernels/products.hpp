// Matrix products.
#pragma once

#include <graft/aten/products.hpp>
#include <graft/eval/backend.hpp>
#include <graft/eval/kernels/gemm.hpp>
#include <graft/eval/loops.hpp>

namespace graft::detail::kernels {

/// The tensor itself if it has that dtype and its rows or its columns are packed, and otherwise such a copy.
inline Tensor as_matrices(const Tensor& tensor, Dtype dtype) {
  const Long row_step = tensor.strides()[tensor.rank() - 2];
  const bool packed = tensor.strides().back() == 1 || row_step == 1;
  return packed && tensor.dtype() == dtype ? tensor : copy_of(tensor, dtype);
}

/// The matrix in the last two dims that starts `offset` elements into the tensor.
template <Computable T>
Matrix<const T> matrix_at(const Tensor& tensor, Long offset) {
  return {tensor.data<T>() + offset, tensor.size(-2), tensor.size(-1), tensor.strides()[tensor.rank() - 2],
          tensor.strides().back()};
}

/// A contiguous tensor with the shape of a result, to compute in and give to `set_result`.
template <Computable T>
Tensor workspace_for(const KernelCall& call, std::size_t index = 0) {
  return Tensor::empty(dtype_of<T>, as_ints(call.result_type(index).shape));
}

/// `out += scale * left * right` for one matrix or a batch of them, on all threads. `out` is contiguous.
template <Computable T>
void add_products_to(const Tensor& out, const Tensor& left, const Tensor& right, T scale) {
  const Long rows = out.size(-2);
  const Long columns = out.size(-1);
  const Tiling down(rows, 1024);
  const Tiling across(columns, 384);
  const Long tiles = down.count * across.count;
  T* const results = out.writable_data<T>();
  parallel_for(out.size(-3) * tiles, product(Ints{down.size, across.size, left.size(-1)}) / 8,
               [&](Long begin, Long end) {
                 for (Long tile = begin; tile < end; ++tile) {
                   const Long item = tile / tiles;
                   const Long row = tile % tiles / across.count * down.size;
                   const Long column = tile % across.count * across.size;
                   const Matrix<T> whole{results + item * rows * columns, rows, columns, columns};
                   gemm<T>(whole.rows_from(row, down.size).columns_from(column, across.size),
                           matrix_at<T>(left, item * left.strides()[0]).rows_from(row, down.size),
                           matrix_at<T>(right, item * right.strides()[0]).columns_from(column, across.size), scale);
                 }
               });
}

/// `beta * self + alpha * left * right`, or just the product. A term whose factor is 0 is not read.
template <Computable T>
void multiply_matrices(KernelCall& call) {
  const bool adds = !call["beta"].is_none();
  const auto factor = [&](const char* name) { return *dense(call.tensor(name), dtype_of<T>).template data<T>(); };
  const T beta = adds ? factor("beta") : T{0};
  const T alpha = adds ? factor("alpha") : T{1};
  const Tensor out = workspace_for<T>(call);
  copy_into(out, beta == T{0} ? Tensor::zeros(dtype_of<T>, {}) : call.tensor("self"));
  if (beta != T{0} && beta != T{1}) map_elements<T>(out, [beta](T x) { return wrapping_product(beta, x); }, out);
  const Tensor left = call.tensor(adds ? 1 : 0);
  const Tensor right = call.tensor(adds ? 2 : 1);
  if (alpha != T{0} && left.numel() > 0 && right.numel() > 0)
    add_products_to(out, as_matrices(left, dtype_of<T>), as_matrices(right, dtype_of<T>), alpha);
  call.set_result(0, out);
}

inline void add_products(Backend& backend) {
  backend.add(ops(aten::mm, aten::bmm, aten::addmm, aten::baddbmm), [](KernelCall& call) {
    with_numbers(call.result_type().dtype, [&]<class T>(T) { multiply_matrices<T>(call); });
  });
}

} // namespace graft::detail::kernels
