// Grows small instances of a rule to large sizes.
#pragma once

#include <graft/eval/rule_testing/large_sizes.hpp>
#include <vector>

namespace graft::detail {

/// It keeps all other sizes small, and spends only a share of the attempts that the small instances took.
class Enlarger {
public:
  enum class Answer : std::uint8_t { illegal, declined, held, refuted };
  /// Tries an instance, unless both sides together would compute more than that many elements.
  using Test = FunctionRef<Answer(Instance, Long)>;
  /// Draws a new instance, among whose sizes is the given one.
  using Draw = FunctionRef<std::optional<Instance>(Long)>;

  /// `fired` are small instances on which the rule has held, and `declined` legal ones on which it did not fire.
  Enlarger(Arena& arena, Dice& dice, Span<const Instance> fired, Span<const Instance> declined, Test test, Draw draw)
      : arena_(&arena), dice_(&dice), fired_(fired), declined_(declined), test_(test), draw_(draw) {}

  /// Stops at the first refutation. The small instances took `attempts`, with the aim that `wanted` fire.
  void search(const Ints& mentioned, std::size_t attempts, std::size_t wanted) {
    const std::size_t passes = std::max<std::size_t>(wanted / 200, 1);
    const std::size_t dims = std::clamp<std::size_t>(wanted / 64, 1, 3);
    for (std::size_t pass = 0; pass < passes; ++pass) {
      for (const Long number : mentioned) {
        for (const Long size : {number + 1, number, number - 1}) {
          attempts_left_ = 12 + attempts / (24 * mentioned.size() * passes);
          try_mentioned(size, size > number, mentioned);
        }
      }
      for (const Long size : usual_large_sizes) {
        attempts_left_ = 2 + attempts / (24 * usual_large_sizes.size() * passes);
        // The dearest sizes are for a search that has time for them.
        if (std::cmp_less_equal(size, 21 * wanted)) try_usual(size, size > 300 ? 1 : dims);
      }
    }
  }

private:
  /// Repeats `round`, which is given a small instance and says whether the rule has fired, until it has that often.
  /// The guard may wait for the size, so every other round gets an instance that it has declined.
  void until_fired(std::size_t times, Long size, FunctionRef<bool(Instance)> round) {
    for (std::size_t turn = 0; times > 0 && attempts_left_ > 0 && !refuted_; ++turn) {
      --attempts_left_;
      const Span<const Instance> known = fired_.empty() || (turn % 2 == 1 && !declined_.empty()) ? declined_ : fired_;
      if (known.empty() || (fired_.empty() && turn % 4 == 3)) {
        const std::optional<Instance> fresh = size <= Instance::most_elements ? draw_(size) : std::nullopt;
        if (fresh && attempt(*fresh, 2 * size) == Answer::held) --times;
        continue;
      }
      // Later rounds are less choosy, since the rule may need what the plainest lack.
      const std::size_t choices = turn > 3 && dice_->percent(50) ? 2 : (size > 100 ? 12 : 5);
      if (round(plainest_of(known, choices))) --times;
    }
  }

  void try_usual(Long size, std::size_t dims) {
    until_fired(1, size, [&](Instance start) {
      const std::size_t counts = counts_of(start).size();
      if (counts > 0 && dice_->percent(20))
        start = given_count(start, dice_->below(counts), dice_->between(size / 2, size));
      return try_dims(start, size, dims);
    });
  }

  /// As the size of each dim, and then as each integer attribute. Most faults begin above a number.
  void try_mentioned(Long size, bool is_above, const Ints& mentioned) {
    const std::size_t dims = size > Instance::most_elements ? 2 : 4;
    const std::size_t times = is_above ? dims / 2 + 1 : 1;
    const std::size_t half = attempts_left_ / 2;
    attempts_left_ -= half;
    until_fired(times, size, [&](Instance start) {
      // A guard may wait for two large sizes.
      if (fired_.empty() && dice_->percent(20)) give_size(start, dice_->pick(mentioned) + 1);
      return try_dims(start, size, dims);
    });
    attempts_left_ = half;
    until_fired(times, size, [&](const Instance& start) {
      const std::size_t counts = counts_of(start).size();
      const std::size_t first = dice_->below(counts);
      bool has_fired = false;
      for (std::size_t i = 0; i < std::min(counts, dims); ++i) {
        // A bound has an effect only within its dim.
        has_fired |= try_dims(given_count(start, (first + i) % counts, size), size + (is_above ? 2 : 1), 2);
      }
      return has_fired;
    });
  }

  /// Gives the size to that many dims in turn, and says whether the rule has fired.
  bool try_dims(const Instance& start, Long size, std::size_t count) {
    std::vector<InputDim> dims = input_dims(start);
    dice_->shuffle(dims);
    dims.resize(std::min(dims.size(), count));
    bool has_fired = false;
    for (const InputDim dim : dims) has_fired |= try_dim(start, dim, size) == Answer::held;
    return has_fired;
  }

  /// Guesses what shares the size of the dim, until the instance is legal.
  Answer try_dim(const Instance& start, InputDim dim, Long size) {
    constexpr std::array in_order{Sharing::nothing, Sharing::same_dim, Sharing::products, Sharing::equal_sizes};
    const Long most = affordable(start, size);
    const std::size_t guesses = in_order.size() + (count_inputs(start) > 1 ? 3 : 0);
    Answer answer = Answer::illegal;
    // The guard may ask for equal sizes too, so some instances that it declines get a further guess.
    for (std::size_t guess = 0;
         guess < guesses && (answer == Answer::illegal || (answer == Answer::declined && dice_->percent(40)));
         ++guess) {
      Instance grown = guess < in_order.size() ? resized(start, *arena_, dim, size, in_order[guess])
                                               : with_partners(start, dim, size);
      if (input_elements(grown) <= static_cast<double>(most)) answer = attempt(std::move(grown), most);
    }
    return answer;
  }

  static std::ptrdiff_t count_inputs(const Instance& instance) {
    return std::ranges::count(instance.entries, nullptr, &Instance::Entry::op);
  }

  /// The size goes to one equal dim of most other inputs too, as the inner size of a product must.
  Instance with_partners(Instance instance, InputDim where, Long size) {
    const Long old_size = where.size_in(instance);
    std::vector<InputDim> dims = input_dims(instance);
    dice_->shuffle(dims);
    dims.insert(dims.begin(), where);
    std::set<std::size_t> served;
    for (const InputDim dim : dims) {
      if (dim.size_in(instance) != old_size || !served.insert(dim.entry).second) continue;
      if (served.size() <= 2 || dice_->percent(60)) instance.entries[dim.entry].input.shape[dim.dim] = size;
    }
    return instance;
  }

  Answer attempt(Instance instance, Long elements) {
    if (refuted_) return Answer::refuted;
    // The sides hold a few tensors as large as the inputs for each call.
    const Long computed = (elements + 256) * static_cast<Long>(4 + 2 * instance.entries.size());
    const Answer answer = test_(std::move(instance), computed);
    refuted_ = answer == Answer::refuted;
    return answer;
  }

  /// The number of elements that the inputs may have together.
  static Long affordable(const Instance& start, Long size) {
    Long second = 1;
    for (const InputDim dim : input_dims(start)) second = std::max(second, dim.size_in(start));
    return std::min<Long>(2000 + 4 * size * (second > largest_drawn_size ? second : 1), 4 * largest_tried_size);
  }

  /// Of a few at random. Few elements are cheap to grow, whereas an empty tensor or a coarse dtype hides faults.
  const Instance& plainest_of(Span<const Instance> known, std::size_t choices) {
    const auto drawback = [](const Instance& instance) {
      double sum = input_elements(instance) + (input_dims(instance).empty() ? 1e6 : 0);
      for (const Instance::Entry& entry : instance.entries) {
        const InstanceInput& input = entry.input;
        if (input.shape.contains(0) || input.arrangement.expanded) sum += 1000;
        if (byte_size(input.dtype) < 4) sum += 10;
      }
      return sum;
    };
    const Instance* best = &known[dice_->below(known.size())];
    for (; choices > 1; --choices) {
      const Instance* other = &known[dice_->below(known.size())];
      if (drawback(*other) < drawback(*best)) best = other;
    }
    return *best;
  }

  /// The attribute keeps its sign.
  Instance given_count(const Instance& instance, std::size_t position, Long count) {
    return with_count(instance, *arena_, position, counts_of(instance)[position] < 0 ? -count : count,
                      dice_->percent(20));
  }

  void give_size(Instance& instance, Long size) {
    const std::vector<InputDim> dims = input_dims(instance);
    if (!dims.empty()) instance = resized(instance, *arena_, dice_->pick(dims), size, dice_->pick(sharings));
  }

  Arena* arena_;
  Dice* dice_;
  Span<const Instance> fired_;
  Span<const Instance> declined_;
  Test test_;
  Draw draw_;
  /// For the size that is being tried.
  std::size_t attempts_left_ = 0;
  bool refuted_ = false;
};

} // namespace graft::detail
