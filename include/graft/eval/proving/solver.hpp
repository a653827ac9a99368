// Asks Z3 whether a condition can be met, and by which values.
#pragma once

#include <graft/eval/proving/smt_text.hpp>
#include <graft/eval/proving/solver_process.hpp>
#include <graft/eval/proving/stops.hpp>
#include <graft/support/line_diff.hpp>
#include <graft/support/text_scan.hpp>
#include <graft/types/arg.hpp>
#include <unordered_map>
#include <vector>

namespace graft::detail::proof {

/// It serves one rule, so that a verdict does not depend on the rules before it.
class Solver {
public:
  /// `effort` multiplies the limit on each question, which is in Z3's own count of its work and so always the same.
  Solver(const std::string& program, bool over_reals, std::size_t effort)
      : process_(program), over_reals_(over_reals), effort_(effort) {
    // Z3's newer arithmetic does not count its work on products of integers, and may never stop.
    constexpr std::string_view older_arithmetic = "(set-option :smt.arith.solver 2)";
    is_running_ = process_.reply_to(concat(older_arithmetic, coarse_functions,
                                           over_reals ? "(set-option :pp.decimal true)" : "")) == "";
  }

  bool is_running() const { return is_running_; }
  /// The number of questions that were new to it, and of those that reached its limit.
  std::size_t questions() const { return by_text_.size(); }
  std::size_t unanswered() const { return unanswered_; }

  /// `Truth::no` is certain. With `Detail::coarse`, `Truth::yes` is not.
  Truth can_hold(Formula condition, Detail detail) {
    if (condition->tag == Tag::constant) return condition->bits != 0 ? Truth::yes : Truth::no;
    if (coarse_.find(condition) == nullptr) coarse_[condition] = ask(condition, Detail::coarse);
    const Answer coarse = *coarse_.find(condition);
    if (detail == Detail::coarse || coarse.truth == Truth::no || !coarse.has_left_out) return counted(coarse.truth);
    if (exact_.find(condition) == nullptr) exact_[condition] = ask(condition, Detail::exact);
    return counted(exact_.find(condition)->truth);
  }

  /// A number for each of the sizes and then for each of the leaves, with which the condition holds.
  std::optional<std::vector<Arg>> example(Formula condition, Sizes sizes, Span<const Formula> leaves) {
    SmtText smt(over_reals_, Detail::exact);
    const std::string asserted = smt.name(condition);
    std::string requests;
    for (const Size size : sizes) requests += concat("(eval ", smt.name(size), " :completion true)");
    for (const Formula leaf : leaves) {
      const bool is_ieee = leaf->is_float() && !over_reals_;
      requests += concat(is_ieee ? "(eval ((_ to_fp 11 53) RNE " : "(eval ", smt.name(leaf), is_ieee ? ")" : "",
                         " :completion true)");
    }
    const bool is_met = reply_to(question(smt, asserted, condition, Detail::exact)) == "sat\n";
    const std::string reply = reply_to((is_met ? requests : "") + "(pop)");
    if (!is_met) return std::nullopt;
    std::vector<Arg> values;
    for (const std::string_view line : lines_of(reply)) {
      const std::size_t at = values.size();
      if (at == sizes.size() + leaves.size()) break;
      values.push_back(read_value(line, at < sizes.size() ? Dtype::i64 : leaves[at - sizes.size()]->dtype));
    }
    values.resize(sizes.size() + leaves.size(), 0);
    return values;
  }

private:
  struct Answer {
    Truth truth = Truth::unknown;
    bool has_left_out = false;
  };

  Truth counted(Truth answer) {
    unanswered_ += answer == Truth::unknown ? 1 : 0;
    return answer;
  }

  /// Only the tactic that Z3 picks for a whole problem is good at floats and at products, but it is slow to start.
  std::string question(const SmtText& smt, const std::string& asserted, Formula condition, Detail detail) const {
    const bool is_easy = condition->is_positional || (detail == Detail::coarse && !over_reals_);
    const std::size_t most_steps = effort_ * (is_easy || over_reals_ ? 1'000'000 : 8'000'000);
    return concat("(push)", smt.text(), "(assert ", asserted, ")(set-option :rlimit ", most_steps, ')',
                  is_easy ? "(check-sat)" : "(check-sat-using default)", "(set-option :rlimit 0)");
  }

  Answer ask(Formula condition, Detail detail) {
    SmtText smt(over_reals_, detail);
    const std::string asserted = smt.name(condition);
    const auto [known, is_new] = by_text_.try_emplace(question(smt, asserted, condition, detail), Truth::unknown);
    if (is_new) {
      const std::string reply = reply_to(known->first + "(pop)");
      if (reply == "sat\n" || reply == "unsat\n") known->second = reply == "sat\n" ? Truth::yes : Truth::no;
    }
    return {known->second, smt.has_left_out()};
  }

  std::string reply_to(const std::string& commands) const {
    const std::optional<std::string> reply = process_.reply_to(commands);
    if (!reply) give_up("the solver has stopped answering");
    return *reply;
  }

  /// The digits of the `#b` and `#x` words in a text, as the bits of one number.
  static std::uint64_t bits_in(std::string_view text) {
    std::uint64_t bits = 0;
    for (std::size_t at = 0; (at = text.find('#', at)) != std::string_view::npos;) {
      const std::string_view word = text.substr(++at);
      const std::size_t width = word.starts_with('x') ? 4 : 1;
      std::uint64_t value = 0;
      const char* const end = std::from_chars(word.data() + 1, word.data() + word.size(), value, 1 << width).ptr;
      const std::size_t count = static_cast<std::size_t>(end - word.data() - 1) * width;
      bits = count < 64 ? bits << count | value : value;
    }
    return bits;
  }

  /// What it cannot read is 0: the interpreter confirms an example, whatever its values.
  static Arg read_value(std::string_view text, Dtype dtype) {
    if (dtype == Dtype::boolean) return text == "true";
    if (text.starts_with("(fp ")) return std::bit_cast<double>(bits_in(text));
    if (text.starts_with('#')) {
      const std::size_t spare = dtype == Dtype::u8 ? 0 : 64 - 8 * byte_size(dtype);
      return static_cast<std::int64_t>(bits_in(text) << spare) >> spare;
    }
    if (text.starts_with("(_ NaN")) return __builtin_nan("");
    const bool is_negative = consume(text, "(- ") || consume(text, "(_ -");
    std::int64_t whole = 0;
    double real = text.find("oo") != std::string_view::npos ? __builtin_inf() : 0;
    if (category(dtype) == Category::integer) {
      std::from_chars(text.data(), text.data() + text.size(), whole);
      return is_negative ? -whole : whole;
    }
    std::from_chars(text.data(), text.data() + text.size(), real);
    return is_negative ? -real : real;
  }

  SolverProcess process_;
  bool over_reals_;
  std::size_t effort_;
  bool is_running_ = false;
  std::size_t unanswered_ = 0;
  HashMap<Formula, Answer> coarse_;
  HashMap<Formula, Answer> exact_;
  std::unordered_map<std::string, Truth> by_text_;
};

} // namespace graft::detail::proof
