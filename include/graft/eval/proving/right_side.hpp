// Runs a rule's guard and right side for one case, with the engine's own evaluator.
#pragma once

#include <graft/eval/proving/left_side.hpp>
#include <graft/rewrite/match/evaluate.hpp>

namespace graft::detail::proof {

class RightSide {
public:
  RightSide(SymbolicBuilder& builder, LeftSide& left, const RuleTable& rule, Span<const Arg> literals)
      : builder_(&builder), left_(&left), rule_(&rule), literals_(literals) {}

  /// Makes the guard a premise, and gives the replacements.
  std::vector<Arg> build() {
    builder_->scene.is_on_the_left = false;
    builder_->writes.clear();
    if (!rule_->guard.empty()) assume(rule_->guard.front());
    builder_->scene.needs.clear();
    const Value made = evaluator(rule_->left_literals)(rule_->right.front());
    if (!builder_->status()) throw Void{};
    std::vector<Arg> replacements;
    for_each_leaf(made, [&](const Arg& value) { replacements.push_back(value); });
    return replacements;
  }

private:
  Evaluator evaluator(std::size_t first_literal) const {
    return {*builder_, left_->captures(), left_->bound(), literals_.subspan(first_literal), call_function};
  }

  static bool is_comparison(const Head& head) {
    return head.builtin >= Builtin::equal && head.builtin <= Builtin::at_most;
  }

  /// A comparison that must hold is assumed. Any other makes a case of each answer.
  void assume(const Step& step) {
    if (step.action == Action::both) return for_each_child(step, [&](const Step& child) { assume(child); });
    const Evaluator evaluate = evaluator(rule_->left_literals + rule_->right_literals);
    Formula holds = nullptr;
    if (is_comparison(*step.head)) {
      const Value first = evaluate(first_child(step));
      holds = comparison(builder_->scene, step.head->builtin, first, evaluate(last_child(step)));
    } else {
      holds = builder_->scene.f.truth(truth_of(evaluate(step)) == Truth::yes);
    }
    if (holds == nullptr || !builder_->status()) throw Void{};
    builder_->scene.assume(holds);
  }

  static Value call_function(Builder& builder, const Head& head, Span<const Value> args) {
    Scene& scene = static_cast<SymbolicBuilder&>(builder).scene;
    const auto any_argument = [&](const auto& test) {
      return lean::any_of(args, [&](const Value& arg) { return any_leaf(arg, test); });
    };
    const bool has_unknown_number = any_argument(is_unknown_number);
    if (is_comparison(head)) {
      const Formula holds = comparison(scene, head.builtin, args[0], args[1]);
      return {builder, holds != nullptr ? Arg(scene.decide(holds)) : Arg()};
    }
    if (is_arithmetic(head.builtin) && has_unknown_number && is_any_number(args[0]) && is_any_number(args[1]))
      return {builder, arithmetic(scene, head.builtin, args[0], args[1])};
    const bool sees_unknowns = has_unknown_number || any_argument([](const Arg& leaf) { return leaf.is_tensor(); });
    const bool is_opaque = head.builtin == Builtin::none
                               ? sees_unknowns && !head.for_any_sizes
                               : head.builtin == Builtin::is_contiguous ||
                                     (head.builtin == Builtin::negate && has_unknown_number) ||
                                     (head.builtin == Builtin::size && is_unknown_number(args[1]));
    if (!is_opaque) {
      const Value returned = call_function_of(builder, head, args);
      const bool needs_constants = has_unknown_number && head.builtin == Builtin::none && !builder.status() &&
                                   builder.status().error().message == unreadable_argument;
      if (!needs_constants) return returned;
      static_cast<SymbolicBuilder&>(builder).recover();
    }
    // The proof must hold whatever an opaque condition says.
    scene.blind_spot = concat(head.name == "fn" ? "a function" : concat('`', head.name, '`'), " is opaque");
    if (head.sort.kind != Kind::boolean || head.sort.is_list) give_up(scene.blind_spot);
    return {builder, scene.shop.variants.choose(2) == 0};
  }

  SymbolicBuilder* builder_;
  LeftSide* left_;
  const RuleTable* rule_;
  Span<const Arg> literals_;
};

} // namespace graft::detail::proof
