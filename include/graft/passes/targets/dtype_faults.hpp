// Says of each refused slot what it may be instead. It asks a judge about changed calls, and so serves any constraint.
#pragma once

#include <functional>
#include <graft/passes/targets/dtype_judge.hpp>
#include <tuple>
#include <vector>

namespace graft::detail {

/// Whether every value of `from` is one of `to`.
constexpr bool holds_every_value(Dtype to, Dtype from) {
  using enum Dtype;
  if (to == from || from == boolean) return to == from || !dtypes::float8.contains(to);
  if (!can_cast(from, to) || dtypes::float8.contains(to)) return false;
  if (category(to) == Category::complex) return holds_every_value(real_part(to), real_part(from));
  if (from == f8_e8m0fnu && to == f16) return false;
  const bool is_unsigned = (dtypes::wide_unsigned | u8).contains(to);
  return byte_size(to) > byte_size(from) && (!is_unsigned || (dtypes::wide_unsigned | u8).contains(from));
}

/// Orders the casts of one dtype: those that lose nothing, the narrowest first, and then those that lose least.
constexpr auto cast_cost(Dtype from, Dtype to) {
  const bool exact = holds_every_value(to, from);
  const auto bytes = static_cast<int>(byte_size(to));
  const bool unusual = !(dtypes::boolean | dtypes::reals).contains(to);
  const int step = static_cast<int>(category(to)) - static_cast<int>(category(from));
  return std::tuple(unusual, !exact, step < 0 ? -step : step, exact ? bytes : -bytes);
}

inline std::string to_text(DtypeSet set) {
  return join(set, ", ", [](Dtype dtype) { return to_string(dtype); });
}

struct DtypeFinding {
  Blame slot;
  /// With the casts of the findings before it.
  DtypeSet allowed{};
  /// Nothing for a result or where no dtype is allowed.
  std::optional<Dtype> cast{};
};

/// `other is i32, but must be one of f16, f32`.
inline std::string to_text(const DtypeFinding& finding, const Slots& slots) {
  const std::string start = concat(slots.name(finding.slot), " is ", to_string(finding.slot.found));
  if (finding.allowed.empty()) return start + ", and no other dtype alone would do";
  return concat(start, ", but ", finding.allowed == *finding.allowed ? "must be " : "must be one of ",
                to_text(finding.allowed));
}

class DtypeDiagnosis {
public:
  using Judge = std::function<Blames(const Slots&)>;
  /// Whether a call that the judge does not blame is legal.
  using Confirm = std::function<bool(const Slots&)>;

  DtypeDiagnosis(const Slots& slots, Judge judge, const Confirm& confirm = {})
      : mended_(slots), judge_(std::move(judge)), confirm_(confirm) {
    for (std::optional<Blame> slot = next_slot(); slot; slot = next_slot()) {
      if (mended_.is_result(*slot) && !findings_.empty() && !mended_.is_result(findings_[0].slot)) break;
      const auto is_like = [&](const DtypeFinding& earlier) {
        return earlier.slot.argument == slot->argument && earlier.slot.found == slot->found;
      };
      const auto earlier = lean::find_if(findings_, is_like);
      findings_.push_back(earlier != findings_.end() ? DtypeFinding{*slot, earlier->allowed, earlier->cast}
                                                     : examine(*slot));
      if (findings_.back().cast) mended_ = mended_.with(*slot, *findings_.back().cast);
    }
    if (findings_.empty() && confirm_ && !confirm_(slots)) find_unblamed();
  }

  /// A result is among them only if no argument is.
  const std::vector<DtypeFinding>& findings() const { return findings_; }
  /// The call with the casts.
  const Slots& mended() const { return mended_; }

private:
  std::optional<Blame> next_slot() const {
    for (const Blame& blame : judge_(mended_)) {
      const auto same = [&](const DtypeFinding& finding) { return finding.slot.is_at(blame); };
      if (lean::none_of(findings_, same)) return blame;
    }
    return std::nullopt;
  }

  /// The dtypes for the slot that leave the fewest arguments to blame. Of those, the cast keeps the results if it can.
  DtypeFinding examine(const Blame& slot) const {
    constexpr DtypeSet of_numbers = dtype_set<Dtype::boolean, Dtype::i64, Dtype::f64>;
    const bool is_result = mended_.is_result(slot);
    DtypeFinding finding{slot};
    std::size_t fewest = ~std::size_t{0};
    std::size_t fewest_with_results = 0;
    for (const Dtype dtype : (has_own_dtype(mended_.at(slot)) ? dtypes::all : of_numbers) - slot.found) {
      const Slots changed = mended_.with(slot, dtype);
      const Blames blames = judge_(changed);
      if (lean::any_of(blames, [&](const Blame& blame) { return blame.is_at(slot); })) continue;
      const auto count = static_cast<std::size_t>(
          lean::count_if(blames, [&](const Blame& blame) { return !mended_.is_result(blame); }));
      const bool unconfirmed = count == 0 && confirm_ && !confirm_(changed);
      const std::size_t score = count + (unconfirmed ? 1 : 0);
      if (score > fewest) continue;
      if (score < fewest) finding = {slot};
      fewest = score;
      finding.allowed = finding.allowed | dtype;
      if (is_result || (finding.cast && std::pair(blames.size(), cast_cost(slot.found, dtype)) >=
                                            std::pair(fewest_with_results, cast_cost(slot.found, *finding.cast))))
        continue;
      finding.cast = dtype;
      fewest_with_results = blames.size();
    }
    return finding;
  }

  /// For a refusal that no constraint explains, as by a definition: the last slot whose dtype alone can mend it.
  void find_unblamed() {
    constexpr std::size_t most_items = 8;
    std::optional<DtypeFinding> found;
    for_each_given(mended_.call(), "*", [&](const Arg& arg, std::size_t position, auto item) {
      const Blame slot{position, item, arg.dtype()};
      if (!has_own_dtype(arg) || mended_.is_result(slot) || item >= most_items) return;
      const DtypeFinding finding = examine(slot);
      if (finding.cast && confirm_(mended_.with(slot, *finding.cast))) found = finding;
    });
    if (!found) return;
    findings_.push_back(*found);
    mended_ = mended_.with(found->slot, *found->cast);
  }

  Slots mended_;
  Judge judge_;
  Confirm confirm_;
  std::vector<DtypeFinding> findings_;
};

inline DtypeDiagnosis diagnose(const TargetTable& target, const Slots& slots) {
  return {slots, [&target](const Slots& call) { return blame_by_target(target, call); }};
}

} // namespace graft::detail
