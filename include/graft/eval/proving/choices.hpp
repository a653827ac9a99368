// Goes through all the ways in which a piece of code can choose, by running it again and again.
#pragma once

#include <graft/eval/proving/stops.hpp>
#include <graft/support/span.hpp>
#include <vector>

namespace graft::detail::proof {

class Choices {
public:
  /// A number below `count`.
  std::size_t choose(std::size_t count) {
    void_unless(count > 0);
    if (count == 1) return 0;
    if (next_ == made_.size()) made_.push_back({0, count});
    if (made_[next_].count != count) give_up("the ranks on its left side depend on the dtypes");
    return made_[next_++].taken;
  }

  template <class T>
  T among(Span<const T> options) {
    return options[choose(options.size())];
  }

  /// Has the next run choose as the last one did.
  void repeat() { next_ = 0; }

  /// Has the next run take the next way. False if there is none, and the next run then takes the first.
  bool advance() {
    repeat();
    while (!made_.empty() && ++made_.back().taken == made_.back().count) made_.pop_back();
    return !made_.empty();
  }

  void restart() { *this = {}; }

private:
  struct Choice {
    std::size_t taken;
    std::size_t count;
  };

  std::vector<Choice> made_;
  std::size_t next_ = 0;
};

} // namespace graft::detail::proof
