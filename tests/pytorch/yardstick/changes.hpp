// Changes a rule in small ways, by editing its tables.
#pragma once

#include <deque>
#include <graft/rules.hpp>
#include <string>
#include <vector>

namespace graft::test::yardstick {

class Changes {
public:
  struct Changed {
    std::string change;
    RuleList rule;
  };

  /// `one` is one rule. The changed ones live as long as this object.
  explicit Changes(graft::detail::RuleSpan one) : table_(one.tables.front()), literals_(one.literals) {
    change_literals();
    change_steps(&RuleTable::right, "right");
    change_steps(&RuleTable::guard, "guard");
    if (!table_.guard.empty()) drop_guards();
    if (table_.caveats.finite_only || table_.caveats.finite_results || table_.caveats.rounding) {
      RuleTable exact = table_;
      exact.caveats = {};
      add("exact", exact, literals_);
    }
  }

  const std::vector<Changed>& all() const { return all_; }

private:
  using RuleTable = graft::detail::RuleTable;
  using Step = graft::detail::Step;
  using Action = graft::detail::Action;
  using Builtin = graft::detail::Builtin;

  void add(std::string change, const RuleTable& table, Span<const Arg> literals) {
    all_.push_back({std::move(change), RuleList(graft::detail::RuleSpan{{&table, 1}, literals})});
  }

  void change_literals() {
    for (std::size_t i = 0; i < literals_.size(); ++i) {
      for (const int by : {-1, 1}) {
        if (literals_[i].tag() != ArgTag::integer) continue;
        std::vector<Arg> literals(literals_.begin(), literals_.end());
        literals[i] = literals[i].as_int() + by;
        add(graft::detail::concat("literal ", i, " plus ", by), table_, literals);
      }
    }
  }

  /// A capture becomes the next one, and a comparison or a sum its neighbour.
  void change_steps(Span<const Step> RuleTable::* side, std::string_view name) {
    const Span<const Step> steps = table_.*side;
    for (std::size_t i = 0; i < steps.size(); ++i) {
      Step step = steps[i];
      const auto is_other_capture = [&](const Step& later) {
        return later.action == Action::capture && later.index != step.index;
      };
      const Step* const other = lean::find_if(steps.subspan(i), is_other_capture);
      if (step.action == Action::capture && other != steps.end()) step.index = other->index, step.head = other->head;
      else if (neighbour_of(step.head->builtin) == Builtin::none) continue;
      else step.head = &heads_.emplace_back(*step.head), heads_.back().builtin = neighbour_of(step.head->builtin);
      std::vector<Step>& changed = steps_.emplace_back(steps.begin(), steps.end());
      changed[i] = step;
      RuleTable table = table_;
      table.*side = changed;
      add(graft::detail::concat(name, " step ", i), table, literals_);
    }
  }

  static Builtin neighbour_of(Builtin builtin) {
    if (builtin == Builtin::less || builtin == Builtin::equal) return Builtin::at_most;
    if (builtin == Builtin::add || builtin == Builtin::multiply) return Builtin::subtract;
    return builtin == Builtin::subtract ? Builtin::add : Builtin::none;
  }

  /// The whole guard, and each condition that it joins to another.
  void drop_guards() {
    RuleTable table = table_;
    table.guard = {};
    add("no guard", table, literals_);
    for (std::size_t i = 0; i < table_.guard.size(); ++i) {
      if (table_.guard[i].action != Action::both) continue;
      for (const Step* kept : {&first_child(table_.guard[i]), &last_child(table_.guard[i])}) {
        std::vector<Step>& changed = steps_.emplace_back(table_.guard.begin(), table_.guard.begin() + i);
        for (std::size_t above = 0; above < i; ++above)
          changed[above].size -= above + changed[above].size > i ? table_.guard[i].size - kept->size : 0;
        changed.insert(changed.end(), kept, kept + kept->size);
        changed.insert(changed.end(), &next_sibling(table_.guard[i]), table_.guard.end());
        table.guard = changed;
        add(graft::detail::concat("of guard step ", i, " only step ", kept - table_.guard.data()), table, literals_);
      }
    }
  }

  RuleTable table_;
  Span<const Arg> literals_;
  std::deque<std::vector<Step>> steps_;
  std::deque<graft::detail::Head> heads_;
  std::vector<Changed> all_;
};

} // namespace graft::test::yardstick
