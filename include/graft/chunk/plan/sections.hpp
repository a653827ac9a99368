// Divides a long schedule into sections that can be planned one by one, so that a move costs the same in any model.
#pragma once

#include <algorithm>
#include <graft/chunk/plan/node_facts.hpp>
#include <graft/chunk/plan/schedule.hpp>
#include <vector>

namespace graft::detail::chunker {

/// Each section that uses a generated value, such as a mask, has the tasks that make it, so that its loops can too.
class SectionMaker {
public:
  /// The schedule is that of the whole graph.
  SectionMaker(const NodeFacts& facts, const Schedule& whole)
      : tasks_(&facts.tasks()), whole_(&whole), is_repeated_(tasks_->size()), latest_section_(tasks_->size(), nowhere),
        needed_until_(tasks_->graph().value_limit()), lives_until_(needed_until_.size()),
        given_to_(needed_until_.size(), nowhere) {
    for (std::size_t step = whole.order().size(); step-- > 0;) {
      const TaskId id = whole.order()[step];
      is_repeated_[id] = facts.is_generated(id) && can_run_later(id);
    }
  }

  /// Each has from `length` to twice as many tasks, and begins where few bytes are live.
  std::vector<Section> make(std::size_t length) && {
    const Span<const Timeline::Step> steps = whole_->timeline().steps;
    for (std::size_t begin = 0, end = 0; begin < steps.size(); begin = end) {
      end = steps.size();
      if (end - begin > 2 * length) {
        const auto choices = steps.subspan(begin + length, length);
        const auto lowest = std::ranges::min_element(choices, {}, &Timeline::Step::held);
        end = begin + length + static_cast<std::size_t>(lowest - choices.begin());
      }
      sections_.emplace_back();
      for (std::size_t step = begin; step < end; ++step) {
        if (!is_repeated_[whole_->order()[step]]) append(whole_->order()[step]);
      }
    }
    for (const ValueId input : tasks_->graph().inputs()) need(input, nowhere);
    tasks_->graph().for_each_output([&](ValueId output) { need(output, nowhere); });
    link();
    return std::move(sections_);
  }

private:
  static constexpr std::uint32_t nowhere = ~std::uint32_t{0};

  /// Whether the task can wait for its users. It must pass no write, and no view of it may outlast a section.
  bool can_run_later(TaskId id) const {
    const auto allows = [&](TaskId user) {
      return (*tasks_)[user].segment == (*tasks_)[id].segment && (is_repeated_[user] || !(*tasks_)[user].viewed);
    };
    return lean::all_of((*tasks_)[id].makes, [&](ValueId made) {
      return !whole_->is_output(made) && lean::all_of(whole_->users(made), allows);
    });
  }

  bool is_repeated(ValueId value) const {
    return whole_->producer(value) != no_task && is_repeated_[whole_->producer(value)];
  }

  void append(TaskId id) {
    const auto section = static_cast<std::uint32_t>(sections_.size() - 1);
    if (std::exchange(latest_section_[id], section) == section) return;
    for (const ValueId read : (*tasks_)[id].reads) {
      if (is_repeated(read)) append(whole_->producer(read));
      else need(read, section);
    }
    sections_.back().order.push_back(id);
  }

  void need(ValueId value, std::uint32_t section) {
    needed_until_[value.index] = section;
    lives_until_[whole_->owner(value).index] = section;
  }

  /// Says of each section what it gets from earlier ones and what it leaves to later ones.
  void link() {
    std::size_t live = 0;
    for (const ValueId input : tasks_->graph().inputs()) live += tasks_->bytes(input);
    for (std::uint32_t number = 0; number < sections_.size(); ++number) {
      Section& section = sections_[number];
      section.other_bytes = live;
      for (const TaskId id : section.order) {
        for (const ValueId read : (*tasks_)[id].reads) {
          const TaskId producer = whole_->producer(read);
          if (producer == no_task || (!is_repeated_[producer] && latest_section_[producer] < number))
            give(read, number, live);
        }
        for (const ValueId made : (*tasks_)[id].makes) {
          if (needed_until_[made.index] > number) section.kept.push_back(made);
          if (lives_until_[made.index] > number) live += tasks_->bytes(made);
        }
      }
    }
  }

  void give(ValueId value, std::uint32_t number, std::size_t& live) {
    if (std::exchange(given_to_[value.index], number) == number) return;
    Section& section = sections_[number];
    const ValueId owner = whole_->owner(value);
    section.given.push_back({value, owner});
    if (owner != value) return give(owner, number, live);
    section.other_bytes -= tasks_->bytes(owner);
    if (lives_until_[owner.index] > number) section.kept.push_back(owner);
    else live -= tasks_->bytes(owner);
  }

  const Tasks* tasks_;
  const Schedule* whole_;
  std::vector<Section> sections_;
  /// By task.
  std::vector<bool> is_repeated_;
  std::vector<std::uint32_t> latest_section_;
  /// By value, the last section that reads it, and the last that reads its buffer if it owns one.
  std::vector<std::uint32_t> needed_until_;
  std::vector<std::uint32_t> lives_until_;
  std::vector<std::uint32_t> given_to_;
};

} // namespace graft::detail::chunker
