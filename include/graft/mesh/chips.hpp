// What a mesh needs to know of a chip.
#pragma once

#include <array>
#include <graft/support/span.hpp>

namespace graft {

/// The SparseCores of one chip.
struct SparseCores {
  std::int64_t cores = 0;
  /// The vector subcores of each core, and their lanes of 32 bits.
  std::int64_t subcores = 0;
  std::int64_t lanes = 0;
  /// Of each vector subcore.
  std::int64_t vmem_bytes = 0;
  std::int64_t dma_granule_bytes = 0;
};

/// A `constexpr` one can be a template argument; any other is checked at run time. Bytes are those of one TensorCore.
struct Chip {
  /// It must outlive the chip and its meshes.
  std::string_view name{};
  std::int64_t generation = 0;
  std::int64_t tensor_cores = 1;
  bool megacore = false;
  bool lite = false;
  std::int64_t lanes = 128;
  std::int64_t sublanes = 8;
  std::int64_t vmem_bytes = 0;
  std::int64_t cmem_bytes = 0;
  std::int64_t smem_bytes = 1 << 20;
  std::int64_t hbm_bytes = 0;
  /// All zero if it has none.
  SparseCores sparse{};

  /// Whether lookups can be placed on it.
  constexpr bool has_sparse_cores() const { return sparse.cores > 0 && sparse.subcores > 0 && sparse.lanes > 0; }
};

/// Google's TPUs, with the figures of JAX's `tpu_info`.
namespace chips {

// clang-format off
/// Each is named as in JAX.
inline constexpr Chip v2{
    .name = "v2", .generation = 2, .tensor_cores = 2,
    .vmem_bytes = 16 << 20, .smem_bytes = 16 << 10, .hbm_bytes = 8'000'000'000};
inline constexpr Chip v3{
    .name = "v3", .generation = 3, .tensor_cores = 2,
    .vmem_bytes = 16 << 20, .smem_bytes = 16 << 10, .hbm_bytes = 17'200'000'000};
inline constexpr Chip v4i{
    .name = "v4i", .generation = 4, .lite = true,
    .vmem_bytes = 16 << 20, .cmem_bytes = 134'000'000, .hbm_bytes = 8'590'000'000};
inline constexpr Chip v4{
    .name = "v4", .generation = 4, .tensor_cores = 2, .megacore = true,
    .vmem_bytes = 16 << 20, .cmem_bytes = 67'000'000, .hbm_bytes = 17'200'000'000};
inline constexpr Chip v5e{
    .name = "v5e", .generation = 5, .lite = true,
    .vmem_bytes = 128 << 20, .hbm_bytes = 17'200'000'000};
inline constexpr Chip v5p{
    .name = "v5p", .generation = 5, .tensor_cores = 2, .megacore = true,
    .vmem_bytes = 64 << 20, .hbm_bytes = 51'500'000'000,
    .sparse = {.cores = 4, .subcores = 16, .lanes = 8, .vmem_bytes = 512 << 10, .dma_granule_bytes = 32}};
inline constexpr Chip v6e{
    .name = "v6e", .generation = 6, .lite = true,
    .vmem_bytes = 128 << 20, .hbm_bytes = 34'400'000'000,
    .sparse = {.cores = 2, .subcores = 16, .lanes = 8, .vmem_bytes = 256 << 10, .dma_granule_bytes = 32}};
inline constexpr Chip v7{
    .name = "7", .generation = 7, .tensor_cores = 2,
    .vmem_bytes = 64 << 20, .hbm_bytes = 103'000'000'000,
    .sparse = {.cores = 2, .subcores = 16, .lanes = 16, .vmem_bytes = 512 << 10, .dma_granule_bytes = 32}};
inline constexpr Chip v7x{
    .name = "7x", .generation = 7, .tensor_cores = 2,
    .vmem_bytes = 64 << 20, .hbm_bytes = 103'000'000'000, .sparse = v7.sparse};
inline constexpr Chip v8i{
    .name = "8i", .generation = 8, .tensor_cores = 2,
    .vmem_bytes = 192 << 20, .hbm_bytes = 154'500'000'000,
    .sparse = {.cores = 1, .subcores = 4, .lanes = 16, .vmem_bytes = 512 << 10, .dma_granule_bytes = 64}};
inline constexpr Chip v8t{
    .name = "8t", .generation = 8, .sublanes = 16,
    .vmem_bytes = 128 << 20, .hbm_bytes = 231'000'000'000,
    .sparse = {.cores = 2, .subcores = 16, .lanes = 16, .vmem_bytes = 256 << 10, .dma_granule_bytes = 64}};
// clang-format on

/// From the oldest on.
inline constexpr std::array all{v2, v3, v4i, v4, v5e, v5p, v6e, v7, v7x, v8i, v8t};

/// The one of that name, in which the `v` in front may be there or not.
constexpr std::optional<Chip> named(std::string_view name, Span<const Chip> among = all) {
  const auto bare = [](std::string_view text) { return text.substr(text.starts_with('v') ? 1 : 0); };
  for (const Chip& chip : among) {
    if (bare(chip.name) == bare(name)) return chip;
  }
  return std::nullopt;
}

} // namespace chips
} // namespace graft
