// Compares sizes by their values at many sizes of the inputs, where their formulas decide nothing.
#pragma once

#include <graft/support/callable.hpp>
#include <graft/types/polynomial_pool.hpp>
#include <graft/types/size.hpp>

namespace graft::detail {

/// Values for some symbols. Any other has its traced value.
class SizePoint {
public:
  void set(const Atom* symbol, std::int64_t value) { values_.push_back({symbol, value}); }

  /// There is none for a division by zero, an unknown function or symbol, or a number that a double would round.
  std::optional<double> value(Size size) const {
    constexpr double exact_limit = 0x1p53;
    auto total = static_cast<double>(size.form().constant);
    if (size.is_constant()) return total;
    for (const Term& term : size.form().polynomial->terms) {
      auto product = static_cast<double>(term.coefficient);
      for (const Atom* atom : term.atoms) product *= value(*atom).value_or(__builtin_nan(""));
      total += product;
      if (!(__builtin_fabs(product) < exact_limit && __builtin_fabs(total) < exact_limit)) return std::nullopt;
    }
    return total;
  }

private:
  std::optional<double> value(const Atom& atom) const {
    if (atom.kind == AtomKind::symbol) {
      const auto found = lean::find(values_, &atom, &Assignment::symbol);
      const std::optional<std::int64_t> number = found != values_.end() ? found->value : atom.hint;
      return number ? std::optional(static_cast<double>(*number)) : std::nullopt;
    }
    if (atom.name == "Piecewise") return chosen(atom);
    Vector<double> numbers;
    for (const Affine argument : atom.arguments) {
      const std::optional<double> number = value(Size(argument));
      if (!number) return std::nullopt;
      numbers.push_back(*number);
    }
    if (atom.kind == AtomKind::function) return sympy_value(atom.name, numbers);
    if (atom.kind == AtomKind::min) return lean::min(numbers[0], numbers[1]);
    if (atom.kind == AtomKind::max) return lean::max(numbers[0], numbers[1]);
    return numbers[1] == 0 ? std::nullopt : std::optional(__builtin_floor(numbers[0] / numbers[1]));
  }

  std::optional<double> chosen(const Atom& piecewise) const {
    for (const Affine argument : piecewise.arguments) {
      const Atom* pair = sole_atom(Size(argument));
      const auto holds =
          pair != nullptr && pair->arguments.size() == 2 ? value(Size(pair->arguments[1])) : std::nullopt;
      if (!holds) return std::nullopt;
      if (*holds != 0) return value(Size(pair->arguments[0]));
    }
    return std::nullopt;
  }

  /// The value of a function that sizes hold as an opaque one.
  static std::optional<double> sympy_value(std::string_view name, Span<const double> numbers) {
    if (numbers.empty()) return std::nullopt;
    const double a = numbers.front();
    const double b = numbers.back();
    const auto is_true = [](double number) { return number != 0; };
    const std::pair<std::string_view, bool> conditions[] = {{"Equality", a == b},
                                                            {"Unequality", a != b},
                                                            {"StrictLessThan", a < b},
                                                            {"LessThan", a <= b},
                                                            {"StrictGreaterThan", a > b},
                                                            {"GreaterThan", a >= b},
                                                            {"Not", a == 0},
                                                            {"And", lean::all_of(numbers, is_true)},
                                                            {"Or", lean::any_of(numbers, is_true)}};
    for (const auto& [relation, holds] : conditions) {
      if (name == relation) return holds ? 1.0 : 0.0;
    }
    if (name == "ToFloat" || name == "Identity") return a;
    if (name == "TruncToInt") return __builtin_trunc(a);
    if (name == "FloorToInt") return __builtin_floor(a);
    if (name == "CeilToInt") return __builtin_ceil(a);
    if (name == "Abs") return __builtin_fabs(a);
    if ((name == "IntTrueDiv" || name == "FloatTrueDiv") && b != 0) return a / b;
    return std::nullopt;
  }

  struct Assignment {
    const Atom* symbol;
    std::int64_t value;
  };
  Vector<Assignment> values_;
};

/// An exporter records `s0//(s0//4)` for 4 once it has a guard that makes the quotient exact. No algebra that ignores
/// the guards can equate the two, so they are tried wherever the guards hold. That can find a fault, and proves
/// nothing.
class SizeTrials {
public:
  using Admission = Callable<bool(const SizePoint&)>;

  /// Only points that `admits`, if it is given, count.
  explicit SizeTrials(Admission admits = {}) : admits_(std::move(admits)) {}

  /// Only points at which the condition is not known to be false count.
  void assume(Size condition) { conditions_.push_back(condition); }

  /// Whether the sizes are equal at all the points that count, of which there must be one.
  bool agree(Size a, Size b) {
    const auto known = lean::find(verdicts_, std::pair(a, b), &Verdict::sizes);
    if (known != verdicts_.end()) return known->agree;
    constexpr std::size_t most_remembered = 256;
    if (verdicts_.size() == most_remembered) verdicts_.clear();
    return verdicts_.push_back(Verdict{{a, b}, try_points(a, b)}).agree;
  }

private:
  struct Verdict {
    std::pair<Size, Size> sizes;
    bool agree;
  };
  static constexpr std::size_t most_symbols = 16;
  static constexpr std::int64_t most_atoms = 2048;

  static void collect(Size size, Vector<const Atom*>& symbols) {
    for (const Term& term : terms(size)) {
      for (const Atom* atom : term.atoms) {
        if (atom->kind == AtomKind::symbol && !lean::contains(symbols, atom)) symbols.push_back(atom);
        for (const Affine argument : atom->arguments) collect(Size(argument), symbols);
      }
    }
  }

  /// The exporter takes a traced size to be at least 2 in all that it records.
  static std::int64_t clamped(const Atom& symbol, std::int64_t value) {
    const std::int64_t low = lean::max(symbol.range.low, lean::min<std::int64_t>(symbol.hint.value_or(Range{}.low), 2));
    return lean::min(lean::max(value, low), symbol.range.high);
  }

  /// Each symbol moves by itself, and then all move together, since a guard may tie them.
  static Vector<SizePoint> points(Span<const Atom* const> symbols) {
    constexpr std::int64_t much_divisible = 240;
    Vector<SizePoint> all;
    for (std::size_t moved = 0; moved <= symbols.size(); ++moved) {
      const auto add = [&](std::int64_t factor, std::int64_t shift) {
        SizePoint& point = all.push_back({});
        for (std::size_t i = 0; i < symbols.size(); ++i) {
          const std::int64_t usual = symbols[i]->hint.value_or(much_divisible);
          const bool moves = moved == i || moved == symbols.size();
          point.set(symbols[i],
                    clamped(*symbols[i], moves ? saturating_add(saturating_mul(usual, factor), shift) : usual));
        }
      };
      for (std::int64_t shift = 0; shift <= 32; ++shift) add(1, shift), add(1, -shift), add(0, shift - 2);
      for (const std::int64_t factor : {2, 3, 4, 5, 7, 16, 255, 4096, 1 << 20}) add(factor, 0), add(factor, 1);
    }
    return all;
  }

  bool counts(const SizePoint& point) const {
    const auto holds = [&](Size condition) { return point.value(condition).value_or(1) != 0; };
    return lean::all_of(conditions_, holds) && (!admits_ || admits_(point));
  }

  bool try_points(Size a, Size b) const {
    const auto is_bulky = [](Size size) {
      return !size.is_constant() && size.form().polynomial->bulk.atoms > most_atoms;
    };
    if (is_bulky(a) || is_bulky(b)) return false;
    Vector<const Atom*> symbols;
    collect(a, symbols);
    collect(b, symbols);
    if (symbols.size() > most_symbols) return false;
    bool has_agreed = false;
    for (const SizePoint& point : points(symbols)) {
      const std::optional<double> left = point.value(a);
      const std::optional<double> right = point.value(b);
      if (!left || !right || (has_agreed && *left == *right) || !counts(point)) continue;
      if (*left != *right) return false;
      has_agreed = true;
    }
    return has_agreed;
  }

  Admission admits_;
  Vector<Size> conditions_;
  Vector<Verdict> verdicts_;
};

} // namespace graft::detail
