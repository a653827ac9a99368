// Writes formulas in SMT-LIB.
#pragma once

#include <charconv>
#include <cmath>
#include <graft/define/algebra.hpp>
#include <graft/eval/proving/formula.hpp>
#include <graft/types/type_text.hpp>
#include <map>
#include <vector>

namespace graft::detail::proof {

/// How much the solver is told. What cannot be met coarsely cannot be met at all, and is found far sooner.
enum class Detail : bool {
  coarse, ///< Products of sizes and the arithmetic of IEEE floats are unknown functions, and each such float is its
          ///< key.
  exact
};

/// What coarse texts call. The key of a float is the magnitude of its bits as a double, plus 1, with its sign. That of
/// NaN is 0.
inline constexpr std::string_view coarse_functions =
    "(define-fun scales ((a Int) (b Int) (p Int)) Bool"
    "  (and (=> (= a 0) (= p 0)) (=> (= a 1) (= p b)) (=> (and (> a 0) (>= b 0)) (>= p b))))"
    "(define-fun may_be_product ((a Int) (b Int) (p Int)) Bool (and (scales a b p) (scales b a p)))"
    "(define-fun key.value ((a Int)) Int (ite (< a 0) (+ a 1) (- a 1)))"
    "(define-fun key.leq ((a Int) (b Int)) Bool (and (distinct a 0) (distinct b 0) (<= (key.value a) (key.value b))))"
    "(define-fun key.lt ((a Int) (b Int)) Bool (and (key.leq a b) (not (key.leq b a))))"
    "(define-fun key.eq ((a Int) (b Int)) Bool (and (key.leq a b) (key.leq b a)))";

/// Its names count from 0 in the order of their use, so that like questions have one text.
class SmtText {
public:
  SmtText(bool over_reals, Detail detail) : over_reals_(over_reals), detail_(detail) {}

  /// The declarations of all that has been named.
  const std::string& text() const { return text_; }
  /// Whether the exact text would differ.
  bool has_left_out() const { return has_left_out_; }

  std::string name(Formula formula) {
    if (const std::string* const known = formulas_.find(formula)) return *known;
    const std::string made = formula->is_leaf() ? declared(sort(formula->dtype)) : defined(formula);
    return formulas_[formula] = made;
  }

  std::string name(Size size) {
    std::string text = "(+ 0";
    for (const Term& term : terms(size)) {
      text += term.atoms.empty() ? concat(' ', integer(term.coefficient))
                                 : concat(" (* ", integer(term.coefficient), ' ', name(term.atoms), ')');
    }
    return text + " 0)";
  }

private:
  /// The texts of a cast's operand and result.
  struct Conversion {
    std::string from;
    std::string to;
  };

  static std::string integer(std::int64_t value) {
    return value < 0 ? concat("(- ", ~static_cast<std::uint64_t>(value) + 1, ')') : concat(value);
  }

  /// The first of two integers if the relation holds, and otherwise the second.
  static std::string picked(std::string_view relation, const std::vector<std::string>& two) {
    return concat("(ite (", relation, ' ', two[0], ' ', two[1], ") ", two[0], ' ', two[1], ')');
  }

  std::string declared(std::string_view of_sort) {
    std::string made = concat('v', count_++);
    text_ += concat("(declare-const ", made, ' ', of_sort, ")\n");
    return made;
  }

  std::string defined(std::string_view of_sort, const std::string& value) {
    std::string made = concat('v', count_++);
    text_ += concat("(define-fun ", made, " () ", of_sort, ' ', value, ")\n");
    return made;
  }

  std::string applied(std::string_view function, const std::vector<std::string>& sorts, std::string_view result,
                      const std::vector<std::string>& arguments) {
    const auto as_is = [](const std::string& text) { return text.c_str(); };
    const std::string signature = concat('(', join(sorts, " ", as_is), ") ", result);
    const auto [known, is_new] = functions_.try_emplace(concat(function, signature), concat('f', functions_.size()));
    if (is_new) text_ += concat("(declare-fun ", known->second, ' ', signature, ")\n");
    return arguments.empty() ? known->second : concat('(', known->second, ' ', join(arguments, " ", as_is), ')');
  }

  /// Notes that the coarse text takes this for unknown.
  bool leaves_out() { return detail_ == Detail::coarse && (has_left_out_ = true); }

  // Sizes.

  std::string name(Monomial atoms) {
    if (atoms.size() == 1) return name(*atoms[0]);
    const std::string first = name(*atoms[0]);
    const std::string rest = name(atoms.subspan(1));
    if (!leaves_out()) return concat("(* ", first, ' ', rest, ')');
    std::string product = applied("*", {"Int", "Int"}, "Int", {first, rest});
    text_ += concat("(assert (may_be_product ", first, ' ', rest, ' ', product, "))\n");
    return product;
  }

  std::string name(const Atom& atom) {
    if (const std::string* const known = atoms_.find(&atom)) return *known;
    std::vector<std::string> parts;
    for (const Affine argument : atom.arguments) parts.push_back(name(Size(argument)));
    const std::string made = atom.kind == AtomKind::symbol ? declared("Int") : defined("Int", value(atom, parts));
    const bool is_free = atom.kind == AtomKind::symbol || atom.kind == AtomKind::function;
    if (is_free && atom.range.low >= 0) text_ += concat("(assert (>= ", made, ' ', integer(atom.range.low), "))\n");
    return atoms_[&atom] = made;
  }

  std::string value(const Atom& atom, const std::vector<std::string>& parts) {
    if (atom.kind == AtomKind::min || atom.kind == AtomKind::max)
      return picked(atom.kind == AtomKind::min ? "<=" : ">=", parts);
    if (atom.name == if_one_name) return concat("(ite (= ", parts[0], " 1) ", parts[1], ' ', parts[2], ')');
    if (atom.name == if_negative_name) return concat("(ite (< ", parts[0], " 0) ", parts[1], ' ', parts[2], ')');
    if (atom.kind == AtomKind::function) return applied(atom.name, {parts.size(), "Int"}, "Int", parts);
    const Size divisor(atom.arguments[1]);
    if (divisor.constant() > 0) return concat("(div ", parts[0], ' ', *divisor.constant(), ')');
    if (leaves_out()) return applied("//", {"Int", "Int"}, "Int", parts);
    std::string quotient = declared("Int");
    const std::string rest = defined("Int", concat("(- ", parts[0], " (* ", quotient, ' ', parts[1], "))"));
    text_ += concat("(assert (ite (> ", parts[1], " 0) (and (<= 0 ", rest, ") (< ", rest, ' ', parts[1], ")) (ite (< ",
                    parts[1], " 0) (and (>= 0 ", rest, ") (> ", rest, ' ', parts[1], ")) (= ", quotient, " 0))))\n");
    return quotient;
  }

  /// A coarse text also says it without a quotient: for a positive b, a // b + r >= 0 is a + r * b >= 0.
  std::string nonnegative(Size size) {
    std::string condition = concat("(>= ", name(size), " 0)");
    for (const Term& term : detail_ == Detail::coarse ? terms(size) : TermList()) {
      const Atom* const quotient = term.atoms.size() == 1 ? term.atoms[0] : nullptr;
      if (quotient == nullptr || quotient->kind != AtomKind::floor_div || std::abs(term.coefficient) != 1) continue;
      const Size a(quotient->arguments[0]);
      const Size b(quotient->arguments[1]);
      const Size rest = size - pool(size).size_of(term);
      if (b.is_constant()) continue;
      const std::string divisor = name(b);
      const std::string undivided = name(term.coefficient > 0 ? a + rest * b : (rest + 1) * b - 1 - a);
      text_ += concat("(assert (=> (> ", divisor, " 0) (= ", condition, " (>= ", undivided, " 0))))\n");
    }
    return condition;
  }

  // Elements.

  static std::string_view float_widths(Dtype dtype) {
    if (is_narrow_float(dtype)) return dtype == Dtype::f16 ? "5 11" : "8 8";
    return dtype == Dtype::f32 ? "8 24" : "11 53";
  }
  static std::size_t bit_count(Dtype dtype) { return 8 * byte_size(dtype); }

  bool is_keyed(Dtype dtype) { return category(dtype) == Category::floating && !over_reals_ && leaves_out(); }

  std::string sort(Dtype dtype) {
    if (is_keyed(dtype)) return "Int";
    if (dtype == Dtype::boolean) return "Bool";
    if (category(dtype) == Category::integer) return concat("(_ BitVec ", bit_count(dtype), ')');
    return over_reals_ ? "Real" : concat("(_ FloatingPoint ", float_widths(dtype), ')');
  }

  /// Over the reals 0.1 is a tenth, and not the double that is nearest to it.
  std::string constant(const FormulaNode& node) {
    const auto bits = static_cast<std::uint64_t>(node.bits);
    if (is_keyed(node.dtype))
      return std::isnan(node.value()) ? "0" : integer(((node.bits & INT64_MAX) + 1) * (node.bits < 0 ? -1 : 1));
    if (node.dtype == Dtype::boolean) return bits != 0 ? "true" : "false";
    if (!node.is_float()) return concat("((_ extract ", bit_count(node.dtype) - 1, " 0) (_ bv", bits, " 64))");
    if (!over_reals_)
      return concat("((_ to_fp ", float_widths(node.dtype), ") RNE ((_ to_fp 11 53) (_ bv", bits, " 64)))");
    char digits[400];
    const std::string text(
        digits, std::to_chars(digits, std::end(digits), std::abs(node.value()), std::chars_format::fixed).ptr);
    return concat(node.value() < 0 ? "(- " : "(+ ", "0.0 ", text, text.find('.') == std::string::npos ? ".0)" : ")");
  }

  std::string defined(Formula formula) {
    std::vector<std::string> parts;
    for (const Formula operand : formula->operands) parts.push_back(name(operand));
    return defined(sort(formula->dtype), value(formula, parts));
  }

  std::string unknown(std::string_view function, Formula formula, const std::vector<std::string>& parts) {
    std::vector<std::string> sorts;
    std::string dtypes(to_string(formula->dtype));
    for (const Formula operand : formula->operands) {
      sorts.push_back(sort(operand->dtype));
      dtypes += to_string(operand->dtype);
    }
    return applied(concat(function, ' ', dtypes), sorts, sort(formula->dtype), parts);
  }

  std::string value(Formula formula, const std::vector<std::string>& parts) {
    const Dtype dtype = formula->operands.empty() ? formula->dtype : formula->operands.back()->dtype;
    const bool is_ieee = category(dtype) == Category::floating && !over_reals_;
    const auto by_sort = [&](std::string_view of_bits, std::string_view of_ieee, std::string_view otherwise) {
      const std::string_view function =
          is_ieee ? of_ieee : (category(dtype) == Category::integer ? of_bits : otherwise);
      return concat('(', function, ' ', join(parts, " ", [](const std::string& text) { return text.c_str(); }), ')');
    };
    const auto on_floats = [&](std::string_view of_keys, std::string_view of_bits) {
      return is_keyed(dtype) ? of_keys : of_bits;
    };
    const auto rounded = [&](std::string_view of_bits, std::string_view of_ieee, std::string_view otherwise) {
      if (!is_keyed(dtype)) return by_sort(of_bits, of_ieee, otherwise);
      if (formula->tag == Tag::quotient) return unknown(of_ieee, formula, parts);
      return unknown(of_ieee, formula, {picked("<=", parts), picked(">=", parts)});
    };
    switch (formula->tag) {
    case Tag::constant: return constant(*formula);
    case Tag::nonnegative: return nonnegative(formula->sizes[0]);
    case Tag::zero: return concat("(= ", name(formula->sizes[0]), " 0)");
    case Tag::complement: return by_sort("bvnot", "", "not");
    case Tag::both: return by_sort("bvand", "", "and");
    case Tag::either: return by_sort("bvor", "", "or");
    case Tag::choice: return by_sort("ite", "ite", "ite");
    case Tag::cast: return cast(formula, parts);
    case Tag::sum: return rounded("bvadd", "fp.add RNE", "+");
    case Tag::product: return rounded("bvmul", "fp.mul RNE", "*");
    case Tag::quotient: return rounded("", "fp.div RNE", "/");
    case Tag::negative: return by_sort("bvneg", on_floats("-", "fp.neg"), "-");
    case Tag::magnitude:
      if (is_ieee) return by_sort("", on_floats("abs", "fp.abs"), "");
      return formula->is_float() ? concat("(ite (< ", parts[0], " 0.0) (- ", parts[0], ") ", parts[0], ')')
                                 : concat("(ite (bvslt ", parts[0], " (_ bv0 ", bit_count(dtype), ")) (bvneg ",
                                          parts[0], ") ", parts[0], ')');
    case Tag::less: return by_sort(dtype == Dtype::u8 ? "bvult" : "bvslt", on_floats("key.lt", "fp.lt"), "<");
    case Tag::equal: return by_sort("=", on_floats("key.eq", "fp.eq"), "=");
    case Tag::identical: return by_sort("=", "=", "=");
    case Tag::function:
    case Tag::number:
    case Tag::element:
    case Tag::integer:
    case Tag::reduction:
    case Tag::call: break;
    }
    return unknown(formula->name, formula, parts);
  }

  static std::string resized(const std::string& bits, Dtype from, Dtype to) {
    if (bit_count(to) <= bit_count(from)) return concat("((_ extract ", bit_count(to) - 1, " 0) ", bits, ')');
    return concat(from == Dtype::u8 ? "((_ zero_extend " : "((_ sign_extend ", bit_count(to) - bit_count(from), ") ",
                  bits, ')');
  }

  std::string at_most(Dtype dtype, const std::string& a, const std::string& b) const {
    const bool is_float = category(dtype) == Category::floating;
    return concat(is_float ? (over_reals_ ? "(<= " : "(key.leq ") : (dtype == Dtype::u8 ? "(bvule " : "(bvsle "), a,
                  ' ', b, ')');
  }

  /// An unknown cast to floats keeps zero, NaN and the order of its operands. No other integer becomes zero.
  void keep_order(Formula cast, const Conversion& made) {
    const Dtype from = cast->operands[0]->dtype;
    const Dtype to = cast->dtype;
    const Conversion zero{constant({.dtype = from}), constant({.dtype = to})};
    std::vector<Conversion>& earlier = conversions_.try_emplace({from, to}, 1, zero).first->second;
    for (const Conversion& other : earlier) {
      for (const auto& [a, b] : {std::pair(&made, &other), {&other, &made}})
        text_ += concat("(assert (=> ", at_most(from, a->from, b->from), ' ', at_most(to, a->to, b->to), "))\n");
    }
    if (category(from) == Category::floating) {
      text_ += concat("(assert (= (= 0 ", made.from, ") (= 0 ", made.to, ")))\n");
    } else {
      text_ += concat("(assert (= (= ", made.from, ' ', zero.from, ") (and ", at_most(to, made.to, zero.to), ' ',
                      at_most(to, zero.to, made.to), ")))\n");
    }
    earlier.push_back(made);
  }

  /// A float that no int64 holds gives an unknown integer.
  std::string cast(Formula formula, const std::vector<std::string>& parts) {
    const Formula source = formula->operands[0];
    if (!source->is_float() && !formula->is_float()) return resized(parts[0], source->dtype, formula->dtype);
    if (is_keyed(source->dtype) && formula->is_float() && byte_size(source->dtype) < byte_size(formula->dtype))
      return parts[0];
    if (over_reals_ || leaves_out()) {
      std::string made = unknown("cast", formula, parts);
      if (formula->is_float()) keep_order(formula, {parts[0], made});
      return made;
    }
    if (!formula->is_float())
      return resized(concat("((_ fp.to_sbv 64) RTZ ", parts[0], ')'), Dtype::i64, formula->dtype);
    return concat(source->dtype == Dtype::u8 ? "((_ to_fp_unsigned " : "((_ to_fp ", float_widths(formula->dtype),
                  ") RNE ", parts[0], ')');
  }

  bool over_reals_;
  Detail detail_;
  bool has_left_out_ = false;
  std::size_t count_ = 0;
  std::string text_;
  HashMap<Formula, std::string> formulas_;
  HashMap<const Atom*, std::string> atoms_;
  std::map<std::string, std::string> functions_;
  std::map<std::pair<Dtype, Dtype>, std::vector<Conversion>> conversions_;
};

} // namespace graft::detail::proof
