// Each mistake in a set of rules, beside the set without it.
#include <graft/op/families.hpp>
#include <graft/pattern/rules.hpp>
#include <graft/rewrite/rewrite.hpp>

using namespace graft;

inline constexpr struct Times : Op<Times> {
  static constexpr OpDef def = pointwise("my::times(Tensor a, Tensor b) -> Tensor").takes_numbers().commutative();
} times;
inline constexpr struct Twice : Op<Twice> {
  static constexpr OpDef def = pointwise("my::twice(Tensor a) -> Tensor");
} twice;
inline constexpr struct Relu : Op<Relu> {
  static constexpr OpDef def = pointwise("my::relu(Tensor a) -> Tensor");
} relu;
inline constexpr struct Clamp : Op<Clamp> {
  static constexpr OpDef def = pointwise("my::clamp(Tensor a) -> Tensor");
} clamp;

constexpr auto x = capture<"x">;

constexpr auto general = rule<"general">(relu(x) >> clamp(x));
constexpr auto special = rule<"special">(relu(relu(x)) >> clamp(x));
constexpr auto back = rule<"back">(clamp(x) >> relu(x));
constexpr auto grow = rule<"grow">(relu(x) >> relu(relu(x)));
constexpr auto doubled = rule<"doubled">(times(x, 2) >> twice(x));

static_assert(rules(special, general).tables.size() == 2);
static_assert(rules(general, special.priority<1>()).tables.size() == 2);
static_assert(rules(general.when(rank(x) == 2), special, back, grow.when(rank(x) == 1)).tables.size() == 4);
constexpr auto other_numbers =
    rules(doubled, rule<"tripled">(times(relu(x), 3) >> x), rule<"undone">(twice(x) >> times(x, 4)));
static_assert(other_numbers.tables.size() == 3);

#ifdef COVERED // error: rule_never_fires "special" "general"
constexpr auto bad = rules(general, rules(doubled, special));
#endif
#ifdef COVERED_BY_PRIORITY // error: rule_never_fires "special" "general"
constexpr auto bad = rules(special, general.priority<1>());
#endif
#ifdef COVERED_DESPITE_ITS_GUARD // error: rule_never_fires "special" "general"
constexpr auto bad = rules(general, special.when(rank(x) == 2));
#endif
#ifdef FEEDS_ITSELF // error: rule_matches_its_own_result "grow"
constexpr auto bad = rules(doubled, grow);
#endif
#ifdef FEEDS_ITSELF_ALONE // error: rule_matches_its_own_result "grow"
void bad(const Context& context) { static_cast<void>(Rewriter::make(context, grow)); }
#endif
#ifdef UNDO // error: rules_undo_each_other "general" "back"
constexpr auto bad = rules(general, doubled, back);
#endif
#ifdef COVERED_WITH_LITERALS // error: rule_never_fires "late" "doubled"
constexpr auto bad = rules(doubled, rule<"late">(times(2, relu(x)) >> x));
#endif
#ifdef FEEDS_ITSELF_WITH_LITERALS // error: rule_matches_its_own_result "again"
constexpr auto bad = rules(rule<"again">(times(x, 2) >> relu(times(x, 2.0))));
#endif
#ifdef UNDO_WITH_LITERALS // error: rules_undo_each_other "doubled" "undone"
constexpr auto bad = rules(doubled, rule<"undone">(twice(x) >> times(x, 2)));
#endif
