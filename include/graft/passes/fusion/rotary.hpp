// Rotary position embedding as one op.
#pragma once

#include <graft/custom/fused_ops.hpp>
#include <graft/passes/fusion/spellings.hpp>

namespace graft::stock::fused {

inline constexpr auto cosines = capture<"cos">;
inline constexpr auto sines = capture<"sin">;
inline constexpr auto half = capture<"half">;
inline constexpr auto zero = literal(0) | literal(none);

constexpr auto half_of_x(const AnyPattern auto& part) { return shaped(part, items(_), half); }

/// Whether they are halves shows in their sizes.
template <std::uint32_t Index>
inline constexpr auto part_of_x =
    result<Index>(one_of(chunk, split)(x, _, -1)) | result<Index>(split_with_sizes(x, list(_, _), -1));

inline constexpr auto first_half = half_of_x(slice(x, -1, zero, _) | part_of_x<0>);
inline constexpr auto second_half = half_of_x(slice(x, -1, half, _) | part_of_x<1>);

inline constexpr auto halves_turned =
    subpattern<"turned halves">([] { return cat(list(neg(second_half), first_half), -1); });

inline constexpr auto neighbours_turned = subpattern<"turned neighbours">([] {
  const auto even = half_of_x(slice(x, -1, zero, _, 2));
  const auto odd = neg(half_of_x(slice(x, -1, 1, _, 2)));
  return as(a, reshaping(stack(list(odd, even), -1) | cat(list(unsqueeze(odd, -1), unsqueeze(even, -1)), -1), etc));
});

/// A 16-bit product with a wider factor that has no dims rounds otherwise when its operands are swapped.
inline constexpr auto are_tables = rank(cosines) > 0 && rank(sines) > 0;

inline constexpr auto rotary_rules =
    rules(rule<"rotary">(add(mul(x, cosines), mul(halves_turned(), sines)) >> rotary_embedding(x, cosines, sines))
              .when(size(x, -1) == 2 * half && are_tables),
          rule<"rotary_by_halves">(
              cat(list(sub(mul(as(a, first_half), half_of_x(cosines)), mul(as(b, second_half), half_of_x(sines))),
                       add(mul(b, cosines), mul(a, sines))),
                  -1) >>
              rotary_embedding(x, cat(list(cosines, cosines), -1), cat(list(sines, sines), -1)))
              .when(size(x, -1) == 2 * half && is_float(x))
              .for_finite_results(),
          rule<"interleaved_rotary">(add(mul(x, cosines), mul(neighbours_turned(), sines)) >>
                                     rotary_embedding(x, cosines, sines, true))
              .when(size(x, -1) == 2 * half && shape(a) == shape(x) && are_tables));

} // namespace graft::stock::fused
