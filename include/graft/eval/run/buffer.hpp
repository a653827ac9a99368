// The memory that tensors lie in, and how much of it is in use.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstring>
#include <graft/support/compiled.hpp>
#include <graft/support/span.hpp>
#include <memory>
#include <new>

namespace graft::detail {

/// Counts the bytes of the buffers that are made while it is `current` on their thread.
class Meter {
public:
  static inline thread_local std::shared_ptr<Meter> current;

  explicit Meter(std::size_t limit) : limit_(limit) {}

  bool has_room(std::size_t bytes) const { return bytes <= limit_ && live_ <= limit_ - bytes; }
  void add(std::size_t bytes) {
    const std::size_t now = live_ += bytes;
    for (std::size_t seen = peak_; seen < now && !peak_.compare_exchange_weak(seen, now);) {
    }
  }
  void remove(std::size_t bytes) { live_ -= bytes; }
  std::size_t peak() const { return peak_; }

private:
  std::size_t limit_;
  std::atomic<std::size_t> live_ = 0;
  std::atomic<std::size_t> peak_ = 0;
};

/// Gives a variable a value until the end of the scope.
template <class T>
class Setting {
public:
  Setting(T& variable, T value) : variable_(&variable), before_(std::exchange(variable, std::move(value))) {}
  Setting(const Setting&) = delete;
  Setting& operator=(const Setting&) = delete;
  ~Setting() { *variable_ = std::move(before_); }

private:
  T* variable_;
  T before_;
};

/// A storage, in PyTorch's sense. One that is borrowed, as from a mapped file, is copied when it is first written.
class Buffer {
public:
  enum class Access : bool { read_only, writable };

  /// Uninitialised. Throws `std::bad_alloc`.
  explicit Buffer(std::size_t size) { reallocate(size); }
  Buffer(Span<const std::byte> bytes, std::shared_ptr<const void> owner, Access access)
      : bytes_(const_cast<std::byte*>(bytes.data()), bytes.size()), owner_(std::move(owner)), access_(access) {}

  Span<const std::byte> bytes() const { return bytes_; }
  Span<std::byte> writable_bytes() {
    if (access_ == Access::read_only) reallocate(bytes_.size());
    return bytes_;
  }

  void clear() {
    if (!bytes_.empty()) std::memset(writable_bytes().data(), 0, bytes_.size());
  }

  /// Moves the contents, as far as they fit, to memory of its own.
  GRAFT_ENTRY void reallocate(std::size_t size);

private:
  static constexpr std::align_val_t alignment{64};

  Span<std::byte> bytes_;
  std::shared_ptr<const void> owner_;
  Access access_ = Access::writable;
};

#ifdef GRAFT_DEFINES_EVAL
GRAFT_ENTRY void Buffer::reallocate(std::size_t size) {
  if (Meter::current && !Meter::current->has_room(size)) throw std::bad_alloc();
  auto* const start = static_cast<std::byte*>(::operator new(size, alignment, std::nothrow));
  if (start == nullptr) throw std::bad_alloc();
  if (Meter::current) Meter::current->add(size);
  std::shared_ptr<const void> owner(start, [meter = Meter::current, size](std::byte* memory) {
    if (meter) meter->remove(size);
    ::operator delete(memory, alignment);
  });
  if (!bytes_.empty()) std::memcpy(start, bytes_.data(), std::min(size, bytes_.size()));
  bytes_ = {start, size};
  owner_ = std::move(owner);
  access_ = Access::writable;
}
#endif

} // namespace graft::detail
