// Reads the symbols, sizes, types and constants in a graph's text.
#pragma once

#include <functional>
#include <graft/graph/store.hpp>
#include <graft/graph/text/item_text.hpp>
#include <graft/graph/text/scanner.hpp>
#include <graft/support/suggestion.hpp>
#include <graft/types/long_sum.hpp>
#include <set>
#include <vector>

namespace graft::detail::text {

struct StatedType {
  /// Null if it is left to inference.
  const Type* type = nullptr;
  /// It has no braces, and is contiguous unless inference says otherwise.
  bool open_strides = false;
  std::size_t place = 0;
};

class ItemReader {
public:
  ItemReader(Scanner& scanner, Store& store) : in_(&scanner), store_(&store) {}

  /// `s0(min=2, max=64, hint=8)`.
  void symbol() {
    const std::size_t place = in_->place();
    const std::string name = in_->name("the name of a symbol");
    Range range;
    std::optional<std::int64_t> hint;
    in_->expect("(");
    in_->items(")", [&] {
      if (in_->accept("min")) range.low = assigned();
      else if (in_->accept("max")) range.high = assigned();
      else if (in_->accept("hint")) hint = assigned();
      else in_->expected("`min`, `max` or `hint`");
    });
    if (range.low > range.high) in_->fail_at(place, "the bounds of this symbol allow no value");
    if (!declared_.insert(name).second) in_->fail_at(place, "this symbol is declared twice");
    if (hint && (*hint < range.low || *hint > range.high))
      in_->fail_at(place, "the hint of this symbol is out of its bounds");
    if (in_->error()) return;
    // A golden test reads into a store that has symbols already.
    const Range known = store_->symbols().symbol(name, range, hint).range();
    if (known.low != range.low || known.high != range.high)
      in_->fail_at(place, "the graph gives this symbol other bounds");
  }

  /// A symbol that first appears in the type of an input is a size of that, and any other depends on data.
  StatedType type(bool of_input) {
    of_input_ = of_input;
    const std::size_t place = in_->place();
    const std::optional<Type> scalar = scalar_type();
    if (scalar) return {store_->intern(*scalar), false, place};
    const std::optional<Dtype> dtype = accept_dtype();
    if (!dtype) unknown_word("type", dtype_words());
    in_->expect("[");
    const Shape shape = sizes("]");
    Shape strides = dense_strides(shape);
    Type type{.dtype = dtype.value_or(Dtype::f32), .shape = shape, .has_strides = true};
    const bool has_braces = in_->accept("{");
    if (has_braces) placement(type, strides);
    if (type.has_strides && in_->accept("+")) type.offset = natural();
    if (type.has_strides) type.strides = strides;
    const std::string device = in_->accept("@") ? in_->name("a device", ":") : std::string(type.device);
    type.device = device;
    return {store_->intern(type), !has_braces && type.offset == 0, place};
  }

  /// Any argument but a value, a list or a subgraph. Its text is the store's.
  Arg constant() {
    if (in_->at_string()) return store_->copy(in_->string());
    if (in_->at_integer()) return in_->number<std::int64_t>();
    if (!in_->next_number().empty()) return in_->number<double>();
    if (in_->accept("None")) return none;
    if (in_->accept("True")) return true;
    if (in_->accept("False")) return false;
    if (in_->accept("device")) return Arg::device(enclosed([&] { return store_->copy(in_->string()); }));
    if (in_->accept("opaque")) return Arg::opaque(enclosed([&] { return store_->copy(in_->string()); }));
    if (const auto dtype = accept_dtype()) return *dtype;
    if (const auto format = enumerator<MemoryFormat>(memory_format_words, "memory_format")) return *format;
    if (const auto layout = enumerator<Layout>(layout_words, "layout")) return *layout;
    std::vector<std::string> known = dtype_words();
    known.insert(known.end(), {"None", "True", "False"});
    known.insert(known.end(), std::begin(memory_format_words), std::end(memory_format_words));
    const std::string_view word = in_->next_word();
    if (word.size() > 2 ? nearest_name(word, known) == nullptr : !word.empty())
      in_->fail_at(in_->place(), "there is no constant `", word,
                   "`; a dtype reads like `f16`, a value starts with `%`, and aten.sym_size.int gives a size as one");
    unknown_word("constant", known);
    return none;
  }

private:
  std::int64_t assigned() {
    in_->expect("=");
    return in_->number<std::int64_t>();
  }

  template <class Read>
  std::invoke_result_t<Read> enclosed(Read read) {
    in_->expect("(");
    std::invoke_result_t<Read> inner{};
    in_->nested([&] { inner = read(); });
    in_->expect(")");
    return inner;
  }

  static std::vector<std::string> dtype_words() {
    std::vector<std::string> words;
    for (const Dtype dtype : dtypes::all) words.emplace_back(to_string(dtype));
    return words;
  }

  void unknown_word(std::string_view noun, Span<const std::string> known) {
    const std::string_view word = in_->next_word();
    if (word.empty()) in_->expected(noun == "type" ? "a type" : "an argument");
    else in_->fail_at(in_->place(), unknown_name(noun, word, known).message);
  }

  /// One of the words, or `kind(130)` for one that graft does not know.
  template <class Enumeration>
  std::optional<Enumeration> enumerator(Span<const std::string_view> words, std::string_view kind) {
    for (std::size_t i = 0; i < words.size(); ++i) {
      if (in_->accept(words[i])) return static_cast<Enumeration>(i);
    }
    if (!in_->accept(kind)) return std::nullopt;
    return static_cast<Enumeration>(enclosed([&] { return in_->number<std::uint8_t>(); }));
  }

  std::optional<Dtype> accept_dtype() {
    for (const Dtype dtype : dtypes::all) {
      if (in_->accept(to_string(dtype))) return dtype;
    }
    return enumerator<Dtype>({}, "dtype");
  }

  std::optional<Type> scalar_type() {
    const std::size_t place = in_->place();
    const auto value = [&] { return enclosed([&] { return sum(); }); };
    if (in_->accept("int")) return integer_type(value());
    if (in_->accept("float"))
      return Type{.kind = TypeKind::real, .dtype = Dtype::f64, .value = in_->rest().starts_with('(') ? value() : 0};
    if (in_->accept("undefined")) return Type{.kind = TypeKind::undefined};
    if (in_->accept("opaque")) return Type{.kind = TypeKind::opaque};
    if (in_->accept("bool") && in_->rest().starts_with('('))
      return Type{.kind = TypeKind::boolean, .dtype = Dtype::boolean, .value = value()};
    in_->go_back(place);
    return std::nullopt;
  }

  /// After `{`.
  void placement(Type& type, Shape& strides) {
    const std::size_t place = in_->place();
    const std::optional<Layout> layout = enumerator<Layout>(layout_words, "layout");
    if (layout || in_->accept("?")) {
      type.layout = layout.value_or(Layout::strided);
      type.has_strides = false;
      return in_->expect("}");
    }
    const Shape given = sizes("}");
    if (given.size() == type.rank()) strides = given;
    else in_->fail_at(place, "there are ", given.size(), " strides for ", type.rank(), " sizes");
  }

  // Sizes, with Python's operators.

  Shape sizes(std::string_view close) {
    Shape all;
    in_->items(close, [&] {
      if (all.size() == highest_rank) in_->fail_at(in_->place(), "the rank is above the limit of ", highest_rank);
      else all.push_back(natural());
    });
    return all;
  }

  Size natural() {
    const std::size_t place = in_->place();
    const Size size = sum();
    if (size.range().high >= 0) return size;
    in_->fail_at(place, "this is negative; a size that varies is a name, such as `n`");
    return 0;
  }

  Size sum() {
    Shape summands{product()};
    for (;;) {
      if (in_->accept("+")) summands.push_back(product());
      else if (in_->accept("-")) summands.push_back(-product());
      else break;
      if (summands.size() > most_summands)
        in_->fail_at(in_->place(), "a sum has more than the limit of ", most_summands, " terms");
    }
    const Size total = in_->error() ? 0 : sum_of(summands);
    limit(total, 0);
    return total;
  }

  Size product() {
    Size total = factor();
    for (std::size_t count = 1;; ++count) {
      const std::size_t place = in_->place();
      const bool divides = in_->accept("//");
      if (!divides && !in_->accept("*")) return total;
      const Size other = factor();
      if (divides && other == 0) in_->fail_at(place, "this divides by 0");
      else total = divides ? floor_div(total, other) : total * other;
      limit(total, count);
    }
  }

  void limit(Size size, std::size_t operators) {
    if (operators > most_terms) in_->fail_at(in_->place(), "a size has more than the limit of ", most_terms, " terms");
    if (const Status bulk = check_bulk(size); !bulk) in_->fail_at(in_->place(), "a size ", bulk.error().message);
  }

  Size factor() {
    if (in_->at_integer()) return in_->number<std::int64_t>();
    if (in_->rest().starts_with('(')) return enclosed([&] { return sum(); });
    if (in_->accept("-")) {
      Size negated;
      in_->nested([&] { negated = -factor(); });
      return negated;
    }
    const bool is_plain = !in_->at_string();
    if (is_plain && !is_identifier(in_->next_word())) return in_->expected("a size"), 0;
    const std::string name = in_->name("a size");
    if (!in_->accept("(")) {
      return of_input_ ? store_->symbols().symbol(name, {.low = 1}, 2) : store_->symbols().symbol(name);
    }
    std::vector<Size> arguments;
    in_->items(")", [&] { arguments.push_back(sum()); });
    const bool is_extreme = is_plain && arguments.size() == 2 && (name == "min" || name == "max");
    const Size size = !is_extreme     ? store_->symbols().function(name, arguments)
                      : name == "min" ? min(arguments[0], arguments[1])
                                      : max(arguments[0], arguments[1]);
    limit(size, 0);
    return size;
  }

  Scanner* in_;
  Store* store_;
  std::set<std::string> declared_;
  bool of_input_ = false;
};

} // namespace graft::detail::text
