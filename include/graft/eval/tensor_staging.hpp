// Data as a safetensors file among the outputs of a command.
#pragma once

#include <cstddef>
#include <filesystem>
#include <graft/eval/tensor_files.hpp>
#include <graft/io/output_files.hpp>
#include <graft/io/safetensors.hpp>
#include <span>
#include <vector>

namespace graft::detail {

/// `save_tensors`, but the file appears only when `files` are committed.
inline Status stage_tensors(std::span<const NamedDatum> entries, const std::filesystem::path& path,
                            OutputFiles& files) {
  return catching([&] {
    std::vector<Tensor> packed;
    std::vector<StoredTensor> stored;
    for (const NamedDatum& entry : entries) {
      const Tensor tensor = as_tensor(entry.datum);
      if (!tensor) continue;
      packed.push_back(dense(tensor, tensor.dtype()));
      const std::size_t size = static_cast<std::size_t>(tensor.numel()) * byte_size(tensor.dtype());
      stored.push_back({entry.name, tensor.dtype(), tensor.shape(), {packed.back().bytes(), size}});
    }
    return safetensors::stage(stored, path, files);
  });
}

} // namespace graft::detail
