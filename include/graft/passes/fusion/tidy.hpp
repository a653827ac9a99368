// Ops that do nothing, and chains of views, permutations and casts.
#pragma once

#include <algorithm>
#include <graft/passes/fusion/spellings.hpp>
#include <numeric>

namespace graft::stock::fused {

inline constexpr auto resizing = any_op(Having<OpProperty::idle_at_same_shape>{});
inline constexpr auto a_copy = contiguous(_, _);

/// They leave every step that a fusion looks for.
inline constexpr auto idle_rules =
    rules(rule<"drop_view">(as(y, resizing(x, etc)) >> x).when(shape(y) == shape(x)),
          rule<"drop_cast">(as(y, casting(x, etc)) >> x).when(dtype(y) == dtype(x)),
          rule<"drop_dropout">(dropout(x, _, false) >> x), rule<"drop_contiguous">(contiguous(x, _) >> x),
          // Where the copy only made a view possible, `reshape` copies in its place.
          rule<"reshape_after_contiguous">(view(as(x, maybe(permuting(maybe(permuting(a_copy, etc)), etc))), sizes) >>
                                           reshape(x, sizes)),
          rule<"reshape_of_reshape">(reshaped(single_use(reshaping(x, etc)), sizes) >> reshape(x, sizes)));

/// The dims of a call of `permuting` as `permute` takes them: it has a list of them, a pair to swap, or none.
inline Ints permutation_of(const Value& permutation) {
  const std::size_t rank = permutation[0].rank();
  const Span<const Arg> given = permutation.items().subspan(1);
  const auto from_front = [&](std::int64_t number) { return normalize_dim(number, rank).value_or(0); };
  Ints order(rank, 0);
  std::iota(order.begin(), order.end(), 0);
  if (given.size() == 1) {
    for (std::size_t i = 0; i < rank; ++i) order[i] = static_cast<std::int64_t>(from_front(given[0].as_ints()[i]));
  } else if (rank >= 2) {
    std::swap(order[from_front(given.empty() ? -2 : given[0].as_int())],
              order[from_front(given.empty() ? -1 : given[1].as_int())]);
  }
  return order;
}

struct InTurn {
  Ints operator()(const Value& first, const Value& second) const {
    const Ints inner = permutation_of(first);
    Ints order = permutation_of(second);
    for (std::int64_t& from : order) from = inner[static_cast<std::size_t>(from)];
    return order;
  }
};

struct MovesNothing {
  bool operator()(const Value& permutation) const { return std::ranges::is_sorted(permutation_of(permutation)); }
};

/// Whether they have one dtype: promoting in two steps may round twice.
struct AreAlike {
  bool operator()(const Value& tensors) const {
    return std::ranges::count(tensors.items(), tensors[0].dtype(), &Arg::dtype) == std::ssize(tensors.items());
  }
};

inline constexpr auto inner = capture<"inner">;
inline constexpr auto before = capture<"before">;
inline constexpr auto after = capture<"after">;
inline constexpr auto shift = capture<"shift">;

/// For the bounds of a slice, which then count from the front and are not clamped.
constexpr auto is_in_order(int least, const AnyPattern auto& bound, const AnyPattern auto& most) {
  return least <= bound && bound <= most;
}

inline constexpr auto chain_rules =
    rules(rule<"drop_permute">(as_call(call, permuting(x, etc)) >> x)
              .when(fn<"moves_nothing">(MovesNothing{}).for_any_sizes()(call)),
          rule<"permute_of_permute">(as_call(call, permuting(as_call(inner, permuting(x, etc)), etc)) >>
                                     permute(x, fn<"in_turn">(InTurn{}).for_any_sizes()(inner, call))),
          rule<"cast_of_cast">(as(y, casting(as(inner, casting(x, etc)), etc)) >> to_copy(x, "dtype"_a = dtype(y)))
              .when(widens(x, inner) && is_float(y)),
          rule<"slice_of_slice">(slice(as(inner, slice(x, dim, shift, _)), dim, start, end) >>
                                 slice(x, dim, shift + start, shift + end))
              .when(is_in_order(0, shift, size(x, dim)) && is_in_order(0, start, end) && end <= size(inner, dim)),
          rule<"cat_of_cat">(cat(list(items(before), single_use(cat(inner, dim)), items(after)), dim) >>
                             cat(list(items(before), items(inner), items(after)), dim))
              .when(fn<"are_alike">(AreAlike{}).for_any_sizes()(inner))
              .when(length_of(before) + length_of(inner) + length_of(after) <= 64), // Each merge builds the whole list.
          rule<"cat_of_split">(cat(one_of(split, split_with_sizes, chunk)(x, _, dim), dim) >> x));

} // namespace graft::stock::fused
