#include <algorithm>
#include <cstddef>
#include <properties/trial.hpp>
#include <utility>

namespace graft::test::properties {
namespace {

/// Tries one small change after another. One that leaves a value undefined fails in another way, and so is dropped.
class Shrinker {
public:
  explicit Shrinker(Case failing) : best_(std::move(failing)), violation_(first_violation(best_, unused_).value()) {}

  Case run() && {
    do {
      drop_each(&Case::pipeline);
      drop_each(&Case::outputs);
      drop_each(&Case::statements);
      drop_lines_of_bodies();
      return_operands();
      drop_each(&Case::inputs);
    } while (std::exchange(has_shrunk_, false));
    return std::move(best_);
  }

private:
  bool adopt(Case candidate) {
    if (candidate.outputs.empty()) return false;
    const std::optional<Violation> found = first_violation(candidate, unused_);
    if (!found || found->property != violation_.property || found->step != violation_.step) return false;
    best_ = std::move(candidate);
    has_shrunk_ = true;
    return true;
  }

  template <class Item>
  void drop_each(std::vector<Item> Case::* items) {
    for (auto i = std::ssize(best_.*items); i-- > 0;) {
      Case candidate = best_;
      (candidate.*items).erase((candidate.*items).begin() + i);
      adopt(std::move(candidate));
    }
  }

  void drop_lines_of_bodies() {
    for (std::size_t i = 0; i < best_.statements.size(); ++i) {
      const std::string statement = best_.statements[i];
      for (std::size_t end = statement.size() - 1, start = 0;
           (start = statement.rfind('\n', end - 1)) != std::string::npos; end = start) {
        Case candidate = best_;
        candidate.statements[i].erase(start, end - start);
        adopt(std::move(candidate));
      }
    }
  }

  /// Returns what an output is made of in its place.
  void return_operands() {
    for (std::size_t i = 0; i < best_.outputs.size(); ++i) {
      const auto maker = std::ranges::find_if(best_.statements, [&](const std::string& statement) {
        return statement.starts_with(best_.outputs[i] + " = ");
      });
      if (maker == best_.statements.end()) continue;
      for (const std::string& operand : values_in(maker->substr(1, maker->find('\n')))) {
        Case candidate = best_;
        candidate.outputs[i] = operand;
        if (adopt(std::move(candidate))) break;
      }
    }
  }

  Tally unused_;
  Case best_;
  Violation violation_;
  bool has_shrunk_ = false;
};

} // namespace

Case shrunk(Case failing) { return Shrinker(std::move(failing)).run(); }

} // namespace graft::test::properties
