// Inputs for the readers of what people type, and of sizes.
#include <algorithm>
#include <fuzz/mutators.hpp>
#include <graft/types/dtype.hpp>
#include <vector>

namespace graft::fuzz {
namespace {

std::string several(std::size_t count, auto item) {
  return detail::join(std::vector<char>(count), ", ", [&](char) -> std::string { return item(); });
}

/// Spells calls on the values `%v0` and up.
class TextMaker {
public:
  TextMaker(Dice& dice, std::size_t values) : dice_(&dice), values_(values), wild_(dice.percent(30)) {}

  std::string inputs() {
    std::string lines = "input %i: int(" + size() + ")\n";
    const std::string common = type();
    for (std::size_t count = 1 + dice_->below(3); count > 0; --count)
      lines += concat("input %v", values_++, ": ", dice_->percent(50) ? common : type(), '\n');
    return lines;
  }

  std::string node() {
    const OpInfo& op = context().ops()[dice_->below(context().ops().size())];
    std::vector<std::string> arguments;
    std::string bodies;
    for (const Parameter& parameter : op.parameters) {
      if (!parameter.default_text.empty() && dice_->percent(60)) continue;
      std::string argument = concat('@', std::ranges::count(bodies, '@'));
      if (parameter.kind == Kind::graph) bodies += concat(' ', argument, " { ", body(), " }");
      else argument = this->argument(parameter);
      arguments.push_back(concat(parameter.name, '=', argument));
    }
    // With its types stated, an illegal call is read too.
    const bool states_types = dice_->percent(15);
    const std::string results =
        several(op.results.size(), [&] { return concat("%v", values_++, states_types ? ": " + type() : ""); });
    return concat(results, results.empty() ? "" : " = ", op.name, '(',
                  detail::join(arguments, ", ", [](const std::string& text) { return text; }), ')', bodies, '\n');
  }

  std::string end() const { return concat("return %v", values_ - 1, '\n'); }

private:
  std::string integer() { return wild_ ? random_integer(*dice_) : std::to_string(dice_->between(-1, 3)); }

  std::string size() {
    if (dice_->percent(80)) return wild_ && dice_->percent(20) ? random_integer(*dice_) : concat(dice_->below(5));
    if (dice_->percent(70)) return dice_->pick({"n", "m"});
    const std::string left = size();
    const std::string right = size();
    if (dice_->percent(30)) return concat(dice_->pick({"min(", "max(", "f("}), left, ", ", right, ')');
    return concat('(', left, dice_->pick({" + ", " - ", "*", "//"}), right, ')');
  }

  std::string dtype() { return std::string(to_string(static_cast<Dtype>(dice_->below(24)))); }

  std::string type() {
    const std::size_t rank = wild_ && dice_->percent(2) ? 64 : dice_->below(6);
    const auto sizes = [&] { return several(rank, [&] { return size(); }); };
    std::string text = dice_->percent(85) ? dice_->pick({"f32", "f32", "f32", "i64", "bool"}) : dtype();
    text += '[' + sizes() + ']';
    if (dice_->percent(10)) text += '{' + sizes() + '}';
    if (text.ends_with('}') && dice_->percent(50)) return text + '+' + size();
    return text.ends_with(']') && dice_->percent(4) ? text + dice_->pick({"{?}", "{sparse_csr}", "@cuda:0"}) : text;
  }

  std::string body() {
    const std::string input = type();
    return concat("input %v0: ", input, dice_->pick({" return %v0", " %v1 = aten.neg(%v0) return %v1", " return"}));
  }

  std::string argument(const Parameter& parameter) {
    if (parameter.optional && dice_->percent(30)) return "None";
    if (!parameter.is_list) return item(parameter);
    const std::size_t count = parameter.length > 0 && dice_->percent(70) ? parameter.length : dice_->below(5);
    const auto one = [&] { return parameter.optional_items && dice_->percent(30) ? "None" : item(parameter); };
    return '[' + several(count, one) + ']';
  }

  std::string item(const Parameter& parameter) {
    if (parameter.symbolic && dice_->percent(5)) return "%i";
    switch (parameter.kind) {
    case Kind::integer: return integer();
    case Kind::scalar:
    case Kind::real:
      return dice_->percent(40) ? integer() : dice_->pick({"0.0", "0.5", "2.0", "-1.5", "1e300", "inf", "-inf", "nan"});
    case Kind::boolean: return dice_->pick({"True", "False"});
    case Kind::string:
      return concat('"',
                    dice_->pick({"", "none", "mean", "sum", "amax", "tanh", "floor", "same", "valid", "reflect",
                                 "constant", "circular", "ij", "linear", "ab,bc->ac", "...a,a", "aa", "cpu"}),
                    '"');
    case Kind::dtype: return dtype();
    case Kind::memory_format: return dice_->pick({"contiguous", "channels_last", "channels_last_3d", "preserve"});
    case Kind::layout: return dice_->pick({"strided", "sparse_csr"});
    case Kind::device: return R"(device("cpu"))";
    case Kind::any:
      if (dice_->percent(40)) return dice_->percent(50) ? "%i" : integer();
      break;
    default: break;
    }
    return concat("%v", dice_->below(values_));
  }

  Dice* dice_;
  std::size_t values_;
  bool wild_;
};

/// Replaces one run of digits that is no part of a name.
std::string with_other_integer(std::string text, Dice& dice) {
  constexpr std::string_view digits = "-0123456789";
  const std::size_t start = text.find_first_of(digits, text.find_first_of("[{(= ", dice.below(text.size())));
  if (start == std::string::npos || std::string_view("[{(= ").find(text[start - 1]) == std::string_view::npos)
    return mutated_bytes(std::move(text));
  return text.replace(start, text.find_first_not_of(digits, start) - start, random_integer(dice));
}

} // namespace

std::string random_integer(Dice& dice) {
  if (dice.percent(65)) return std::to_string(dice.between(-3, 8));
  const std::int64_t edge = Range{}.high >> dice.pick({0, 0, 1, 2, 23, 31, 32, 47, 55, 57});
  const std::int64_t near = edge == Range{}.high ? edge - dice.between(0, 1) : edge + dice.between(0, 2);
  return std::to_string(dice.percent(25) ? -near - 1 : near);
}

std::string random_expression(Dice& dice, int depth) {
  if (depth == 0 || dice.percent(25)) {
    if (dice.percent(40)) return "Integer(" + random_integer(dice) + ')';
    const std::size_t number = dice.below(3);
    return concat("Symbol('s", number, "', ", dice.pick({"positive", "nonnegative", "real"}), "=True, integer=True)");
  }
  const std::string name = dice.pick({"Add", "Mul", "Pow", "FloorDiv", "CeilDiv", "Mod", "Max", "Min", "Equality"});
  return concat(name, '(',
                several(dice.percent(85) ? 2 : dice.below(5), [&] { return random_expression(dice, depth - 1); }), ')');
}

std::string random_text(Dice& dice) {
  TextMaker maker(dice, 0);
  std::string text = maker.inputs();
  text += maker.node();
  return text + maker.end();
}

std::string mutated_expression(std::string expression, Dice& dice) {
  if (dice.percent(10)) return random_expression(dice);
  if (dice.percent(30)) return with_other_integer(std::move(expression), dice);
  if (dice.percent(40)) return mutated_bytes(std::move(expression));
  const std::string other = dice.percent(20) ? expression : random_expression(dice, 1);
  const std::string name = dice.pick({"Add", "Mul", "Pow", "FloorDiv", "CeilDiv", "Mod", "Max", "Min"});
  return dice.percent(70) ? concat(name, '(', expression, ", ", other, ')')
                          : concat(name, '(', other, ", ", expression, ')');
}

std::string mutated_text(std::string text, Dice& dice) {
  const std::size_t end = text.rfind("return");
  if (end == std::string::npos || dice.percent(25)) return random_text(dice);
  if (dice.percent(35)) return with_other_integer(std::move(text), dice);
  if (dice.percent(40)) return mutated_bytes(std::move(text));
  std::size_t values = 1;
  while (text.find(concat("%v", values)) != std::string::npos) ++values;
  TextMaker maker(dice, values);
  text.replace(end, text.size(), maker.node());
  return text + maker.end();
}

std::string mutated_op_list(std::string list, Dice& dice) {
  if (dice.percent(60)) return mutated_bytes(std::move(list));
  std::string_view name = context().ops()[dice.below(context().ops().size())].name;
  if (dice.percent(40)) name = name.substr(0, name.rfind('.'));
  if (dice.percent(20)) list.clear();
  list += dice.pick({"\n", "\r\n", ", ", " # ", "\n\"", "\ntorch.ops.", "\nmine::", "\xc2\xa0"});
  return list += name;
}

} // namespace graft::fuzz
