// Typed indices, and ranges over the lists that they link.
#pragma once

#include <compare>
#include <graft/support/vocabulary.hpp>

namespace graft {

/// An index into one of a graph's arrays; null when made by default.
template <class Of>
struct Id {
  std::uint32_t index = ~std::uint32_t{0};

  /// The id with that index.
  static constexpr Id at(std::size_t index) { return {static_cast<std::uint32_t>(index)}; }
  constexpr explicit operator bool() const { return *this != Id{}; }
  friend constexpr auto operator<=>(Id, Id) = default;
};

namespace detail {
struct NodeTag;
struct ValueTag;

/// A linked list as a range: `Next` follows a link until it is null, and `Read` gives the item at one.
template <class Link, class Next, class Read>
class Chain {
public:
  struct End {};

  Chain(Link first, Next next, Read read) : link_(first), next_(next), read_(read) {}

  Chain begin() const { return *this; }
  End end() const { return {}; }
  auto operator*() const { return read_(link_); }
  Chain& operator++() {
    link_ = next_(link_);
    return *this;
  }
  bool operator==(End) const { return !link_; }

private:
  Link link_;
  [[no_unique_address]] Next next_;
  [[no_unique_address]] Read read_;
};

} // namespace detail

/// A node and a value of one `Graph`. An id stays valid while others come and go.
using NodeId = Id<detail::NodeTag>;
using ValueId = Id<detail::ValueTag>;

} // namespace graft
