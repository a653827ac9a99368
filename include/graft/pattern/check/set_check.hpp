// Has the compiler search a set for conflicts, in pieces that each stay within its limits.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <graft/pattern/check/conflicts.hpp>
#include <utility>

namespace graft::detail {

/// Clang ends an evaluation after a million statements, and comparing two steps takes up to 60.
inline constexpr std::size_t fuel_of_an_evaluation = 10'000;
inline constexpr std::size_t rules_in_a_piece = 32;
/// Of those conflicts that depend on literals; the rest are left to `Rewriter::make`.
inline constexpr std::size_t most_suspects = 256;

/// Keeps the time for a set whose rules all look alike linear.
constexpr std::size_t most_rivals_among(std::size_t count) { return std::max<std::size_t>(2, 4096 / (count + 1)); }

template <class Set>
inline constexpr auto index_of = [] {
  std::array<IndexEntry, Set::tables.size()> index{};
  build_index(Set::tables, index.data());
  return index;
}();

struct Findings {
  Conflict conflict{};
  Conflict suspects[most_suspects / 4]{};
  std::size_t suspect_count = 0;
};

template <class Set>
constexpr ConflictSearch search_in(const Arg* literals, std::size_t fuel) {
  return {Set::tables, index_of<Set>.data(), literals, most_rivals_among(Set::tables.size()), fuel};
}

// g++ takes quadratic time to name an instance of a template after a large set. It does not name what is `static` and
// unused at run time.
template <class Set>
static constexpr Findings search_piece(std::size_t piece) {
  ConflictSearch search = search_in<Set>(nullptr, fuel_of_an_evaluation);
  Findings found;
  const std::size_t end = std::min(Set::tables.size(), (piece + 1) * rules_in_a_piece);
  for (std::size_t i = piece * rules_in_a_piece; i < end && !found.conflict; ++i) found.conflict = search.of_rule(i);
  found.suspect_count = std::min(search.suspects().size(), std::size(found.suspects));
  for (std::size_t i = 0; i < found.suspect_count; ++i) found.suspects[i] = search.suspects()[i];
  return found;
}

template <class Set, std::size_t Piece>
static constexpr Findings findings = search_piece<Set>(Piece);

template <class Set, std::size_t... Piece>
static constexpr std::array<Findings, sizeof...(Piece)> all_findings(std::index_sequence<Piece...>) {
  return {findings<Set, Piece>...};
}

/// The source of a `verdict`. It does not name its set, for the same reason.
template <Slip Found, Name Rule, Name Other>
struct Suspect {
  static constexpr Mistake mistake{Found, Key<Rule>::name, Key<Other>::name};
};

template <class Set>
class SetCheck {
  static constexpr auto pieces =
      all_findings<Set>(std::make_index_sequence<(Set::tables.size() + rules_in_a_piece - 1) / rules_in_a_piece>());

  static constexpr Mistake named(const Conflict& conflict) {
    return {conflict.slip, Set::tables[conflict.rule].name, Set::tables[conflict.other].name};
  }

  /// No conflict past the last.
  static constexpr Conflict suspect(std::size_t number) {
    for (const Findings& piece : pieces) {
      if (number < piece.suspect_count) return piece.suspects[number];
      number -= piece.suspect_count;
    }
    return {};
  }

  static constexpr std::size_t suspect_count() {
    std::size_t count = 0;
    for (const Findings& piece : pieces) count += piece.suspect_count;
    return std::min(count, most_suspects);
  }

  template <std::size_t... Number>
  static constexpr const graft::mistake::Finding& first_guilty(ConflictSearch search, std::index_sequence<Number...>) {
    constexpr Conflict conflicts[] = {suspect(Number)...};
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
  static constexpr Mistake mistake = [] {
    for (const Findings& piece : pieces) {
      if (piece.conflict) return named(piece.conflict);
    }
    return Mistake{};
  }();

  /// What the values of the literals show besides.
  static constexpr const graft::mistake::Finding& given([[maybe_unused]] Span<const Arg> literals) {
    if constexpr (suspect_count() == 0) return finding<graft::mistake::no_mistake>;
    else
      return first_guilty(search_in<Set>(literals.data(), fuel_of_an_evaluation / 2),
                          std::make_index_sequence<suspect_count()>());
  }
};

} // namespace graft::detail
