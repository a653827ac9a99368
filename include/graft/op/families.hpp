// The common shapes of op, and the rules that they are made of.
#pragma once

// First, so that the compiler's notes show a short chain of includes.
#include <graft/op/mistake.hpp>

#include <cstddef>
#include <graft/op/op_def.hpp>
#include <graft/op/op_list.hpp>
#include <graft/support/name.hpp>
#include <graft/types/strides.hpp>
#include <optional>
#include <string_view>

namespace graft {

/// Strides, if they are known, at offset 0.
constexpr std::optional<Placement> placed(const std::optional<Shape>& strides, Size offset = 0) {
  return strides ? std::optional(Placement{*strides, offset}) : std::nullopt;
}

/// Stride rule: always contiguous.
constexpr std::optional<Placement> contiguous_result(const Call&, Sizes shape, std::size_t) {
  return Placement{dense_strides(shape)};
}

/// Stride rule: in the order of the tensor arguments.
constexpr std::optional<Placement> ordered_like_operands(const Call& call, Sizes shape, std::size_t) {
  SmallVector<const Type*, 4> operands;
  for (const Arg& arg : call.args) {
    if (arg.is_tensor()) operands.push_back(arg.type());
  }
  const std::optional<Shape> strides = elementwise_strides(operands, shape);
  // Promotion copies an operand, after which its expanded dims have a say too. Which one it copies is the op's affair.
  for (const Type*& operand : operands) {
    const Type* const given = operand;
    const auto differs = [&](const Type* other) { return other->dtype != given->dtype; };
    if (!lean::contains(given->strides, Size(0)) || lean::none_of(operands, differs)) continue;
    const Shape packed = copy_strides(*given, MemoryFormat::preserve).value_or(Shape{});
    const Type copy{.dtype = given->dtype, .shape = given->shape, .strides = packed, .has_strides = !packed.empty()};
    operand = &copy;
    if (elementwise_strides(operands, shape) != strides) return std::nullopt;
    operand = given;
  }
  return placed(strides);
}

/// Stride rule: a view of the first argument in the result's shape.
constexpr std::optional<Placement> regrouped_view(const Call& call, Sizes shape, std::size_t) {
  return placed(view_strides(*call[0].type(), shape), call[0].type()->offset);
}

/// Dim map: all tensor arguments are broadcast against each other.
constexpr void elementwise(const Call& call, DimMap& map) {
  Shape shape;
  for (std::size_t position = 0; position < call.args.size(); ++position) {
    const std::optional<Shape> wider = broadcast_shapes(shape, call[position].shape());
    if (!wider) return map.fail("cannot be broadcast against the earlier arguments", position);
    shape = *wider;
  }
  const Axes axes = map.kept(shape);
  for (std::size_t position = 0; position < call.args.size(); ++position) map.broadcast(position, axes);
  map.result(axes);
}

/// Describes the first argument as reduced over `dim` (a dim, a list, or all if it is absent or empty), and returns
/// the axes of the result, minding `keepdim`. Without a combiner the reduced dims are needed whole.
constexpr Axes reduce_first(const Call& call, DimMap& map, std::optional<Combiner> combiner) {
  const Arg& named = call["dim?"];
  // Dim maps avoid `?:` between vectors or axes: in a constant expression, g++ 12 destroys its result twice.
  Ints dims = named.as_ints();
  if (named.is_number()) dims.push_back(named.as_int());
  Axes source;
  Axes result;
  for (const Size size : call[0].shape()) {
    if (dims.empty() || dims.contains(static_cast<std::int64_t>(source.size()))) {
      if (combiner) source.push_back(map.reduced(size, *combiner));
      else source.push_back(map.whole(size));
      if (call["keepdim?"].as_bool()) result.push_back({});
    } else {
      source.push_back(map.kept(size));
      result.push_back(source.back());
    }
  }
  map.operand(0, source);
  return result;
}

/// Dim map: see `reduce_first`.
template <Combiner How>
constexpr void reduces(const Call& call, DimMap& map) {
  map.result(reduce_first(call, map, How));
}

/// Describes the first argument as holding the elements of `shape` in the same order, and returns the axes of `shape`.
/// Dims that are regrouped across each other, as from [6, 4] to [4, 6], keep only their common outer factor.
constexpr Axes regroup_first(const Call& call, DimMap& map, Sizes shape) {
  const Sizes from = call[0].shape();
  if (equal(numel(from), numel(shape)) == Truth::no) map.fail("has another number of elements than the result", 0);
  if (map.failed() || numel(from) == 0) return map.whole(shape);
  struct Side {
    Sizes sizes;
    Axes axes{};
    Size left = 1; // what the factors so far leave of the last axis
    constexpr bool advance() {
      while (left == 1 && axes.size() < sizes.size()) {
        left = sizes[axes.size()];
        axes.push_back({});
      }
      return left != 1;
    }
    constexpr void take(const Axis& factor, Size size) {
      axes.back() = axes.back() * factor;
      left = left == size ? 1 : *exact_quotient(left, size);
    }
    constexpr Size take_whole(DimMap& map) {
      const Size size = left;
      take(map.whole(size), size);
      return size;
    }
    constexpr Size remaining() const { return left * numel(sizes.subspan(axes.size())); }
  };
  Side source{from};
  Side target{shape};
  for (;;) {
    const bool more_source = source.advance();
    if (const bool more_target = target.advance(); !more_source || !more_target) break;
    Size common = 1;
    if (exact_quotient(source.left, target.left)) common = target.left;
    else if (exact_quotient(target.left, source.left)) common = source.left;
    else if (source.left.is_constant() && target.left.is_constant())
      common = detail::greatest_common_divisor(*source.left.constant(), *target.left.constant());
    if (common != 1) {
      const Axis factor = map.kept(common);
      source.take(factor, common);
      target.take(factor, common);
      continue;
    }
    // The dims cross: everything is needed whole until both sides have the same number of elements left.
    source.take_whole(map);
    while (source.remaining() != target.remaining()) {
      const bool source_ahead = at_most(source.remaining(), target.remaining()) == Truth::yes;
      Side& behind = source_ahead || source.remaining() == 1 ? target : source;
      if (!behind.advance()) break;
      behind.take_whole(map);
    }
  }
  for (Side* side : {&source, &target}) {
    while (side->advance()) side->take_whole(map);
  }
  map.operand(0, source.axes);
  return target.axes;
}

namespace detail {

constexpr void contract(const Call& call, DimMap& map, std::string_view equation) {
  std::string_view operands = take_until(equation, '-');
  const std::string_view result = equation.substr(1);
  SmallVector<char, 8> known;
  Axes by_letter;
  const auto place = [&](char letter) { return static_cast<std::size_t>(lean::find(known, letter) - known.begin()); };
  std::optional<std::size_t> addend;
  for (std::size_t position = 0; !operands.empty(); ++position) {
    const std::string_view letters = take_until(operands, ',');
    if (letters == "+") {
      addend = position;
      continue;
    }
    Axes axes;
    for (const char letter : letters) {
      const Size size = call[position].size(axes.size());
      if (!known.contains(letter)) {
        known.push_back(letter);
        if (lean::contains(result, letter)) by_letter.push_back(map.kept(size));
        else by_letter.push_back(map.reduced(size, Combiner::sum));
      }
      axes.push_back(by_letter[place(letter)]);
    }
    map.operand(position, axes);
  }
  Axes axes;
  by_letter.push_back({}); // for a letter that no operand has
  for (const char letter : result) axes.push_back(by_letter[place(letter)]);
  if (addend) map.addend(*addend, axes);
  map.result(axes);
}

} // namespace detail

/// Dim map: an einsum equation over the first arguments. `+` stands for a bias: `"+,mk,kn->mn"`.
template <Name Equation>
constexpr void contracts(const Call& call, DimMap& map) {
  detail::contract(call, map, Equation.view());
}

/// An op that computes each element from the same elements of its broadcast arguments.
constexpr OpDef pointwise(const char* schema) { return OpDef(schema).dims(elementwise).strides(ordered_like_operands); }

/// An op with that dim map, whose results are always contiguous.
constexpr OpDef dense_op(const char* schema, DimRule dims) {
  return OpDef(schema).dims(dims).strides(contiguous_result);
}

/// An op that combines the elements of its first argument along `dim`.
template <Combiner How>
constexpr OpDef reduction(const char* schema) {
  return dense_op(schema, reduces<How>);
}

/// A sum of products, see `contracts`.
template <Name Equation>
constexpr OpDef contraction(const char* schema) {
  return dense_op(schema, contracts<Equation>);
}

/// An op that shows the elements of its first argument, `self`, in another arrangement.
constexpr OpDef view_op(const char* schema, DimRule dims, StrideRule strides) {
  return OpDef(schema).dims(dims).strides(strides).linear_in("self");
}

/// The op that writes what `twin` returns into its first argument. A bare name takes the signature from the twin.
constexpr OpDef in_place(const OpDef& twin, const char* name_or_schema) {
  OpDef def(name_or_schema);
  def.twin = &twin;
  def.numbers_are_tensors = twin.numbers_are_tensors;
  return def;
}
template <Operator Twin>
constexpr OpDef in_place(Twin, const char* name_or_schema) {
  return in_place(Twin::def, name_or_schema);
}

namespace detail {

/// Writes the text from `first` up to one of two characters or its end, and gives the end of what it has written.
constexpr char* copy_until(const char*& first, char stop, char other_stop, char* out) {
  while (*first != 0 && *first != stop && *first != other_stop) *out++ = *first++;
  return out;
}

/// A schema that is put together from parts of others. It ends at its first zero.
template <std::size_t Room>
struct SchemaText {
  char text[Room + 1]{};
};

/// The signature of `schema` under a bare name, or else `name_or_schema` itself.
template <std::size_t Room>
constexpr SchemaText<Room> renamed_schema(const char* schema, const char* name_or_schema) {
  SchemaText<Room> made;
  char* const out = copy_until(name_or_schema, '(', 0, made.text);
  const char* signature = *name_or_schema != 0 ? name_or_schema : schema;
  while (*signature != 0 && *signature != '(') ++signature;
  copy_until(signature, 0, 0, out);
  return made;
}

/// The name in `schema` with an underscore in front of its overload.
template <std::size_t Room>
constexpr SchemaText<Room> in_place_name(const char* schema) {
  SchemaText<Room> made;
  char* out = copy_until(schema, '.', '(', made.text);
  *out++ = '_';
  copy_until(schema, '(', 0, out);
  return made;
}

/// The schema of a view with `_copy` in front of its overload, and without the marks of aliases, such as `(a)`.
template <std::size_t Room>
constexpr SchemaText<Room> copying_schema(const char* schema) {
  SchemaText<Room> made;
  const char* suffix = "_copy";
  char* out = copy_until(suffix, 0, 0, copy_until(schema, '.', '(', made.text));
  out = copy_until(schema, '(', 0, out);
  const char* const signature = schema;
  for (bool in_mark = false; *schema != 0; ++schema) {
    in_mark = in_mark || (*schema == '(' && std::string_view(signature, schema).ends_with("Tensor"));
    if (!in_mark) *out++ = *schema;
    in_mark = in_mark && *schema != ')';
  }
  return made;
}

/// Room for a schema and `more` characters. It is rounded up, so that few sizes of `SchemaText` are instantiated.
constexpr std::size_t room_for(const char* schema, std::size_t more) {
  return (std::string_view(schema).size() + more) | 63U;
}

template <class Model, Name Text>
inline constexpr auto renamed_schema_of =
    renamed_schema<room_for(Model::def.schema_text, sizeof(Text))>(Model::def.schema_text, Text.text);
template <class Twin>
inline constexpr auto in_place_name_of = in_place_name<room_for(Twin::def.schema_text, 1)>(Twin::def.schema_text);
template <class View>
inline constexpr auto copying_schema_of = copying_schema<room_for(View::def.schema_text, 5)>(View::def.schema_text);

/// The declaration under another schema, without what only that very op computes.
constexpr OpDef redeclared(OpDef def, const char* schema) {
  def.schema_text = schema;
  def.definition = nullptr;
  def.original = nullptr;
  def.lazy_forms = def.scatter_name = nullptr;
  return def;
}

/// An op that has the types and effects of `original`, and that passes know only by that op.
constexpr OpDef standing_for(const OpDef& original, const char* schema) {
  OpDef def = redeclared(original, schema);
  def.original = &original;
  def.properties = 0;
  def.plain_spelling = def.fill_source = def.dequantizer_name = nullptr;
  return def;
}

constexpr OpDef copying(const OpDef& view, const char* schema) {
  OpDef def = standing_for(view, schema).strides(contiguous_result);
  if (def.stride_use == StrideUse::must_fit) def.stride_use = StrideUse::indifferent;
  return def;
}

} // namespace detail

/// Another name for `original`, whose parameters have the same names. It has the types, effects and definition of
/// `original`, but none of its properties.
constexpr OpDef synonym(const OpDef& original, const char* schema) {
  OpDef def = detail::standing_for(original, schema);
  def.definition = original.definition;
  return def;
}

// Each base below gives an op its whole declaration, which is compiled only in the sources that use the op.

/// The base of an op that is declared as `Model` is, but computes something else and so lacks its definition. `Text` is
/// a schema, or a name for the signature of `Model`.
///
///     inline constexpr struct Cos : Like<Cos, Sin, "aten::cos"> {} cos;
template <class Derived, class Model, Name Text>
struct Like : Op<Derived> {
  static constexpr OpDef def = detail::redeclared(Model::def, detail::renamed_schema_of<Model, Text>.text);
};

/// The base of a `synonym`. `Text` is as for `Like`.
template <class Derived, class Original, Name Text>
struct Synonym : Op<Derived> {
  static constexpr OpDef def = synonym(Original::def, detail::renamed_schema_of<Original, Text>.text);
};

/// The base of the op that gives a contiguous copy of a view, under the name that PyTorch would give it:
/// `aten::select_copy.int` for `aten::select.int`.
template <class Derived, class View>
struct CopyOf : Op<Derived> {
  static constexpr OpDef def = detail::copying(View::def, detail::copying_schema_of<View>.text);
};

/// The in-place form of an op. `Text` is as for `in_place`. Without it the op has the name that PyTorch would give it:
/// `aten::add_.Scalar` for `aten::add.Scalar`.
template <class Twin, Name Text = "">
struct InPlace : Op<InPlace<Twin, Text>> {
  static constexpr OpDef def = in_place(Twin::def, Text.text[0] != 0 ? Text.text : detail::in_place_name_of<Twin>.text);
};

} // namespace graft
