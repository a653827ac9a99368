// A target at run time.
#pragma once

#include <cstddef>
#include <functional>
#include <graft/graph/context.hpp>
#include <graft/passes/targets/slots.hpp>
#include <graft/passes/targets/target.hpp>
#include <graft/support/result.hpp>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

namespace graft {

class AnyTarget;

namespace detail {

/// The terms on which one target takes an op: any of them will do.
using Alternatives = Span<const Terms* const>;

struct TargetTable {
  std::string name;
  std::unordered_map<const OpDef*, std::vector<const Terms*>> listed{};
  std::vector<const Terms*> for_other_ops{};
  /// The ops that are listed together on each of the terms.
  std::unordered_map<const Terms*, Span<const OpDef* const>> sharing{};
  std::set<std::string, std::less<>> by_name{};
  Span<const Narrowing> narrowings{};
  std::shared_ptr<const TargetTable> within{};
  Status status{};

  /// Empty if the op is not taken. It does not look `within`.
  Alternatives terms_of(const OpInfo& op) const {
    static constexpr Terms no_terms{};
    static constexpr const Terms* unconditional = &no_terms;
    if (by_name.contains(op.name)) return {&unconditional, 1};
    if (op.def == nullptr) return {};
    const auto found = listed.find(op.def);
    return found != listed.end() ? found->second : for_other_ops;
  }
};

/// The first name in the terms that is no slot of the op; empty if there is none.
inline std::string_view unknown_slot(const Terms& terms, const OpDef& op) {
  if (terms.condition_count == 0 && !terms.has_result) return {};
  const Schema schema = op.schema();
  const auto slots = slots_of(schema.parameters, schema.results);
  std::string_view unknown = unknown_argument(terms.result.names, slots);
  if (unknown.empty()) unknown = unknown_argument(terms.result.chosen_by, slots);
  for (std::size_t i = 0; unknown.empty() && i < terms.condition_count; ++i)
    unknown = unknown_argument(terms.conditions[i].names, slots);
  return unknown;
}

inline std::shared_ptr<const TargetTable> table_of(TargetView view) {
  const TargetTraits& traits = *view.traits;
  TargetTable table{.name = std::string(traits.name), .narrowings = {traits.narrowings, traits.narrowing_count}};
  if (traits.within != nullptr) table.status = (table.within = table_of(traits.within()))->status;
  for (std::string_view names = traits.undeclared; !names.empty();) table.by_name.emplace(take_until(names, ' '));
  for (const Row& row : view.rows) {
    table.sharing[&row.terms] = row.ops;
    if (row.for_other_ops) table.for_other_ops.push_back(&row.terms);
    for (const OpDef* op : row.ops) {
      table.listed[op].push_back(&row.terms);
      if (const std::string_view unknown = unknown_slot(row.terms, *op); !unknown.empty() && table.status)
        table.status =
            failure("the target ", table.name, " names `", unknown, "`, which ", dotted_name(op->name()), " lacks");
    }
  }
  return std::make_shared<const TargetTable>(std::move(table));
}

inline const TargetTable& table_of(const AnyTarget& target);

} // namespace detail

/// A target without its type, or one made of a list of names. Copies are cheap and share it, also across threads.
class AnyTarget {
public:
  template <TargetType T>
  AnyTarget(T) : table_(detail::table_of(detail::view_of<T>())) {}

  /// Takes every call of the ops of those names, which are as in `OpInfo::name`. They need not be declared.
  AnyTarget(std::string name, Span<const std::string> op_names)
      : table_(std::make_shared<const detail::TargetTable>(
            detail::TargetTable{.name = std::move(name), .by_name = {op_names.begin(), op_names.end()}})) {}

  /// As in `--target`.
  std::string_view name() const { return table_->name; }
  /// An error if its terms name an argument that an op lacks; whatever takes the target then fails with it.
  const Status& status() const { return table_->status; }

private:
  friend const detail::TargetTable& detail::table_of(const AnyTarget&);

  std::shared_ptr<const detail::TargetTable> table_;
};

inline const detail::TargetTable& detail::table_of(const AnyTarget& target) { return *target.table_; }

} // namespace graft
