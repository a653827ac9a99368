// Look-up by a borrowed name.
#pragma once

#include <graft/support/arena.hpp>
#include <graft/support/hash_index.hpp>

namespace graft::detail {

/// Items keep their addresses, and need no destructor. The names must outlive the table.
template <class T>
class NameTable {
public:
  /// The item of that name, or null.
  T* find(std::string_view name) const { return find(name, Hasher().add_text(name).value()); }

  /// The item of that name, and whether it was added by this call.
  std::pair<T*, bool> add(std::string_view name, const T& item) {
    const std::uint64_t hash = Hasher().add_text(name).value();
    if (T* known = find(name, hash)) return {known, false};
    return {&index_.insert(hash, arena_.make(Row{name, item}))->item, true};
  }

private:
  struct Row {
    std::string_view name;
    T item;
  };

  T* find(std::string_view name, std::uint64_t hash) const {
    Row* row = index_.find(hash, [&](const Row& other) { return other.name == name; });
    return row != nullptr ? &row->item : nullptr;
  }

  Arena arena_;
  HashIndex<Row> index_;
};

} // namespace graft::detail
