// Rules that tidy TOSA, and their pass.
#pragma once

#include "tosa_ops.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <graft/adapters/mlir.hpp>
#include <memory>
#include <mlir/Dialect/Tosa/IR/TosaOps.h>
#include <optional>

namespace tosa {

inline constexpr auto x = capture<"x">;
inline constexpr auto y = capture<"y">;
inline constexpr auto f = capture<"f">;
inline constexpr auto p = capture<"p">;
inline constexpr auto q = capture<"q">;

inline constexpr auto composed = fn<"composed">([](Ints first, Ints second) {
  for (std::int64_t& dim : second) dim = first[static_cast<std::size_t>(dim)];
  return second;
});

inline constexpr auto is_identity = fn<"is_identity">([](Ints perms) { return std::ranges::is_sorted(perms); });

inline constexpr auto moves_only_ones = fn<"moves_only_ones">([](Shape sizes, Ints perms) {
  Ints others;
  for (const std::int64_t dim : perms) {
    if (sizes[static_cast<std::size_t>(dim)] != 1) others.push_back(dim);
  }
  return std::ranges::is_sorted(others);
});

/// A reshape can leave only one size open.
inline constexpr auto as_new_shape = fn<"as_new_shape">([](Shape sizes) -> std::optional<Ints> {
  Ints spelled;
  for (const Size size : sizes) spelled.push_back(size.constant().value_or(-1));
  if (std::ranges::count(spelled, -1) > 1) return std::nullopt;
  return spelled;
});

inline constexpr auto layout_rules =
    rules(rule<"merge_transposes">(transpose(transpose(x, p), q) >> transpose(x, composed(p, q))),
          rule<"drop_transpose">(transpose(x, p) >> x).when(is_identity(p)),
          rule<"transpose_as_reshape">(as(y, transpose(x, p)) >> reshape(x, as_new_shape(shape(y))))
              .when(moves_only_ones(shape(x), p)),
          rule<"sink_transposes">(
              as_call(f, one_of(add, sub, mul)(single_use(transpose(x, p)), single_use(transpose(y, p)), etc)) >>
              transpose(again(f, x, y), p)),
          rule<"merge_reshapes">(reshape(reshape(x, _), p) >> reshape(x, p)),
          rule<"drop_reshape">(as(y, reshape(x, _)) >> x).when(shape(x) == shape(y)),
          rule<"merge_concats">(concat(list(items(x), single_use(concat(f, p)), items(y)), p) >>
                                concat(list(items(x), items(f), items(y)), p)));

/// Clamping twice is clamping to the first bounds, each clamped to the second. That holds for disjoint ranges too.
inline constexpr auto merge_clamps = [] {
  constexpr auto whole = fn([](std::int64_t n, std::int64_t lo, std::int64_t hi) { return std::clamp(n, lo, hi); });
  constexpr auto real = fn([](double n, double lo, double hi) { return std::clamp(n, lo, hi); });
  constexpr auto a = capture<"a">;
  constexpr auto b = capture<"b">;
  constexpr auto c = capture<"c">;
  constexpr auto d = capture<"d">;
  constexpr auto r = capture<"r">;
  constexpr auto s = capture<"s">;
  return rule<"merge_clamps">(clamp(clamp(x, a, b, c, d), p, q, r, s) >>
                              clamp(x, whole(a, p, q), whole(b, p, q), real(c, r, s), real(d, r, s)));
}();

/// `x @ w.T + b`, as front ends spell it: TOSA's `matmul` takes only batches, and its `add` only equal ranks.
inline constexpr auto fuse_fully_connected = [] {
  constexpr auto w = capture<"w">;
  constexpr auto b = capture<"b">;
  constexpr auto m = capture<"m">;
  constexpr auto k = capture<"k">;
  constexpr auto n = capture<"n">;
  constexpr auto rows = shaped(reshape(shaped(x, m, k), _), 1, m, k);
  constexpr auto columns = shaped(reshape(transpose(shaped(w, n, k), list(1, 0)), _), 1, k, n);
  constexpr auto product = shaped(single_use(reshape(single_use(matmul(rows, columns)), _)), m, n);
  constexpr auto bias = shaped(reshape(shaped(b, n), _), 1, n);
  return rule<"fuse_fully_connected">(add(product, bias) >> fully_connected(x, w, b)).up_to_rounding();
}();

inline constexpr auto tidy =
    rules(layout_rules, merge_clamps, fuse_fully_connected, rule<"drop_negations">(negate(negate(x)) >> x),
          // `add` is declared commutative, so this matches `-y + x` too.
          rule<"add_negated">(add(x, negate(y)) >> sub(x, y)));

inline std::unique_ptr<mlir::Pass> tidy_pass() {
  return mlir_pass<mlir::tosa::TosaDialect>("tosa-tidy", "Merge, drop and fuse TOSA ops", binding(), tidy);
}

} // namespace tosa
