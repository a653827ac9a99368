// The questions that a search asks of a graph, in a form in which they can be asked again at another node.
#pragma once

#include <array>
#include <graft/graph/concept.hpp>

namespace graft::detail {

/// An operand or a result of a node that the search has reached. Those are numbered in turn, the root first.
struct Spot {
  std::uint8_t node = 0;
  bool is_result = false;
  std::uint16_t index = 0;

  friend constexpr bool operator==(Spot, Spot) = default;
};

enum class Question : std::uint8_t {
  maker,     ///< The form of the value's producer, or 0. That node gets the number `other.node`.
  type,      ///< Of the value.
  same,      ///< Whether it is the value at `other`.
  used,      ///< Whether anything uses it.
  only_user, ///< Whether nothing but the node `other.node` does.
  conclusion ///< No question; the answer is the address of what the search has found.
};

struct Probe {
  Question question = Question::conclusion;
  Spot spot{};
  Spot other{};
  std::uintptr_t answer = 0;

  bool asks_as(const Probe& probe) const {
    return question == probe.question && spot == probe.spot && (question == Question::maker || other == probe.other);
  }
};

inline std::uintptr_t address_of(const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }

/// The nodes that a search has reached, by number.
template <ReadableGraph G>
class Reached {
public:
  using Node = typename G::NodeRef;

  static constexpr std::size_t most_nodes = 64;

  Node& operator[](std::size_t number) { return nodes_[number]; }

  typename G::ValueRef value(const G& graph, Spot spot) const {
    return spot.is_result ? graph.result(nodes_[spot.node], spot.index) : graph.operand(nodes_[spot.node], spot.index);
  }

  std::uintptr_t ask(const G& graph, const Probe& probe) {
    const auto subject = value(graph, probe.spot);
    if (probe.question == Question::type) return address_of(&graph.type(subject));
    if (probe.question == Question::maker) {
      const Node maker = nodes_[probe.other.node] = graph.producer(subject);
      return maker == Node{} ? 0 : address_of(&graph.form(maker));
    }
    if (probe.question == Question::used) return is_used(graph, subject) ? 1 : 0;
    if (probe.question == Question::same) return subject == value(graph, probe.other) ? 1 : 0;
    return is_used_only_by(graph, subject, nodes_[probe.other.node]) ? 1 : 0;
  }

private:
  std::array<Node, most_nodes> nodes_{};
};

} // namespace graft::detail
