// The origins of two models that have been found to stand for the same.
#pragma once

#include <algorithm>
#include <graft/numerics/pair/side.hpp>
#include <vector>

namespace graft::detail::numerics {

/// Whether one shape only merges dims of the other.
inline bool are_regroupings(const Ints& a, const Ints& b) {
  const auto boundaries = [](const Ints& shape) {
    std::vector<std::int64_t> products{1};
    for (const std::int64_t size : shape) {
      if (size != 1) products.push_back(saturating_mul(products.back(), size));
    }
    return products;
  };
  const std::vector<std::int64_t> x = boundaries(a);
  const std::vector<std::int64_t> y = boundaries(b);
  if (x.back() != y.back()) return false;
  return x.back() == 0 || std::ranges::includes(x, y) || std::ranges::includes(y, x);
}

struct Link {
  ValueId a;
  ValueId b;
};

/// An origin of B has one twin at most. One of A has several where B has ops that A lacks.
class Links {
public:
  Links(const Side& a, const Side& b)
      : a_(&a), b_(&b), of_a_(a.graph().value_limit()), of_b_(b.graph().value_limit()) {}

  const Side& a() const { return *a_; }
  const Side& b() const { return *b_; }
  std::size_t count() const { return count_; }

  /// The first first.
  Span<const ValueId> twins_of_a(ValueId a) const { return of_a_[a.index]; }
  ValueId twin_of_b(ValueId b) const { return of_b_[b.index]; }
  bool has_a(ValueId a) const { return !of_a_[a.index].empty(); }
  bool has_b(ValueId b) const { return static_cast<bool>(of_b_[b.index]); }

  /// Whether their types allow it.
  bool fit(ValueId a, ValueId b) const {
    if (!a_->graph().type(a).is_tensor() || !b_->graph().type(b).is_tensor()) return false;
    const auto is_stored = [](const Side& side, ValueId x) { return side.spec(x) != nullptr && side.spec(x)->weight; };
    if (a_->category_of(a) != b_->category_of(b) || is_stored(*a_, a) != is_stored(*b_, b)) return false;
    return are_regroupings(a_->shape(a), b_->shape(b)) ||
           are_regroupings(a_->shape(a_->reading(a)), b_->shape(b_->reading(b)));
  }

  /// Links them if they fit and neither has a twin.
  bool try_add(ValueId a, ValueId b) {
    const bool is_free = !has_a(a) && !has_b(b) && fit(a, b);
    if (is_free) add(a, b);
    return is_free;
  }
  void add(ValueId a, ValueId b) {
    of_a_[a.index].push_back(b);
    of_b_[b.index] = a;
    ++count_;
  }
  void remove(ValueId b) {
    auto& twins = of_a_[std::exchange(of_b_[b.index], {}).index];
    twins.erase(static_cast<std::size_t>(lean::find(twins, b) - twins.begin()));
    --count_;
  }

private:
  const Side* a_;
  const Side* b_;
  std::vector<SmallVector<ValueId, 1>> of_a_;
  std::vector<ValueId> of_b_;
  std::size_t count_ = 0;
};

} // namespace graft::detail::numerics
