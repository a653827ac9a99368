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
    const auto [answer, reply] =
        decide(concat(smt.text(), "(assert ", asserted, ')'), tactics_for(condition, Detail::exact), requests);
    if (answer != Truth::yes) return std::nullopt;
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

  /// A way to decide a question, and the most steps that it may take.
  struct Tactic {
    std::string_view command;
    std::size_t most_steps;
  };

  /// The tactic that Z3 picks for a whole problem is the best at floats and reals, but slow to start. Neither of its
  /// two arithmetics is the better at products of integers, and the part of the newer that counts no steps is left out.
  Span<const Tactic> tactics_for(Formula condition, Detail detail) const {
    static constexpr Tactic on_integers[] = {
        {"(check-sat-using (using-params smt :arith.solver 6 :arith.nl.nra false))", 300'000},
        {"(check-sat)", 1'000'000}};
    static constexpr Tactic on_reals{"(check-sat-using default)", 1'000'000};
    static constexpr Tactic on_bits{"(check-sat-using default)", 8'000'000};
    if (over_reals_ && !condition->is_positional) return {&on_reals, 1};
    if (detail == Detail::coarse) return Span(on_integers).last(1);
    return condition->is_positional ? Span(on_integers) : Span(&on_bits, 1);
  }

  /// `text` declares and asserts the condition. Gives the answer, and the reply to `requests` if that is yes.
  std::pair<Truth, std::string> decide(const std::string& text, Span<const Tactic> tactics,
                                       std::string_view requests = "") const {
    Truth answer = Truth::unknown;
    std::string before = "(push)" + text;
    for (std::size_t i = 0; answer == Truth::unknown && i < tactics.size(); ++i) {
      const std::string reply =
          reply_to(concat(std::exchange(before, ""), "(set-option :rlimit ", effort_ * tactics[i].most_steps, ')',
                          tactics[i].command, "(set-option :rlimit 0)"));
      if (reply.starts_with("(error") && reply.find("limit") == std::string::npos &&
          reply.find("canceled") == std::string::npos)
        give_up("the solver says ", lines_of(reply)[0]);
      if (reply == "sat\n" || reply == "unsat\n") answer = reply == "sat\n" ? Truth::yes : Truth::no;
    }
    return {answer, reply_to(concat(answer == Truth::yes ? requests : "", "(pop)"))};
  }

  Answer ask(Formula condition, Detail detail) {
    SmtText smt(over_reals_, detail);
    const std::string asserted = smt.name(condition);
    const auto [known, is_new] = by_text_.try_emplace(concat(smt.text(), "(assert ", asserted, ')'), Truth::unknown);
    if (is_new) known->second = decide(known->first, tactics_for(condition, detail)).first;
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
