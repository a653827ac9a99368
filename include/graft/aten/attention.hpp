// Softmax and attention.
#pragma once

#include <graft/aten/shaping.hpp>

namespace graft::aten {
namespace detail {

constexpr void softmax_dims(const Call& call, DimMap& map) {
  const Axes axes = first_kept_except(call, map, {call["dim"].as_int()});
  map.operand("output?", axes);
  map.result(axes);
}

constexpr Dtype softmax_dtype(Dtype dtype, const Call& call) {
  return call["half_to_float"].as_bool() ? Dtype::f32 : dtype;
}

/// `dtype` casts the input first, so only without it must the input be a float.
constexpr OpDef softmax_like(const char* schema) {
  return dense_op(schema, softmax_dims)
      .accepts(any_of("dtype?", dtypes::floats), result_in("self", dtypes::floats))
      .yields(same_as("self").unless("dtype?"));
}

constexpr OpDef softmax_kernel_like(const char* schema) {
  return softmax_like(schema)
      .accepts(any_of("self", dtypes::floats))
      .yields(same_as("self").then(softmax_dtype, dtypes::floats))
      .takes_empty_pieces()
      .core();
}

/// Undoes `half_to_float`.
constexpr Dtype softmax_input_dtype(Dtype dtype, const Call& call) {
  return dtype == Dtype::f32 && call["input_dtype"].dtype() == Dtype::f16 ? Dtype::f16 : dtype;
}

constexpr OpDef softmax_gradient(const char* schema) {
  return OpDef(schema)
      .dims(softmax_dims)
      .strides(contiguous_if_row_major)
      .accepts(alike("grad_output output", dtypes::floats))
      .yields(same_as("grad_output").then(softmax_input_dtype))
      .linear_in("grad_output");
}

constexpr bool drops_weights(const Call& call) { return may_be_nonzero(call["dropout_p"]); }

/// Describes the arguments and the first result, and returns the axes of the queries, without their features.
constexpr Axes attention_axes(const Call& call, DimMap& map, bool shares_heads) {
  const Arg& query = call["query"];
  const Arg& keys = call["key"];
  const Arg& values = call["value"];
  const std::size_t own = shares_heads ? 3 : 2;
  for (const char* name : {"query", "key", "value"}) demand_rank(call, map, name, own);
  if (map.failed()) return {};
  const Shape paired = common_shape(map, all_but_last(query.shape(), own), all_but_last(keys.shape(), own), "key");
  const Axes batch = map.kept(common_shape(map, paired, all_but_last(values.shape(), own), "value"));
  Axes query_heads;
  Axes key_heads;
  Axes value_heads;
  if (shares_heads) {
    // Each head of the keys serves a group of neighbouring heads of the queries.
    const bool alike = keys.size(-3) == values.size(-3);
    for (const char* name : {"key", "value"}) {
      demand(map, !surely_indivisible(query.size(-3), call[name].size(-3)),
             "has a number of heads that does not divide that of `query`", name);
    }
    key_heads = {kept_if(map, alike, keys.size(-3))};
    value_heads = {shared_or_whole(map, alike, key_heads[0], values.size(-3))};
    if (alike) query_heads = {key_heads[0] * map.kept(floor_div(query.size(-3), keys.size(-3)))};
    else query_heads = {map.whole(query.size(-3))};
  }
  // The causal mask goes by the position of a query, which a piece would count from its own start.
  const Axis rows = kept_if(map, !call["is_causal"].as_bool(), query.size(-2));
  const Axis columns = map.whole(keys.size(-2));
  const Axis features = map.whole(query.size(-1));
  // The fused kernel needs values as wide as the keys.
  Axis outputs = features;
  if (call.position("enable_gqa?") < call.args.size()) outputs = map.kept(values.size(-1));
  const auto describe = [&](const char* name, const Axes& heads, const Axes& matrix) {
    map.operand(name, followed_by(followed_by(map.broadcast_axes(all_but_last(call[name].shape(), own), batch), heads),
                                  matrix));
  };
  describe("query", query_heads, {rows, features});
  describe("key", key_heads, {columns, features});
  describe("value", value_heads, {columns, outputs});
  const Axes queries = followed_by(followed_by(batch, query_heads), {rows});
  map.broadcast("attn_mask", followed_by(queries, {columns}));
  map.result(followed_by(queries, {outputs}));
  return queries;
}

constexpr void attention_dims(const Call& call, DimMap& map) {
  attention_axes(call, map, call["enable_gqa"].as_bool());
  if (drops_weights(call)) map.keep_whole();
}

/// The kernel does not broadcast the batch: it would read past the end of a shorter one.
constexpr void flash_attention_dims(const Call& call, DimMap& map) {
  for (const char* name : {"query", "key", "value"}) {
    demand_rank(call, map, name, 4, 4);
    demand(map, !surely_differ(call[name].size(0), call["query"].size(0)), "has another batch than `query`", name);
  }
  map.result(attention_axes(call, map, true));
}

/// The features must be packed. The output lies like the queries, and the log-sum-exp with its heads innermost.
constexpr std::optional<Placement> flash_attention_strides(const Call& call, Sizes shape, std::size_t index) {
  for (const char* name : {"query", "key", "value"}) {
    if (!has_packed_rows(call[name]) && call[name].size(-1) != 1) return std::nullopt;
  }
  return index == 0 ? cloned_first(call, shape, 0) : placed(dense_strides(shape, DimOrder{1, 2, 0}));
}

/// Whether the CPU's fused kernel can do `scaled_dot_product_attention`.
constexpr bool suits_fused_cpu_kernel(const Call& call) {
  const Arg& mask = call["attn_mask"];
  bool fused = !drops_weights(call) && (mask.is_none() || mask.rank() == 2 || mask.rank() == 4);
  for (const char* name : {"query", "key", "value"}) {
    const Arg& tensor = call[name];
    fused = fused && tensor.rank() == 4 && has_packed_rows(tensor) && tensor.size(0) == call[0].size(0) &&
            tensor.size(-1) == call[0].size(-1);
  }
  if (!fused) return false;
  const Size key_heads = call["key"].size(1);
  return key_heads == call["value"].size(1) && (key_heads == call[0].size(1) || call["enable_gqa"].as_bool());
}

/// The CPU takes the fused kernel where it can, and otherwise multiplies matrices, which gives a contiguous result.
constexpr std::optional<Placement> attention_strides(const Call& call, Sizes shape, std::size_t) {
  const Arg& mask = call["attn_mask"];
  if (!on_cpu(call[0])) return std::nullopt;
  for (const char* name : {"query", "key", "value"}) {
    if (!call[name].type()->has_strides) return std::nullopt;
  }
  if (!suits_fused_cpu_kernel(call)) return placed(dense_strides(shape));
  // A mask that needs a gradient rules the fused kernel out, and whether a computed one does is not recorded.
  if (mask.is_tensor() && mask.dtype() != Dtype::boolean)
    return agreed(shape, placed(dense_strides(shape)), cloned_first(call, shape, 0));
  return cloned_first(call, shape, 0);
}

constexpr DtypeSet attention_mask_dtypes(const Call& call) {
  return dtypes::boolean | Dtype::f32 | call["query"].dtype();
}

constexpr OpDef attending(const char* schema, DimRule dims, StrideRule strides) {
  return OpDef(schema)
      .dims(dims)
      .strides(strides)
      .accepts(alike("query key value", dtypes::floats), any_of("attn_mask", dtypes::floats | dtypes::boolean),
               any_of("attn_mask", attention_mask_dtypes))
      .effects([](const Call& call, Effects& effects) { effects.random = drops_weights(call); })
      .linear_in("value");
}

/// The gradients of the keys and the values sum over the queries, and over the heads that share them.
constexpr void flash_backward_dims(const Call& call, DimMap& map) {
  const Arg& query = call["query"];
  const Arg& keys = call["key"];
  if (!demand_rank(call, map, "query", 4, 4) || !demand_rank(call, map, "key", 4, 4)) return;
  if (!demand(map, keys.size(1) != 0, "has no heads", "key")) return;
  const Axes key_heads = map.kept(keys.shape().first(2));
  const Axis group = map.whole(floor_div(query.size(1), keys.size(1)));
  const Axes queries{key_heads[0], key_heads[1] * group, map.whole(query.size(2))};
  const Axis columns = map.whole(keys.size(2));
  const Axis features = map.whole(query.size(3));
  const Axes like_query = followed_by(queries, {features});
  const Axes like_keys = followed_by(key_heads, {columns, features});
  for (const char* name : {"query", "out", "grad_out"}) map.operand(name, like_query);
  for (const char* name : {"key", "value"}) map.operand(name, like_keys);
  map.operand("logsumexp", queries);
  map.broadcast("attn_mask", followed_by(queries, {columns}));
  map.result(like_query);
  map.result(like_keys);
  map.result(like_keys);
}

/// The features must be packed. The gradients lie with their heads inside their positions.
constexpr std::optional<Placement> flash_backward_strides(const Call& call, Sizes shape, std::size_t) {
  for (const char* name : {"query", "key", "value", "out"}) {
    if (!has_packed_rows(call[name]) && call[name].size(-1) != 1) return std::nullopt;
  }
  return placed(dense_strides(shape, DimOrder{3, 1, 2, 0}));
}

constexpr DtypeSet logsumexp_dtypes(const Call& call) { return at_least_float32(call["query"].dtype()); }

} // namespace detail

inline constexpr struct Softmax : Op<Softmax> {
  static constexpr OpDef def =
      detail::softmax_like("aten::softmax.int(Tensor self, Dim dim, ScalarType? dtype=None) -> Tensor")
          .takes_empty_pieces();
} softmax;

inline constexpr struct SoftmaxKernel : Op<SoftmaxKernel> {
  static constexpr OpDef def =
      detail::softmax_kernel_like("aten::_softmax(Tensor self, Dim dim, bool half_to_float) -> Tensor")
          .spelling_of("aten::softmax.int");
} softmax_kernel;

inline constexpr struct SafeSoftmax : Op<SafeSoftmax> {
  static constexpr OpDef def =
      detail::softmax_like("aten::_safe_softmax(Tensor self, Dim dim, ScalarType? dtype=None) -> Tensor")
          .accepts(any_of("self", dtypes::all - dtypes::complex), any_of("dtype", dtypes::floats),
                   result_in("self", dtypes::floats))
          .spelling_of("aten::softmax.int");
} safe_softmax;

inline constexpr struct LogSoftmax : Sibling<LogSoftmax, Softmax, "aten::log_softmax.int"> {
} log_softmax;

inline constexpr struct LogSoftmaxKernel : Op<LogSoftmaxKernel> {
  static constexpr OpDef def =
      detail::softmax_kernel_like("aten::_log_softmax(Tensor self, Dim dim, bool half_to_float) -> Tensor")
          .spelling_of("aten::log_softmax.int");
} log_softmax_kernel;

inline constexpr struct SoftmaxBackwardData : Op<SoftmaxBackwardData> {
  static constexpr OpDef def = detail::softmax_gradient(
      "aten::_softmax_backward_data(Tensor grad_output, Tensor output, Dim dim, ScalarType input_dtype) -> Tensor");
} softmax_backward_data;

inline constexpr struct LogSoftmaxBackwardData
    : Sibling<LogSoftmaxBackwardData, SoftmaxBackwardData, "aten::_log_softmax_backward_data"> {
} log_softmax_backward_data;

inline constexpr struct ScaledDotProductAttention : Op<ScaledDotProductAttention> {
  static constexpr OpDef def = detail::attending(
      "aten::scaled_dot_product_attention(Tensor query, Tensor key, Tensor value, Tensor? attn_mask=None, float "
      "dropout_p=0.0, bool is_causal=False, *, float? scale=None, bool enable_gqa=False) -> Tensor",
      detail::attention_dims, detail::attention_strides);
} scaled_dot_product_attention;

inline constexpr struct ScaledDotProductFlashAttentionForCpu : Op<ScaledDotProductFlashAttentionForCpu> {
  static constexpr OpDef def =
      detail::attending("aten::_scaled_dot_product_flash_attention_for_cpu(Tensor query, Tensor key, Tensor value, "
                        "float dropout_p=0.0, bool is_causal=False, *, Tensor? attn_mask=None, float? scale=None) -> "
                        "(Tensor output, Tensor logsumexp)",
                        detail::flash_attention_dims, detail::flash_attention_strides)
          .uses_strides(StrideUse::must_fit)
          .yields(same_as("query"), same_as("query").then(detail::at_least_float32));
} scaled_dot_product_flash_attention_for_cpu;

inline constexpr struct ScaledDotProductFlashAttentionForCpuBackward
    : Op<ScaledDotProductFlashAttentionForCpuBackward> {
  static constexpr OpDef def =
      OpDef("aten::_scaled_dot_product_flash_attention_for_cpu_backward(Tensor grad_out, Tensor query, Tensor key, "
            "Tensor value, Tensor out, Tensor logsumexp, float dropout_p, bool is_causal, *, Tensor? attn_mask=None, "
            "float? scale=None) -> (Tensor grad_query, Tensor grad_key, Tensor grad_value)")
          .dims(detail::flash_backward_dims)
          .strides(detail::flash_backward_strides)
          .uses_strides(StrideUse::must_fit)
          .accepts(alike("grad_out query key value out", dtypes::floats), any_of("logsumexp", detail::logsumexp_dtypes),
                   any_of("attn_mask", dtypes::floats), any_of("attn_mask", detail::attention_mask_dtypes))
          .linear_in("grad_out")
          .gives_gradients();
} scaled_dot_product_flash_attention_for_cpu_backward;

/// The ops of this header.
inline constexpr auto attention_ops =
    ops(softmax, softmax_kernel, safe_softmax, log_softmax, log_softmax_kernel, softmax_backward_data,
        log_softmax_backward_data, scaled_dot_product_attention, scaled_dot_product_flash_attention_for_cpu,
        scaled_dot_product_flash_attention_for_cpu_backward);

} // namespace graft::aten
