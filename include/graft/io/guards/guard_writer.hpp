// Spells a model's guards for a part of it that has other inputs.
#pragma once

#include <cmath>
#include <graft/graph/text/item_text.hpp>
#include <graft/io/guards/guard.hpp>
#include <graft/io/guards/model_guards.hpp>
#include <set>
#include <vector>

namespace graft::detail {

class GuardWriter {
public:
  /// The part takes the values `passed` of `scope` by position. `scope` is `whole`, the model's graph, or lies in it.
  GuardWriter(const Graph& whole, const Graph& scope, Span<const ValueId> passed) : whole_(&whole) {
    if (&scope == &whole) passed_ = passed;
    for (std::size_t i = 0; i < passed.size(); ++i) {
      const Type& type = scope.type(passed[i]);
      if (type.kind == TypeKind::integer) add_source(type.value, parameter(i));
      for (std::size_t dim = 0; dim < type.rank(); ++dim)
        add_source(type.shape[dim], concat(parameter(i), ".size()[", dim, ']'));
    }
  }

  bool has_symbolic_sizes() const { return !sources_.empty(); }

  /// Keeps each condition of the guard that the part's inputs decide.
  void add(const InputGuard& guard) {
    std::vector<Spelled> spelled;
    for (const GuardTerm& term : guard.terms) {
      Spelled next = term.operands.empty() ? leaf(term) : combined(guard, term, spelled);
      if (next.text.empty() && next.size) next = {text_of(*next.size), next.size, !next.size->is_constant()};
      spelled.push_back(std::move(next));
    }
    for (const std::size_t position : guard.conjuncts()) {
      if (spelled[position].reads_input && !spelled[position].text.empty()) code_.insert(spelled[position].text);
    }
  }

  /// The part's `guards_code`.
  std::vector<std::string> finish() {
    for (const Source& source : sources_) add_range(source);
    // In a program with guards, PyTorch relates only those derived sizes that have a range constraint of their own.
    if (!code_.empty()) {
      for (const Source& source : sources_) add_relation(source);
    }
    return {code_.begin(), code_.end()};
  }

private:
  /// A symbolic size that the part can read from its inputs.
  struct Source {
    Size size;
    std::string text;
  };
  struct Spelled {
    /// It needs no brackets to be an operand, and is empty if the part's inputs do not decide the term.
    std::string text{};
    std::optional<Size> size{};
    bool reads_input = false;
  };

  static std::string parameter(std::size_t position) { return concat("L['", unnamed_parameter(position), "']"); }
  static bool is_symbol(Size size) {
    return lone_symbol(size) != nullptr && sole_atom(size) != nullptr && size.form().constant == 0;
  }
  static bool is_derived(Size size) { return lone_symbol(size) != nullptr && !is_symbol(size); }

  static std::string number_text(const Arg& number) {
    if (number.tag() == ArgTag::boolean) return number.as_bool() ? "True" : "False";
    const double value = number.as_double();
    if (!std::isfinite(value)) return std::isnan(value) ? "math.nan" : value > 0 ? "math.inf" : "(-math.inf)";
    const std::string digits = number.tag() == ArgTag::real ? float_text(value) : concat(number.as_int());
    return digits.starts_with('-') ? concat('(', digits, ')') : digits;
  }
  static std::string shifted(const std::string& text, Size by) {
    return by == 0 ? text : concat('(', text, " + ", number_text(Arg(by)), ')');
  }

  void add_source(Size size, std::string text) {
    if (size.is_constant()) return;
    const auto place = is_symbol(size) ? sources_.begin() + plain_sources_++ : sources_.end();
    sources_.insert(place, {size, std::move(text)});
  }

  /// The size by the first source of which it is a linear function; empty if there is none.
  std::string text_of(Size size) const {
    if (size.is_constant()) return number_text(Arg(size));
    const Size wanted = size - size.form().constant;
    for (const Source& source : sources_) {
      const Size given = source.size - source.size.form().constant;
      if (!lean::equal(given.form().polynomial->terms[0].atoms, wanted.form().polynomial->terms[0].atoms)) continue;
      if (source.size == size) return source.text;
      const std::int64_t divisor = given.form().polynomial->terms[0].coefficient;
      const std::int64_t factor = wanted.form().polynomial->terms[0].coefficient;
      if (given * factor != wanted * divisor) continue;
      const std::string bare = shifted(source.text, given - source.size);
      return shifted(factor == divisor ? bare
                                       : concat('(', bare, '*', number_text(factor), " // ", number_text(divisor), ')'),
                     size - wanted);
    }
    return "";
  }

  Spelled leaf(const GuardTerm& term) const {
    if (term.op == GuardOp::number)
      return {number_text(term.number),
              term.number.tag() == ArgTag::integer ? std::optional(term.number.as_size()) : std::nullopt};
    const ValueId input = whole_->inputs()[term.input];
    const TypeKind kind = whole_->type(input).kind;
    if (term.op == GuardOp::size || kind == TypeKind::integer) return {"", size_read_by(term, *whole_)};
    const auto found = lean::find(passed_, input);
    if (found == passed_.end() || kind != TypeKind::tensor) return {};
    const std::string tensor = parameter(static_cast<std::size_t>(found - passed_.begin()));
    return {
        tensor + (term.op == GuardOp::offset ? ".storage_offset()" : concat(".stride()[", term.dim, ']')), {}, true};
  }

  static Spelled combined(const InputGuard& guard, const GuardTerm& term, std::vector<Spelled>& spelled) {
    Spelled result;
    std::vector<std::string> texts;
    std::vector<Size> sizes;
    for (const std::size_t position : term.operands) {
      const Spelled& operand = spelled[position];
      result.reads_input |= operand.reads_input;
      if (!operand.text.empty()) texts.push_back(operand.text);
      if (operand.size) sizes.push_back(*operand.size);
    }
    if (sizes.size() == term.operands.size()) result.size = size_of(term.op, sizes);
    if (result.size && !check_bulk(*result.size)) result.size.reset();
    if (texts.size() < term.operands.size()) return result;
    // Python limits the nesting of brackets, so a long sum gets one pair.
    if (term.op == GuardOp::add && guard.terms[term.operands[0]].op == GuardOp::add && texts[0].starts_with('(') &&
        texts[0].ends_with(')'))
      texts[0] = texts[0].substr(1, texts[0].size() - 2);
    result.text = call_text(term.op, texts);
    return result;
  }

  static std::optional<Size> size_of(GuardOp op, Span<const Size> sizes) {
    const Size a = sizes.front();
    const Size b = sizes.back();
    if (sizes.size() > 2) return std::nullopt;
    switch (op) {
    case GuardOp::add: return a + b;
    case GuardOp::subtract: return a - b;
    case GuardOp::multiply: return a * b;
    case GuardOp::negate: return -a;
    case GuardOp::floor_divide: return b == 0 ? std::nullopt : std::optional(floor_div(a, b));
    case GuardOp::remainder: return b == 0 ? std::nullopt : std::optional(floor_mod(a, b));
    case GuardOp::max: return max(a, b);
    case GuardOp::min: return min(a, b);
    default: return std::nullopt;
    }
  }

  static std::string call_text(GuardOp op, const std::vector<std::string>& operands) {
    if (op == GuardOp::choose) return concat('(', operands[1], " if ", operands[0], " else ", operands[2], ')');
    if (op == GuardOp::deny || op == GuardOp::negate)
      return concat(op == GuardOp::deny ? "(not " : "(-", operands[0], ')');
    if (op == GuardOp::power) return concat('(', operands[0], " ** ", operands[1], ')');
    if (const auto* infix = lean::find(guard_operators, op, &GuardOperator::op); infix != std::end(guard_operators))
      return concat('(', operands[0], ' ', infix->spelling, ' ', operands[1], ')');
    return concat(lean::find(guard_functions, op, &GuardFunction::op)->spelling, '(',
                  join(operands, ", ", [](const std::string& operand) { return operand; }), ')');
  }

  /// PyTorch checks the range of a symbol only where a size is that symbol alone.
  void add_range(const Source& source) {
    if (!is_derived(source.size)) return;
    const Atom* symbol = lone_symbol(source.size)->atoms[0];
    const Size plain = pool(source.size).size_of(*symbol);
    if (lean::find(sources_, plain, &Source::size) != sources_.end()) return;
    if (symbol->range.low > 2) code_.insert(concat(text_of(plain), " >= ", symbol->range.low));
    if (symbol->range.high < Range{}.high - 1) code_.insert(concat(text_of(plain), " <= ", symbol->range.high));
  }

  void add_relation(const Source& source) {
    if (!is_derived(source.size)) return;
    const std::int64_t step = lone_symbol(source.size)->coefficient;
    if (const std::string first = text_of(source.size); first != source.text)
      code_.insert(concat(source.text, " == ", first));
    else if (step != 1)
      code_.insert(concat(shifted(source.text, -Size(source.size.form().constant)), " % ", number_text(step), " == 0"));
  }

  const Graph* whole_;
  /// Empty for a part of a subgraph, whose values are not the model's inputs.
  Span<const ValueId> passed_;
  /// Those that are a symbol alone come first.
  std::vector<Source> sources_;
  std::ptrdiff_t plain_sources_ = 0;
  std::set<std::string> code_;
};

} // namespace graft::detail
