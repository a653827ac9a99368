// What earlier searches have found. Models repeat their layers, so most nodes are like one that has been seen.
#pragma once

#include <graft/rewrite/edit/plan.hpp>
#include <graft/rewrite/walk/probe.hpp>

namespace graft::detail {

struct Refusal {
  std::uint32_t rule = 0;
  std::string_view reason{};
};

/// A search up to its first match that the types allow. The checks that depend on the graph around it are yet to come.
struct Precedent {
  /// Null if there is no such match.
  const Plan* plan = nullptr;
  std::uint32_t rule = 0;
  std::uint32_t root_result = 0;
  /// Those of the match, by their numbers.
  Span<const std::uint8_t> nodes{};
  Span<const Spot> inputs{};
  /// Those on the way.
  Span<const Refusal> refusals{};
  /// A match on the way has failed only for what lies outside it.
  bool blocked = false;
};

/// A search is a function of the answers that it gets, so searches from one form are a tree that forks at the answers.
/// Following it costs the same however many rules there are.
class Precedents {
public:
  /// Null if no search has got the answers that this root gives.
  template <ReadableGraph G>
  const Precedent* find(const G& graph, typename G::NodeRef root, Reached<G>& reached) const {
    const std::uint32_t form = graph.form(root).number;
    const Probe* probe = form < starts_.size() ? starts_[form] : nullptr;
    reached[0] = root;
    if (probe == nullptr) return nullptr;
    while (probe->question != Question::conclusion) {
      const std::uintptr_t answer = reached.ask(graph, *probe);
      if (answer == probe->answer) ++probe;
      else if ((probe = after(probe, answer)) == nullptr) return nullptr; // NOLINT(bugprone-assignment-in-if-condition)
    }
    return reinterpret_cast<const Precedent*>(probe->answer); // NOLINT(performance-no-int-to-ptr)
  }

  /// For a search that `find` did not know. It copies what `found` borrows, but for the plan and the texts.
  [[gnu::noinline]] void add(const Form& root, Span<const Probe> probes, Precedent found) {
    if (count_++ >= most_precedents) return;
    if (starts_.size() <= root.number) starts_.resize(std::size_t{root.number} + 1);
    const Probe* known = starts_[root.number];
    const Probe* fork = nullptr;
    std::size_t shared = 0;
    for (; known != nullptr; known = after(fork = known, probes[shared++].answer)) {
      assert(shared < probes.size() && known->asks_as(probes[shared]));
    }
    found.nodes = arena_.copy(found.nodes);
    found.inputs = arena_.copy(found.inputs);
    found.refusals = arena_.copy(found.refusals);
    const Span<Probe> rest = arena_.array<Probe>(probes.size() - shared + 1);
    for (std::size_t i = shared; i < probes.size(); ++i) rest[i - shared] = probes[i];
    rest.back().answer = address_of(arena_.make(found));
    if (fork == nullptr) starts_[root.number] = rest.data();
    else
      branches_.insert(hash(fork, probes[shared - 1].answer),
                       arena_.make(Branch{fork, probes[shared - 1].answer, rest.data()}));
  }

private:
  /// Bounds the memory for a graph that does not repeat itself.
  static constexpr std::size_t most_precedents = std::size_t{1} << 16;

  /// Where a later search got another answer than the first, whose probes follow each other in memory.
  struct Branch {
    const Probe* fork;
    std::uintptr_t answer;
    const Probe* rest;
  };

  static std::uint64_t hash(const Probe* fork, std::uintptr_t answer) {
    return Hasher().add(address_of(fork) * 31 + answer).value();
  }

  const Probe* after(const Probe* probe, std::uintptr_t answer) const {
    if (answer == probe->answer) return probe + 1;
    const Branch* const branch = branches_.find(
        hash(probe, answer), [&](const Branch& other) { return other.fork == probe && other.answer == answer; });
    return branch != nullptr ? branch->rest : nullptr;
  }

  /// By the number of the root's form.
  Vector<const Probe*> starts_;
  HashIndex<const Branch> branches_;
  Arena arena_;
  std::size_t count_ = 0;
};

} // namespace graft::detail
