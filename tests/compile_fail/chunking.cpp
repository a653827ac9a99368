// Each pattern that does not chunk as it is told to, beside a way in which it does.
#include <graft/aten/attention.hpp>
#include <graft/aten/products.hpp>
#include <graft/chunk/propagate.hpp>

using namespace graft;
using namespace graft::chunking;

constexpr auto x = capture<"x">;
constexpr auto w = capture<"w">;

static_assert((chunk_dim<0> | scaled<whole>) == scaled<chunk_dim<0>>);
#ifdef DIM_AND_SUM // error: chunk_dim_and_need_sum_exclude_each_other
constexpr auto bad = chunk_dim<0> | scaled<need_sum>;
#endif

static_assert((chunk_dim<1> | chunk_dim<1>) == chunk_dim<1>);
#ifdef TWO_DIMS // error: two_chunk_dims
constexpr auto bad = chunk_dim<0> | chunk_dim<1>;
#endif

constexpr auto probabilities = aten::softmax_kernel(aten::mm(x, w), -1, false);
static_assert(propagate<probabilities>(tensor<8, 4>(x, chunk_dim<0>), tensor<4, 16>(w)).result == chunk_dim<0>);
#ifdef SOFTMAX_OVER_THE_SPLIT_DIM // error: cannot_chunk "aten::_softmax" "needs_whole"
constexpr auto bad = propagate<probabilities>(tensor<8, 4>(x), tensor<4, 16>(w, chunk_dim<1>));
#endif

static_assert(propagate<probabilities, chunk_dim<0>>(tensor<8, 4>(x), tensor<4, 16>(w)).of(x) == chunk_dim<0>);
#ifdef BACKWARDS // error: cannot_chunk "aten::_softmax" "needs_whole"
constexpr auto bad = propagate<probabilities, chunk_dim<1>>(tensor<8, 4>(x), tensor<4, 16>(w));
#endif

constexpr auto product = aten::mm(x, w);
static_assert(propagate<product>(tensor<8, 4>(x, chunk_dim<1>), tensor<4, 16>(w)).result == need_sum);
#ifdef SOFTMAX_OF_A_PARTIAL_SUM // error: cannot_chunk "aten::_softmax" "not_linear"
constexpr auto bad = propagate<probabilities>(tensor<8, 4>(x, chunk_dim<1>), tensor<4, 16>(w));
#endif
#ifdef ROWS_AND_COLUMNS // error: cannot_chunk "aten::mm" "two_cuts"
constexpr auto bad = propagate<product>(tensor<8, 4>(x, chunk_dim<0>), tensor<4, 16>(w, chunk_dim<1>));
#endif

static_assert(propagate<product>(tensor<8, 4>(x, scaled<whole>), tensor<4, 16>(w)).result == scaled<whole>);
#ifdef SCALED_TWICE // error: cannot_chunk "aten::mm" "not_linear"
constexpr auto bad = propagate<product>(tensor<8, 4>(x, scaled<whole>), tensor<4, 16>(w, scaled<whole>));
#endif

#ifdef NO_SHAPE // error: cannot_chunk "w" shape
constexpr auto bad = propagate<product>(tensor<8, 4>(x, chunk_dim<0>));
#endif
