// Makes a region of the tasks that a cut has reached: what runs piece by piece, and what must wait for the last piece.
#pragma once

#include <algorithm>
#include <graft/chunk/plan/spread.hpp>
#include <vector>

namespace graft::detail::chunker {

class LoopRegion {
public:
  /// Whether the tasks that have nothing to do with the region run after its loop or before it.
  enum class Placing : bool { early, late };

  LoopRegion(NodeFacts& facts, const Schedule& schedule, const Spread& spread)
      : facts_(&facts), tasks_(&facts.tasks()), schedule_(&schedule), spread_(&spread),
        members_(tasks_->task_slot_count()), is_late_(tasks_->task_slot_count()),
        is_kept_out_(tasks_->task_slot_count()), is_needed_(schedule.timeline().lives.size()) {
    if (spread.labelled().empty()) return;
    const auto [first, last] = std::ranges::minmax(spread.labelled(), {}, [&](TaskId id) { return schedule.step(id); });
    begin_ = schedule.step(first);
    window_ = Span(schedule.order()).subspan(begin_, schedule.step(last) + 1 - begin_);
    for (int attempt = 1;; ++attempt) {
      sort_tasks();
      find_results();
      if (attempt == most_attempts || !keep_out_needless_sources()) break;
    }
  }

  /// The stretch of the schedule that holds the members.
  Span<const TaskId> window() const { return window_; }
  /// Null unless the task is a member.
  const CallCut* member(TaskId task) const { return task != no_task ? members_[slot(task)] : nullptr; }
  /// Whether the loop must put the value, which a member makes, together.
  bool is_result(ValueId value) const {
    return is_needed_[slot(value)] && !is_rebuilt_view(schedule_->producer(value));
  }
  /// Why the first task that the cut has reached is left out; without a task if none is.
  const Refusal& refusal() const { return refusal_; }

  /// The schedule with the loop in place of the members. It may hold tasks that are no longer used.
  TaskOrder order_with(TaskId loop, Placing placing) const {
    std::vector<bool> goes_first(window_.size());
    if (placing == Placing::early) goes_first = ancestors((*tasks_)[loop]);
    for (std::size_t i = 0; i < window_.size() && placing == Placing::late; ++i)
      goes_first[i] = member(window_[i]) == nullptr && !is_late_[slot(window_[i])];
    const Span<const TaskId> all = schedule_->order();
    TaskOrder order(all.begin(), all.begin() + static_cast<std::ptrdiff_t>(begin_));
    order.reserve(all.size() + 1);
    for (std::size_t i = 0; i < window_.size(); ++i) {
      if (goes_first[i]) order.push_back(window_[i]);
    }
    order.push_back(loop);
    for (std::size_t i = 0; i < window_.size(); ++i) {
      if (!goes_first[i] && (member(window_[i]) == nullptr || is_rebuilt_view(window_[i]))) order.push_back(window_[i]);
    }
    for (const TaskId task : all.subspan(begin_ + window_.size())) order.push_back(task);
    return order;
  }

private:
  static constexpr int most_attempts = 4;

  std::size_t slot(auto task_or_value) const { return tasks_->slot(task_or_value); }

  /// Null unless a member makes it.
  const Cut* piece(ValueId value) const {
    const TaskId producer = schedule_->producer(value);
    return member(producer) != nullptr ? &member(producer)->results[value.index - (*tasks_)[producer].makes[0].index]
                                       : nullptr;
  }

  bool is_known_late(ValueId value) const {
    const TaskId producer = schedule_->producer(value);
    return producer != no_task && (is_late_[slot(producer)] || (piece(value) != nullptr && !*piece(value)));
  }

  void sort_tasks() {
    refusal_ = {};
    bool effects_are_late = false;
    for (const TaskId id : window_) {
      const Task& task = (*tasks_)[id];
      members_[slot(id)] = nullptr;
      is_late_[slot(id)] = (task.is_ordered && effects_are_late) || !admit(id);
      effects_are_late = effects_are_late || (task.is_ordered && is_late_[slot(id)]);
    }
    // A small task is a member only if it lies between two others.
    const auto is_member = [&](TaskId user) { return member(user) != nullptr; };
    const auto feeds_a_member = [&](ValueId made) { return lean::any_of(schedule_->users(made), is_member); };
    for (std::size_t i = window_.size(); i-- > 0;) {
      const TaskId id = window_[i];
      if (!is_member(id) || spread_->label(id) != nullptr || (*tasks_)[id].is_check) continue;
      if (lean::any_of((*tasks_)[id].makes, feeds_a_member)) continue;
      members_[slot(id)] = nullptr;
      is_late_[slot(id)] = true;
    }
  }

  /// Makes the task a member if it should be one. False if it must wait for the loop.
  bool admit(TaskId id) {
    const Task& task = (*tasks_)[id];
    const auto refuse = [&](ChunkRule rule, ValueId value) {
      if (spread_->label(id) != nullptr && refusal_.task == no_task)
        refusal_ = {id, rule, value, piece(value) != nullptr ? *piece(value) : Cut{}};
      return false;
    };
    const CallCut* cut = nullptr;
    for (std::size_t i = 0; i < task.reads.size(); ++i) {
      const ValueId read = task.reads[i];
      if (is_known_late(read)) return refuse(ChunkRule::needs_total, read);
      if (piece(read) == nullptr) continue;
      const ChunkRule rule =
          cut == nullptr ? try_cut(*facts_, id, {i}, *piece(read), spread_->seed().extent, cut) : ChunkRule::none;
      if (rule != ChunkRule::none) return refuse(rule, read);
      if (facts_->mapped(id).cut_of_operand(*cut, i) != *piece(read)) return refuse(ChunkRule::two_cuts, read);
    }
    const bool may_begin = !task.viewed && !task.is_check && !is_kept_out_[slot(id)];
    members_[slot(id)] = cut == nullptr && may_begin ? spread_->label(id) : cut;
    return true;
  }

  /// A view of pieces that is needed afterwards is taken again, of the joined value, unless it is a small part of that.
  bool is_rebuilt_view(TaskId id) const {
    const Task& task = (*tasks_)[id];
    if (!task.viewed) return false;
    const ValueId view = task.makes[0];
    const bool is_small = task.makes.size() == 1 && 2 * tasks_->bytes(view) <= schedule_->buffer_bytes(view);
    return !is_small || !is_needed_[slot(view)] || facts_->is_observed(view);
  }

  void find_results() {
    const auto needs_whole = [&](TaskId user) {
      const auto is_needed = [&](ValueId made) { return is_needed_[slot(made)]; };
      return member(user) == nullptr || (is_rebuilt_view(user) && lean::any_of((*tasks_)[user].makes, is_needed));
    };
    for (std::size_t i = window_.size(); i-- > 0;) {
      for (const ValueId made : (*tasks_)[window_[i]].makes)
        is_needed_[slot(made)] = schedule_->is_output(made) || lean::any_of(schedule_->users(made), needs_whole);
    }
  }

  /// A member that reads no piece and makes none that stays one does better to run whole, before the loop.
  bool keep_out_needless_sources() {
    const auto is_piece = [&](ValueId read) { return piece(read) != nullptr; };
    const auto is_joined = [&](ValueId made) { return is_needed_[slot(made)] && *piece(made); };
    bool any = false;
    for (const TaskId id : window_) {
      const Task& task = (*tasks_)[id];
      if (member(id) == nullptr || lean::any_of(task.reads, is_piece)) continue;
      if (member(id)->reduces() ? reads_generated(task) : lean::none_of(task.makes, is_joined)) continue;
      members_[slot(id)] = nullptr;
      any = is_kept_out_[slot(id)] = true;
    }
    return any;
  }

  bool reads_generated(const Task& task) const {
    return lean::any_of(task.reads, [&](ValueId read) {
      return facts_->is_generated(schedule_->producer(read)) && tasks_->graph().type(read).rank() > 0;
    });
  }

  /// For each task of the window, whether the loop depends on it.
  std::vector<bool> ancestors(const Task& loop) const {
    std::vector<bool> found(window_.size());
    const auto need = [&](const Task& task) {
      for (const ValueId read : task.reads) {
        const TaskId producer = schedule_->producer(read);
        if (producer != no_task && schedule_->step(producer) >= begin_)
          found[schedule_->step(producer) - begin_] = true;
      }
    };
    need(loop);
    bool effects_go_first = false;
    for (std::size_t i = window_.size(); i-- > 0;) {
      const Task& task = (*tasks_)[window_[i]];
      if (task.is_ordered) found[i] = effects_go_first = effects_go_first || found[i];
      if (found[i]) need(task);
    }
    return found;
  }

  NodeFacts* facts_;
  const Tasks* tasks_;
  const Schedule* schedule_;
  const Spread* spread_;
  std::size_t begin_ = 0;
  Span<const TaskId> window_;
  std::vector<const CallCut*> members_;
  std::vector<bool> is_late_;
  std::vector<bool> is_kept_out_;
  /// By value: whether something outside the loop needs it whole.
  std::vector<bool> is_needed_;
  Refusal refusal_;
};

} // namespace graft::detail::chunker
