// Parses sizes in sympy's constructor notation: `Add(Symbol('s0', positive=True, integer=True), Integer(1))`.
#pragma once

#include <algorithm>
#include <graft/op/default_value.hpp>
#include <graft/support/name_table.hpp>
#include <graft/support/quoting.hpp>
#include <graft/support/result.hpp>
#include <graft/types/long_sum.hpp>
#include <graft/types/symbols.hpp>
#include <map>
#include <vector>

namespace graft::detail {

/// The text in which each size first appeared, by itself or as part of another.
class Spellings {
public:
  void add(Size size, std::string_view text) {
    if (!size.is_constant()) texts_.emplace(key(size), text);
  }
  /// Empty for a size that was not read.
  std::string_view find(Size size) const {
    const auto found = texts_.find(key(size));
    return found != texts_.end() ? found->second : std::string_view();
  }

private:
  using Key = std::pair<std::uintptr_t, std::int64_t>;
  static Key key(Size size) { return {reinterpret_cast<std::uintptr_t>(size.form().polynomial), size.form().constant}; }

  std::map<Key, std::string_view> texts_;
};

/// What a file says of a symbol outside the expressions.
struct SymbolFacts {
  Range range{};
  std::optional<std::int64_t> hint{};
};

/// A tracer takes every size for 2 or more and records that, but PyTorch enforces no such bound without a guard.
constexpr Range enforced_range(Range recorded, bool is_guarded) {
  return {recorded.low == 2 && !is_guarded ? 1 : recorded.low, recorded.high};
}

/// Only parses: nothing is evaluated. The texts must outlive `spellings`.
class SympyReader {
public:
  static constexpr std::size_t deepest = 64;
  static constexpr std::size_t most_arguments = 256;
  /// A higher power stays an opaque function.
  static constexpr std::int64_t highest_exponent = 32;

  SympyReader(Symbols& symbols, const NameTable<SymbolFacts>& facts, Spellings& spellings)
      : symbols_(&symbols), facts_(&facts), spellings_(&spellings) {}

  Result<Size> read(std::string_view text) {
    if (const Size* known = cache_.find(text)) return *known;
    const Result<Size> size = parse(trim(text), 0);
    if (!size) return failure("the expression `", text.substr(0, 80), "` ", size.error().message);
    cache_.add(text, *size);
    return *size;
  }

private:
  Result<Size> parse(std::string_view text, std::size_t depth) {
    if (depth > deepest) return failure("is nested deeper than the limit of ", deepest, " levels");
    Result<Size> size = text.ends_with(')') ? call(text, depth) : leaf(text);
    if (!size) return size;
    if (const Status bulk = check_bulk(*size); !bulk) return bulk.error();
    spellings_->add(*size, text);
    return size;
  }

  Result<Size> leaf(std::string_view text) {
    if (const auto integer = parse_number<std::int64_t>(text)) return integer->as_size();
    if (text == "true" || text == "True") return Size(1);
    if (text == "false" || text == "False") return Size(0);
    if (facts_->find(text) != nullptr) return symbol(text, {});
    if (!is_identifier(text.substr(text.starts_with('-') ? 1 : 0)) && !parse_number<double>(text)) return malformed();
    return symbols_->function(text, {});
  }

  Result<Size> call(std::string_view text, std::size_t depth) {
    std::string_view rest = text;
    const std::string_view name = take_until(rest, '(');
    if (rest.empty() || !(name.empty() || is_identifier(name))) return malformed();
    // With one more character, what follows the matching bracket shows whether that was the last one.
    const std::string padded = concat(rest, '.');
    std::string_view after = padded;
    take_until(after, ')');
    if (after != ".") return malformed();
    rest = trim(rest.substr(0, rest.size() - 1));
    if (name == "Symbol") return declared_symbol(rest);
    if (name == "Integer") return leaf(rest);
    if (name == "Float") return symbols_->function(text, {});
    std::vector<Size> arguments;
    const std::size_t most = name == "Add" ? most_summands : most_arguments;
    while (!rest.empty()) {
      if (arguments.size() == most) return failure("has more than the limit of ", most, " terms");
      const Result<Size> argument = parse(take_until(rest, ','), depth + 1);
      if (!argument) return argument.error();
      arguments.push_back(*argument);
    }
    if (const std::optional<Size> size = arithmetic(name, arguments)) return *size;
    return symbols_->function(name, arguments);
  }

  Result<Size> declared_symbol(std::string_view arguments) {
    const std::string_view quoted = take_until(arguments, ',');
    if (quoted.size() < 3 || (quoted[0] != '\'' && quoted[0] != '"') || quoted.back() != quoted[0]) return malformed();
    Range assumed;
    bool is_integer = false;
    while (!arguments.empty()) {
      const std::string_view assumption = take_until(arguments, ',');
      if (assumption == "integer=True") is_integer = true;
      if (assumption == "positive=True") assumed.low = 1;
      if (assumption == "nonnegative=True") assumed.low = std::max<std::int64_t>(assumed.low, 0);
      if (assumption == "negative=True") assumed.high = -1;
      if (assumption == "nonpositive=True") assumed.high = std::min<std::int64_t>(assumed.high, 0);
    }
    return symbol(quoted.substr(1, quoted.size() - 2), is_integer ? assumed : Range{});
  }

  Result<Size> symbol(std::string_view name, Range assumed) {
    const SymbolFacts* found = facts_->find(name);
    const SymbolFacts facts = found != nullptr ? *found : SymbolFacts{};
    const Range range{std::max(assumed.low, facts.range.low), std::min(assumed.high, facts.range.high)};
    if (range.low > range.high) return failure("has the symbol ", name, ", whose bounds allow no value");
    return symbols_->symbol(name, range, facts.hint);
  }

  /// Nothing for a function that sizes do not model.
  static std::optional<Size> arithmetic(std::string_view name, Span<const Size> arguments) {
    if (arguments.empty()) return std::nullopt;
    const auto fold = [&](auto combine) {
      Size total = arguments[0];
      for (const Size argument : arguments.subspan(1)) total = combine(total, argument);
      return total;
    };
    if (name == "Add") return sum_of(arguments);
    if (name == "Mul") return fold([](Size a, Size b) { return a * b; });
    if (name == "Max") return fold([](Size a, Size b) { return max(a, b); });
    if (name == "Min") return fold([](Size a, Size b) { return min(a, b); });
    if (arguments.size() != 2) return std::nullopt;
    const Size a = arguments[0];
    const Size b = arguments[1];
    if (name == "Pow" || name == "PowByNatural") {
      const std::int64_t exponent = b.constant().value_or(-1);
      if (exponent < 0 || exponent > highest_exponent) return std::nullopt;
      Size power = 1;
      for (std::int64_t i = 0; i < exponent; ++i) power = power * a;
      return power;
    }
    if (b == 0) return std::nullopt;
    if (name == "FloorDiv" || name == "CleanDiv") return floor_div(a, b);
    if (name == "Mod" || name == "PythonMod") return floor_mod(a, b);
    if (name == "CeilDiv") return b.range().low > 0 ? ceil_div(a, b) : -floor_div(-a, b);
    return std::nullopt;
  }

  static Error malformed() { return failure("is malformed"); }

  Symbols* symbols_;
  const NameTable<SymbolFacts>* facts_;
  Spellings* spellings_;
  NameTable<Size> cache_;
};

} // namespace graft::detail
