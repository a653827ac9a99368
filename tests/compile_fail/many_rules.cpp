// The checks on a set of 1,000 rules stay within the compilers' default limits, and still find a mistake at its end.
#include <cstddef>
#include <graft/op/families.hpp>
#include <graft/pattern/rules.hpp>
#include <utility>

using namespace graft;

template <std::size_t N>
inline constexpr char schema[] = {'f', '0' + N, '(', 'T', 'e', 'n', 's', 'o', 'r', ' ', 'a', ',', 'T', 'e', 'n', 's',
                                  'o', 'r',     ' ', 'b', ')', ' ', '-', '>', ' ', 'T', 'e', 'n', 's', 'o', 'r', 0};

template <std::size_t N>
struct F : Op<F<N>> {
  static constexpr OpDef def = OpDef(schema<N>).takes_numbers();
};

constexpr auto x = capture<"x">;

template <std::size_t N>
inline constexpr char name[] = {'r', '0' + N / 100, '0' + N / 10 % 10, '0' + N % 10, 0};

/// Half of the rules differ in their ops, all under one root, and half only in a literal.
template <std::size_t N>
constexpr auto numbered() {
  if constexpr (N < 500)
    return rule<Name(name<N>)>(F<0>{}(F<N / 100>{}(F<N / 10 % 10>{}(x, _), _), F<N % 10>{}(_, _)) >> x);
  else return rule<Name(name<N>)>(F<1>{}(x, N) >> F<1>{}(x, N + 1000));
}

template <std::size_t... N>
constexpr auto all_of(std::index_sequence<N...>) {
  return rules(numbered<N>()...);
}

constexpr auto all = all_of(std::make_index_sequence<1000>());
static_assert(all.tables.size() == 1000);

#ifdef COVERED // error: rule_never_fires "late" "r497"
constexpr auto bad = rules(all, rule<"late">(F<0>{}(F<4>{}(F<9>{}(x, x), x), F<7>{}(F<1>{}(x, x), x)) >> x));
#endif
