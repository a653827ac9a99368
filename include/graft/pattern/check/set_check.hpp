// Has the compiler search a set for conflicts, in pieces that each stay within its limits.
#pragma once

#include <array>
#include <graft/pattern/check/conflicts.hpp>

namespace graft::detail {

/// Clang ends an evaluation after a million statements, and comparing two steps takes up to 60.
inline constexpr std::size_t fuel_of_an_evaluation = 10'000;
inline constexpr std::size_t rules_in_a_piece = 32;
/// Of those conflicts that depend on literals; the rest are left to `Rewriter::make`.
inline constexpr std::size_t most_suspects = 256;

/// Keeps the time for a set whose rules all look alike linear.
constexpr std::size_t most_rivals_among(std::size_t count) { return lean::max<std::size_t>(2, 4096 / (count + 1)); }

template <std::size_t N>
constexpr std::array<IndexEntry, N> index_for(const std::array<RuleTable, N>& tables) {
  std::array<IndexEntry, N> index{};
  build_index(tables, index.data());
  return index;
}

struct Findings {
  Conflict conflict{};
  Conflict suspects[most_suspects / 4]{};
  std::size_t suspect_count = 0;
  bool is_complete = true;
};

constexpr Findings search_piece(Span<const RuleTable> tables, const IndexEntry* index, std::size_t piece) {
  ConflictSearch search(tables, index, nullptr, most_rivals_among(tables.size()), fuel_of_an_evaluation);
  Findings found;
  const std::size_t end = lean::min(tables.size(), (piece + 1) * rules_in_a_piece);
  for (std::size_t i = piece * rules_in_a_piece; i < end && found.conflict.slip == Slip::none; ++i)
    found.conflict = search.of_rule(i);
  found.is_complete = search.is_complete();
  found.suspect_count = lean::min(search.suspects().size(), std::size(found.suspects));
  for (std::size_t i = 0; i < found.suspect_count; ++i) found.suspects[i] = search.suspects()[i];
  return found;
}

/// The first conflict of all the pieces, and their first suspects.
struct SetFindings {
  Conflict conflict{};
  Conflict suspects[most_suspects]{};
  std::size_t suspect_count = 0;
  /// No further conflict can show at run time.
  bool is_final = true;

  constexpr SetFindings(std::initializer_list<const Findings*> pieces) {
    for (const Findings* piece : pieces) {
      if (!conflict) conflict = piece->conflict;
      is_final = is_final && piece->is_complete && piece->suspect_count == 0;
      for (std::size_t i = 0; i < piece->suspect_count && suspect_count < most_suspects; ++i)
        suspects[suspect_count++] = piece->suspects[i];
    }
  }
};

// g++ takes quadratic time to name an instance of a template after a large set. It does not name what is `static` and
// unused at run time.
template <class Set>
static constexpr auto index_of = index_for(Set::tables);

template <class Set, std::size_t Piece>
static constexpr Findings findings_in = search_piece(Set::tables, index_of<Set>.data(), Piece);

template <class Set, std::size_t... Piece>
static constexpr SetFindings all_findings(std::index_sequence<Piece...>) {
  return {&findings_in<Set, Piece>...};
}

template <class Set>
static constexpr SetFindings findings_of =
    all_findings<Set>(std::make_index_sequence<Set::tables.size() / rules_in_a_piece + 1>());

/// The source of a `verdict`. It does not name its set, for the same reason.
template <Slip Found, Name Rule, Name Other>
struct Suspect {
  static constexpr Mistake mistake{Found, Key<Rule>::name, Key<Other>::name};
};

/// Only a set with a conflict or a suspect instantiates it.
template <class Set>
class SetCheck {
  static constexpr Mistake named(const Conflict& conflict) {
    return conflict ? Mistake{conflict.slip, Set::tables[conflict.rule].name, Set::tables[conflict.other].name}
                    : Mistake{};
  }

  template <std::size_t... Number>
  static constexpr const graft::mistake::Finding& first_guilty(ConflictSearch search, std::index_sequence<Number...>) {
    constexpr Conflict conflicts[] = {findings_of<Set>.suspects[Number]...};
    constexpr Mistake mistakes[] = {named(conflicts[Number])...};
    const graft::mistake::Finding* const verdicts[] = {&finding<graft::mistake::given_its_literals<
        typename decltype(verdict<"", Suspect<mistakes[Number].slip,
                                              Name<mistakes[Number].subject.size() + 1>(mistakes[Number].subject),
                                              Name<mistakes[Number].argument.size() + 1>(
                                                  mistakes[Number].argument)>>())::type>>...};
    for (std::size_t i = 0; i < sizeof...(Number); ++i) {
      if (search.confirms(conflicts[i])) return *verdicts[i];
    }
    return finding<graft::mistake::no_mistake>;
  }

public:
  /// What the types show.
  static constexpr Mistake mistake = named(findings_of<Set>.conflict);

  /// What the values of the literals show besides.
  static constexpr const graft::mistake::Finding& given(Span<const Arg> literals) {
    return first_guilty({Set::tables, index_of<Set>.data(), literals.data(), most_rivals_among(Set::tables.size()),
                         fuel_of_an_evaluation / 2},
                        std::make_index_sequence<findings_of<Set>.suspect_count>());
  }
};

} // namespace graft::detail
