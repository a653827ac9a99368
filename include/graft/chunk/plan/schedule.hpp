// An order of tasks, with who makes and who reads each value.
#pragma once

#include <graft/chunk/plan/timeline.hpp>
#include <numeric>
#include <vector>

namespace graft::detail::chunker {

class Schedule {
public:
  Schedule(const Tasks& tasks, TaskOrder order)
      : tasks_(&tasks), order_(std::move(order)), timeline_(tasks.timeline(order_)), steps_(tasks.task_slot_count()),
        producers_(timeline_.lives.size(), no_task), first_user_(producers_.size() + 1), is_output_(producers_.size()) {
    for (std::size_t step = 0; step < order_.size(); ++step) {
      steps_[tasks.slot(order_[step])] = static_cast<std::uint32_t>(step);
      for (const ValueId made : tasks[order_[step]].makes) producers_[tasks.slot(made)] = order_[step];
      for (const ValueId read : tasks[order_[step]].reads) ++first_user_[tasks.slot(read)];
    }
    std::partial_sum(first_user_.begin(), first_user_.end(), first_user_.begin());
    users_.resize(first_user_.back());
    for (std::size_t step = order_.size(); step-- > 0;) {
      for (const ValueId read : tasks[order_[step]].reads) users_[--first_user_[tasks.slot(read)]] = order_[step];
    }
    for (const ValueId value : tasks.kept()) is_output_[tasks.slot(value)] = true;
  }

  const TaskOrder& order() const { return order_; }
  const Timeline& timeline() const { return timeline_; }
  std::size_t step(TaskId task) const { return steps_[tasks_->slot(task)]; }

  /// `no_task` for a value that is given, and for a value that exists only in pieces.
  TaskId producer(ValueId value) const { return producers_[tasks_->slot(value)]; }
  /// In order, once for each use.
  Span<const TaskId> users(ValueId value) const {
    const std::size_t slot = tasks_->slot(value);
    return Span(users_).first(first_user_[slot + 1]).subspan(first_user_[slot]);
  }
  /// Whether it is needed after the last task.
  bool is_output(ValueId value) const { return is_output_[tasks_->slot(value)]; }

  ValueId owner(ValueId value) const { return timeline_.lives[tasks_->slot(value)].owner; }
  /// The size of the buffer that the value lies in; 0 for that of an input, which no cut makes smaller.
  std::size_t buffer_bytes(ValueId value) const {
    return producer(owner(value)) != no_task ? tasks_->bytes(owner(value)) : 0;
  }

private:
  const Tasks* tasks_;
  TaskOrder order_;
  Timeline timeline_;
  std::vector<std::uint32_t> steps_;
  std::vector<TaskId> producers_;
  std::vector<std::uint32_t> first_user_;
  std::vector<TaskId> users_;
  std::vector<bool> is_output_;
};

} // namespace graft::detail::chunker
