// graft's tensors as ATen's and back, on the same memory.
#pragma once

#include <ATen/core/Tensor.h>
#include <array>
#include <c10/core/CPUAllocator.h>
#include <graft/eval/elements.hpp>
#include <memory>
#include <vector>

namespace graft::detail::libtorch {

/// In the order of `Dtype`.
inline constexpr auto scalar_types = [] {
  using enum c10::ScalarType;
  return std::array{Bool,          Byte,          Char,          Short,           Int,
                    Long,          Half,          BFloat16,      Float,           Double,
                    ComplexHalf,   ComplexFloat,  ComplexDouble, UInt16,          UInt32,
                    UInt64,        Float8_e4m3fn, Float8_e5m2,   Float8_e4m3fnuz, Float8_e5m2fnuz,
                    Float8_e8m0fnu};
}();
static_assert(scalar_types.size() == std::size(dtype_facts));

/// ATen's enumerator for one of graft's, from a table in the order of graft's.
template <class Theirs, std::size_t N>
Theirs translated(auto ours, const std::array<Theirs, N>& table) {
  const auto index = static_cast<std::size_t>(ours);
  if (index >= N) refuse("a dtype, a layout or a memory format is unknown");
  return table[index];
}

inline Dtype dtype_from(c10::ScalarType type) {
  const auto* const found = lean::find(scalar_types, type);
  if (found == scalar_types.end())
    refuse("it gives a tensor of ", c10::toString(type), ", which graft has no dtype for");
  return static_cast<Dtype>(found - scalar_types.begin());
}

/// Pairs each buffer of one call with one storage, so that both sides see the same aliasing.
class SharedMemory {
public:
  /// A buffer that is to be written must be writable before any tensor on it is lent.
  at::Tensor lend(const Tensor& tensor) {
    auto lent = at::detail::make_tensor<c10::TensorImpl>(
        storage_for(TensorAccess::buffer(tensor)), c10::DispatchKeySet(c10::DispatchKey::CPU),
        c10::scalarTypeToTypeMeta(translated(tensor.dtype(), scalar_types)));
    lent.unsafeGetTensorImpl()->set_sizes_and_strides(c10::IntArrayRef(tensor.shape().data(), tensor.rank()),
                                                      c10::IntArrayRef(tensor.strides().data(), tensor.rank()),
                                                      tensor.offset());
    return lent;
  }

  /// It copies only a tensor whose memory does not hold its values.
  Tensor take(const at::Tensor& tensor) {
    if (tensor.layout() != c10::Layout::Strided || tensor.is_nested() || !tensor.is_cpu()) {
      refuse("it gives a tensor that is not a strided one on the CPU");
    }
    const Dtype dtype = dtype_from(tensor.scalar_type());
    const at::Tensor plain = tensor.is_conj() || tensor.is_neg() || tensor._is_zerotensor() ? tensor.clone() : tensor;
    const auto ints = [](c10::IntArrayRef numbers) { return Ints(Span(numbers.data(), numbers.size())); };
    return or_refuse(TensorAccess::over(buffer_for(plain.storage()))
                         .view(dtype, ints(plain.sizes()), ints(plain.strides()), plain.storage_offset()));
  }

  /// Moves each buffer to where ATen has moved its storage, as `resize_` does.
  void follow_moves() {
    for (const auto& [buffer, storage] : pairs_) {
      if (storage.data_ptr().get_deleter() != &let_go) *buffer = adopted(storage);
    }
  }

private:
  using BufferPointer = std::shared_ptr<Buffer>;

  static void let_go(void* buffer) { delete static_cast<BufferPointer*>(buffer); }

  static Buffer adopted(const c10::Storage& storage) {
    const Span bytes(static_cast<const std::byte*>(storage.data()), storage.nbytes());
    if (Meter::current) Meter::current->add(bytes.size());
    const auto release = [held = storage, meter = Meter::current, size = bytes.size()](const void*) {
      if (meter) meter->remove(size);
    };
    return {bytes, std::shared_ptr<const void>(bytes.data(), release), Buffer::Access::writable};
  }

  c10::Storage storage_for(const BufferPointer& buffer) {
    for (const auto& [known, storage] : pairs_) {
      if (known == buffer) return storage;
    }
    const Span<const std::byte> bytes = buffer->bytes();
    c10::DataPtr memory(const_cast<std::byte*>(bytes.data()), new BufferPointer(buffer), &let_go, c10::kCPU);
    constexpr bool resizable = true;
    const c10::Storage storage(c10::Storage::use_byte_size_t(), bytes.size(), std::move(memory), c10::GetCPUAllocator(),
                               resizable);
    return pairs_.emplace_back(buffer, storage).second;
  }

  BufferPointer buffer_for(const c10::Storage& storage) {
    for (const auto& [buffer, known] : pairs_) {
      if (known.is_alias_of(storage)) return buffer;
    }
    return pairs_.emplace_back(std::make_shared<Buffer>(adopted(storage)), storage).first;
  }

  std::vector<std::pair<BufferPointer, c10::Storage>> pairs_;
};

} // namespace graft::detail::libtorch
