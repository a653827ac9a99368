// A say in the changes that passes make, as needed to find the first wrong one.
#pragma once

#include <functional>
#include <graft/graph/id.hpp>
#include <span>
#include <string_view>
#include <utility>

namespace graft {

class Graph;

namespace detail {

/// While it lives, it is asked about each change to the graphs of a store. Of several the latest is asked first, so an
/// earlier one hears only of the changes that the later ones allow.
class Gate {
public:
  /// The first node is the one that is replaced.
  using Question = std::function<bool(const Graph&, std::string_view rule, std::span<const NodeId>)>;

  /// `latest` is `Store::gate`.
  Gate(const Gate*& latest, Question question)
      : latest_(&latest), earlier_(std::exchange(latest, this)), question_(std::move(question)) {}
  Gate(const Gate&) = delete;
  Gate& operator=(const Gate&) = delete;
  ~Gate() { *latest_ = earlier_; }

  [[gnu::noinline]] bool allows(const Graph& graph, std::string_view rule, std::span<const NodeId> nodes) const {
    return question_(graph, rule, nodes) && (earlier_ == nullptr || earlier_->allows(graph, rule, nodes));
  }

private:
  const Gate** latest_;
  const Gate* earlier_;
  Question question_;
};

} // namespace detail
} // namespace graft
