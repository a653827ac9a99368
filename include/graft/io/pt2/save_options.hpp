// The choices in saving an archive.
#pragma once

#include <cstddef>
#include <functional>

namespace graft {

/// How `save_pt2` writes.
struct SaveOptions {
  /// Writes an op that has a definition as `torch.ops.<name>`, which PyTorch loads only where it is registered.
  /// By default the op is spelled out.
  bool keep_custom_ops = false;
  /// If given, it is told now and then how many bytes of how many have been copied.
  std::function<void(std::size_t done, std::size_t total)> progress{};
  /// Leaves out the stack traces, with their paths and lines of source, and the sample inputs, of every program in the
  /// archive. PyTorch needs sample inputs to check guards, so a program that has guards gets zeros in their place.
  bool strip = false;
};

} // namespace graft
