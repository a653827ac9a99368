// The walker on another IR: nodes on the heap that are freed when erased, with no ids, strides or subgraphs.
#include <algorithm>
#include <support/captures.hpp>

#include <doctest/doctest.h>
#include <graft/graph/conformance.hpp>
#include <graft/op/families.hpp>
#include <graft/rewrite/explain.hpp>
#include <list>
#include <memory>
#include <ostream>
#include <set>
#include <string>
#include <vector>

namespace graft::test::pointer_ir_tests {

using namespace captures;

namespace {

constexpr struct Plus : Op<Plus> {
  static constexpr OpDef def = pointwise("toy::plus(Tensor a, Tensor b) -> Tensor");
} plus;
constexpr struct Times : Op<Times> {
  static constexpr OpDef def = pointwise("toy::times(Tensor a, Tensor b) -> Tensor");
} times;
constexpr struct Fma : Op<Fma> {
  static constexpr OpDef def = pointwise("toy::fma(Tensor a, Tensor b, Tensor c) -> Tensor");
} fused;
constexpr struct Copy : Op<Copy> {
  static constexpr OpDef def = pointwise("toy::copy(Tensor a) -> Tensor");
} copy_of;
constexpr struct Accumulate : Op<Accumulate> {
  static constexpr OpDef def = in_place(plus, "toy::accumulate");
} accumulate_into;

class Program {
  struct Instruction;
  struct Register {
    const Type* type;
    Instruction* producer;
    std::string name;
    std::vector<Instruction*> users;
  };
  struct Instruction {
    const Form* form;
    std::vector<Register*> operands;
    Register result;
    std::string_view rule;
    std::size_t position = 0;
  };

public:
  using NodeRef = Instruction*;
  using ValueRef = Register*;

  Store& store() const { return *store_; }
  NodeRef first() const { return at(0); }
  NodeRef next(NodeRef node) const { return at(node->position + 1); }
  static bool comes_before(NodeRef a, NodeRef b) { return a->position < b->position; }
  static const Form& form(NodeRef node) { return *node->form; }
  static ValueRef operand(NodeRef node, std::size_t index) { return node->operands[index]; }
  static ValueRef result(NodeRef node, std::size_t) { return &node->result; }
  static const Type& type(ValueRef value) { return *value->type; }
  static NodeRef producer(ValueRef value) { return value->producer; }
  static const std::vector<NodeRef>& users(ValueRef value) { return value->users; }
  static std::string_view derive(std::string_view rule, std::span<const NodeRef>) { return rule; }

  NodeRef insert(NodeRef before, const Form& form, std::span<const ValueRef> operands,
                 std::span<const Type* const> types, std::string_view rule) {
    auto made = std::make_unique<Instruction>(
        Instruction{&form, {operands.begin(), operands.end()}, {types[0], nullptr, "", {}}, rule});
    NodeRef node = made->result.producer = made.get();
    for (ValueRef operand : operands) operand->users.push_back(node);
    code_.insert(before != nullptr ? place_of(before) : code_.end(), std::move(made));
    renumber();
    return node;
  }

  void replace_uses(ValueRef old_value, ValueRef new_value) {
    for (NodeRef user : std::exchange(old_value->users, {})) {
      if (user != nullptr) *std::ranges::find(user->operands, old_value) = new_value;
      else output_ = new_value;
      new_value->users.push_back(user);
    }
  }

  void erase(NodeRef node) {
    for (ValueRef operand : node->operands) operand->users.erase(std::ranges::find(operand->users, node));
    code_.erase(place_of(node));
    renumber();
  }

  ValueRef input(const std::string& name, const Shape& shape = {4}) {
    return &inputs_.emplace_back(Register{store().intern({.shape = shape}), nullptr, name, {}});
  }

  /// The result has the type of the last operand.
  ValueRef add(Operator auto op, const std::vector<ValueRef>& operands) {
    const std::vector<Arg> holes(operands.size(), Arg::operand());
    const Form& call = store().form(*store().context().find(op.def), holes, 1);
    return &insert(nullptr, call, operands, {&operands.back()->type, 1}, "")->result;
  }

  void set_output(ValueRef value) { (output_ = value)->users.push_back(nullptr); }
  std::size_t size() const { return code_.size(); }

  std::string text() const { return text(output_); }

private:
  static std::string text(ValueRef value) {
    if (value->producer == nullptr) return value->name;
    const Instruction& node = *value->producer;
    return detail::concat(node.form->op->def->name().substr(5), node.rule.empty() ? "" : "@", node.rule, '(',
                          detail::join(node.operands, ", ", [](ValueRef operand) { return text(operand); }), ')');
  }

  NodeRef at(std::size_t position) const { return position < code_.size() ? code_[position].get() : nullptr; }
  std::vector<std::unique_ptr<Instruction>>::iterator place_of(NodeRef node) {
    return code_.begin() + static_cast<std::ptrdiff_t>(node->position);
  }
  void renumber() {
    for (std::size_t i = 0; i < code_.size(); ++i) code_[i]->position = i;
  }

  std::unique_ptr<Store> store_ = std::make_unique<Store>(*Context::make(plus, times, fused, copy_of, accumulate_into));
  std::list<Register> inputs_;
  std::vector<std::unique_ptr<Instruction>> code_;
  ValueRef output_ = nullptr;
};

static_assert(RewritableGraph<Program> && !detail::HasStrides<Program> && !detail::HasSubgraphs<Program>);

constexpr auto tidy =
    rules(rule<"fma">((plus(single_use(times(X, Y)), B) | plus(B, single_use(times(X, Y)))) >> fused(X, Y, B)),
          rule<"no_copy">(copy_of(X) >> X), rule<"pure">(accumulate_into(X, Y) >> plus(X, Y)));

} // namespace

TEST_CASE_FIXTURE(Program, "another IR is rewritten to a fixed point") {
  auto* x = input("x");
  auto* y = input("y");
  auto* value = x;
  for (int i = 0; i < 2; ++i) value = add(accumulate_into, {add(copy_of, {add(times, {value, y})}), x});
  set_output(value);
  const Report report = *rewrite(*this, tidy);
  CHECK(text() == "fma@fma(fma@fma(x, y, x), y, x)");
  CHECK(size() == 2);
  CHECK(report.total() == 6);
}

template <class Adapter>
std::string first_fault() {
  Adapter sample;
  auto* x = sample.input("x");
  auto* square = sample.add(times, {x, x});
  sample.set_output(sample.add(plus, {square, sample.add(copy_of, {square})}));
  const std::string before = sample.text();
  const std::vector<Error> faults = check_conformance(sample);
  CHECK((!faults.empty() || (sample.size() == 3 && sample.text() != before)));
  return faults.empty() ? "" : faults[0].message;
}

TEST_CASE("the conformance suite passes a sound adapter, and names what a faulty one breaks") {
  struct NotStrict : Program {
    static bool comes_before(NodeRef a, NodeRef b) { return !Program::comes_before(b, a); }
  };
  struct UsersOnce : Program {
    static std::set<NodeRef> users(ValueRef value) {
      return {Program::users(value).begin(), Program::users(value).end()};
    }
  };
  struct OwnTypes : Program {
    const Type& type(ValueRef value) const { return copies.emplace_back(Program::type(value)); }
    mutable std::list<Type> copies;
  };
  struct ForgetsOutputs : Program {
    void replace_uses(ValueRef old_value, ValueRef new_value) {
      if (users(old_value)[0] != nullptr) Program::replace_uses(old_value, new_value);
    }
  };
  struct Appends : Program {
    NodeRef insert(NodeRef, const Form& form, std::span<const ValueRef> operands, std::span<const Type* const> types,
                   std::string_view rule) {
      return Program::insert(nullptr, form, operands, types, rule);
    }
  };
  CHECK(first_fault<Program>() == "");
  CHECK(first_fault<NotStrict>() == "at toy.times.default: `comes_before` must be strict, and agree with `next`");
  CHECK(first_fault<UsersOnce>() == "at toy.times.default: `users` must give it once for each use of an operand");
  CHECK(first_fault<OwnTypes>().ends_with("must be the one that `store()` interns"));
  CHECK(first_fault<ForgetsOutputs>().ends_with("`replace_uses` must move every use, those as an output too"));
  CHECK(first_fault<Appends>().ends_with("`insert` must put the new node just before the given one"));
  Program empty;
  CHECK(check_conformance(empty).at(0).message.starts_with("the sample needs two nodes"));
}

TEST_CASE_FIXTURE(Program, "the guarantees hold on another IR") {
  auto* x = input("x");
  auto* product = add(times, {x, x});
  add(accumulate_into, {x, x});
  set_output(add(plus, {product, x}));
  const Report report = *rewrite(*this, tidy);
  CHECK(report.total() == 0);
  CHECK(report.rules[0].refusal == "a read would move across a write");
  CHECK(report.rules[2].refusal == "it would drop a write that can be seen");
}

TEST_CASE_FIXTURE(Program, "so do the types, and a loop ends") {
  set_output(add(plus, {input("one", {1}), input("x")}));
  CHECK(rewrite(*this, rule<"left">(plus(X, _) >> copy_of(X)))->rules[0].refusal ==
        "it gives f32[1] in place of f32[4]");
  CHECK(rewrite(*this, rule<"swap">(plus(X, Y) >> plus(Y, X)).when(rank(X) == 1))->looping ==
        std::vector<std::string_view>{"swap"});
  CHECK(size() == 1);
}

TEST_CASE_FIXTURE(Program, "several roots match on another IR, unless a node would have to move") {
  auto* x = input("x");
  auto* sum = add(plus, {x, x});
  auto* late = add(copy_of, {x});
  constexpr auto pair = rule<"pair">(roots(plus(X, X), times(X, Y)) >> results(fused(X, X, Y), fused(Y, Y, X)));
  SUBCASE("in place") {
    set_output(add(fused, {sum, late, add(times, {x, input("y")})}));
    CHECK(rewrite(*this, pair)->total() == 1);
    CHECK(text() == "fma(fma@pair(x, x, y), copy(x), fma@pair(y, y, x))");
  }
  SUBCASE("and an explanation says so") {
    set_output(add(fused, {sum, late, add(times, {x, late})}));
    CHECK(rewrite(*this, pair)->total() == 0);
    CHECK(
        to_string(explain(*this, pair, "pair")->at(0)) ==
        "toy.plus.default\n  the pattern matches, but an input comes after a root, and the graph cannot move nodes\n");
  }
}

} // namespace graft::test::pointer_ir_tests
