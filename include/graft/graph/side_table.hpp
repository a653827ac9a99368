// Data that an algorithm keeps beside the nodes or values of a graph.
#pragma once

#include <graft/support/algorithms.hpp>
#include <graft/support/hash_index.hpp>

namespace graft::detail {

/// Every handle starts with a default `T`. References last until the next access.
template <class Handle, class T>
class SideTable {
public:
  T& operator[](Handle handle) { return entries_[handle]; }
  /// For an erased node or value, whose handle the graph may give out again.
  void forget(Handle handle) {
    if (entries_.find(handle) != nullptr) entries_[handle] = {};
  }

private:
  HashMap<Handle, T> entries_;
};

template <class Handle, class T>
  requires requires(Handle handle) { std::size_t{handle.index}; }
class SideTable<Handle, T> {
public:
  T& operator[](Handle handle) {
    if (handle.index >= entries_.size()) grow(handle.index);
    return entries_[handle.index];
  }
  void forget(Handle handle) {
    if (handle.index < entries_.size()) entries_[handle.index] = {};
  }

private:
  [[gnu::noinline]] void grow(std::size_t index) { entries_.resize(lean::max(index + 1, entries_.size() * 3 / 2)); }

  Vector<T> entries_;
};

} // namespace graft::detail
