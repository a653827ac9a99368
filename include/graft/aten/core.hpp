// The ops that PyTorch tags as Core ATen.
#pragma once

#include <graft/aten/aten.hpp>

namespace graft::aten {

/// Core ATen.
inline constexpr auto core_ops = ops(
    abs, acos, acosh, adaptive_avg_pool1d, adaptive_avg_pool2d_backward, adaptive_avg_pool2d_kernel,
    adaptive_avg_pool3d_kernel, add, add_scalar, addmm, alias, amax, amin, any, any_dim, any_dims, arange_start_step,
    argmax, argmin, as_strided, asin, asinh, atan, atan2, atan2_out, atanh, avg_pool1d, avg_pool2d, avg_pool2d_backward,
    avg_pool3d, bitwise_and, bitwise_and_scalar, bitwise_not, bitwise_or, bitwise_or_scalar, bitwise_xor,
    bitwise_xor_scalar, bmm, cat, cdist_forward, ceil, clamp, clamp_tensor, clone, col2im, constant_pad_nd, convolution,
    convolution_backward, copy, cos, cosh, cumsum, diagonal, div, div_scalar, div_scalar_mode, div_tensor_mode, elu,
    embedding, embedding_bag_kernel, embedding_dense_backward, empty, empty_strided, eq, eq_scalar, erf, exp, expand,
    expm1, fft_c2r, fft_r2c, fill, flip, floor, fmod, fmod_scalar, full, full_like, gather, ge, ge_scalar, gelu,
    grid_sampler_2d, gt, gt_scalar, hardtanh, index, index_put, index_select, isinf, isnan, le, le_scalar, leaky_relu,
    local_scalar_dense, log, log10, log1p, log2, log_softmax_kernel, logical_and, logical_not, logical_or, logical_xor,
    lt, lt_scalar, masked_scatter, max_dim, max_pool2d_with_indices, max_pool2d_with_indices_backward,
    max_pool3d_with_indices, maximum, mean, mean_dim, min_dim, minimum, mm, mul, mul_scalar, native_batch_norm_legit,
    native_batch_norm_legit_no_stats, native_batch_norm_legit_no_training, native_dropout, native_group_norm,
    native_group_norm_backward, native_layer_norm, native_layer_norm_backward, ne, ne_scalar, neg, nonzero,
    pdist_forward, permute, pow, pow_scalar, pow_tensor_scalar, prod, prod_dim, rand, randn, randperm, reciprocal,
    reflection_pad1d, reflection_pad2d, reflection_pad3d, relu, remainder, remainder_scalar, repeat, replication_pad2d,
    replication_pad3d, resize_, round, rsqrt, scalar_tensor, scatter, scatter_add, scatter_reduce, scatter_value,
    select, select_scatter, sigmoid, sign, sin, sinh, slice, slice_scatter, softmax_kernel, sort, split_with_sizes,
    sqrt, squeeze_dim, squeeze_dims, sub, sub_scalar, sum_dim, sym_is_contiguous, sym_numel, sym_size,
    sym_storage_offset, sym_stride, tan, tanh, to_copy, topk, trunc, unsqueeze, upsample_bilinear2d_vec,
    upsample_nearest2d_vec, var_correction, var_dim, view, where);

} // namespace graft::aten
