// All that a capture or a wildcard may stand for: inputs and attributes.
#pragma once

#include <graft/eval/proving/symbolic_builder.hpp>
#include <graft/eval/rule_testing/instance.hpp>

namespace graft::detail::proof {

inline constexpr Dtype proved_dtypes[] = {Dtype::f32, Dtype::f64, Dtype::f16, Dtype::bf16, Dtype::i64,
                                          Dtype::i32, Dtype::i16, Dtype::i8,  Dtype::u8,   Dtype::boolean};

/// How many inputs have another dtype than most have. Each needs one more input than its number.
enum class Mix : std::uint8_t { none, one, more };

/// Which cases a sweep goes through.
struct Sweep {
  /// The most dims of an input, and the most items of a list. A lower sweep has the cases that do not reach it.
  std::size_t level = 0;
  Mix mix = Mix::none;
};

/// The parameter that an argument is for, and the call as far as it is known.
struct Position {
  Parameter parameter{.kind = Kind::tensor};
  const OpInfo* op = nullptr;
  std::size_t index = 0;
  Span<const Arg> args{};

  Position of_item() const {
    Position item = *this;
    item.parameter.is_list = false;
    item.parameter.optional = parameter.optional_items;
    return item;
  }
};

class OpenArguments {
public:
  OpenArguments(SymbolicBuilder& builder, Sweep sweep) : builder_(&builder), scene_(&builder.scene), sweep_(sweep) {}

  /// In the order of their numbers.
  Span<const Arg> inputs() const { return inputs_; }
  bool has_free_list() const { return has_free_list_; }
  /// Whether the case is one of this sweep, and not of another.
  bool reaches_level() const { return reached_ == sweep_.level; }
  bool has_its_dtypes() const { return mix_of(free_dtypes_) == sweep_.mix; }
  bool has_enough_inputs() const { return inputs_.size() > static_cast<std::size_t>(sweep_.mix); }

  /// `is_seen` is false for an argument that the rule does not capture.
  Arg make(const Position& at, bool is_seen) {
    const Parameter& parameter = at.parameter;
    if (!is_seen && is_without_effect(at))
      return at.op->defaults[at.index].is_none() && !parameter.optional ? item(at) : at.op->defaults[at.index];
    if (parameter.optional && (parameter.kind == Kind::any || structure(2) == 0)) return none;
    return parameter.is_list ? items(at, length(at)) : item(at);
  }

  /// Neighbouring items of a list.
  Arg run(const Position& at) { return items(at, free_length(0, at.parameter)); }

  std::size_t free_length(std::size_t least, const Parameter& parameter) {
    has_free_list_ = true;
    const std::size_t most = parameter.kind == Kind::tensor ? lean::min(sweep_.level, longest_list) : sweep_.level;
    void_unless(least <= most);
    return reach(least + structure(most + 1 - least));
  }

private:
  using DtypeList = SmallVector<Dtype, 8>;

  std::size_t structure(std::size_t count) const { return scene_->shop.structure.choose(count); }
  std::size_t reach(std::size_t level) {
    reached_ = lean::max(reached_, level);
    return level;
  }

  static bool is_of_pytorch(const Position& at) { return at.op != nullptr && at.op->name.starts_with("aten."); }

  /// No element depends on it.
  static bool is_without_effect(const Position& at) {
    constexpr std::string_view flags[] = {"non_blocking", "copy",          "pin_memory",
                                          "implicit",     "cudnn_enabled", "cudnn_enable"};
    const Kind kind = at.parameter.kind;
    if (at.op == nullptr || at.op->parameters[at.index].is_list) return false;
    return kind == Kind::memory_format || kind == Kind::layout || kind == Kind::device ||
           (kind == Kind::boolean && is_of_pytorch(at) && !at.parameter.default_text.empty() &&
            lean::contains(flags, at.parameter.name));
  }

  /// No op that has a meaning takes a dim twice.
  bool has_distinct_dims(const Position& at) const {
    return at.parameter.dim_role != DimRole::none && builder_->semantics().meanings.find(*at.op->def) != nullptr;
  }
  static std::size_t count_of_dims(const Position& at) {
    return lean::max<std::size_t>(dim_count(at.parameter.dim_role, leading_rank(at.args)), 1);
  }

  std::size_t length(const Position& at) {
    const Parameter& parameter = at.parameter;
    const std::size_t rank = leading_rank(at.args);
    if (at.op->is(aten::permute)) return rank;
    if (has_distinct_dims(at)) return structure(count_of_dims(at) + 1);
    if (parameter.length > 0 && parameter.dim_role == DimRole::none)
      return parameter.default_text == "[]" && structure(2) == 0 ? 0 : parameter.length;
    if (is_of_pytorch(at) && parameter.name == "pad") return 2 * structure(rank + 1);
    if (at.op->is(aten::convolution)) return rank > 3 && structure(2) == 0 ? rank - 2 : 1;
    return free_length(parameter.kind == Kind::tensor ? 1 : 0, parameter);
  }

  Arg items(const Position& at, std::size_t count) {
    SmallVector<Arg, 6> made;
    std::vector<Arg> unused_dims;
    for (std::size_t dim = 0; has_distinct_dims(at) && dim < count_of_dims(at); ++dim) unused_dims.emplace_back(dim);
    while (made.size() < count) {
      if (!has_distinct_dims(at)) made.push_back(make(at.of_item(), true));
      else made.push_back(unused_dims[structure(unused_dims.size())]);
      std::erase(unused_dims, made.back());
    }
    return scene_->list(made);
  }

  Arg item(const Position& at) {
    switch (at.parameter.kind) {
    case Kind::tensor: {
      const bool may_be_number = at.op != nullptr && at.op->def->numbers_are_tensors &&
                                 !at.op->parameters[at.index].is_list && !at.parameter.written;
      return may_be_number && structure(2) == 1 ? any_number() : input(at);
    }
    case Kind::scalar: return any_number();
    case Kind::real: return number(Dtype::f64);
    case Kind::integer:
      return at.parameter.dim_role != DimRole::none ? Arg(structure(count_of_dims(at)))
                                                    : Arg(scene_->shop.unknowns.integer());
    case Kind::boolean: return structure(2) == 1;
    case Kind::dtype: return scene_->shop.variants.among<Dtype>(proved_dtypes);
    case Kind::memory_format: return static_cast<MemoryFormat>(structure(4));
    case Kind::layout: return Layout::strided;
    case Kind::device: return Arg::device(Type{}.device);
    case Kind::string: return word(at);
    case Kind::graph:
    case Kind::any: break;
    }
    give_up("`", at.parameter.name, "` may be anything");
  }

  Arg number(Dtype dtype) {
    const Formula value = scene_->f.number(scene_->shop.unknowns.number(), dtype);
    if (dtype == Dtype::i64) scene_->assume(scene_->f.is_exact_as_double(value));
    return scene_->add_number(value);
  }
  Arg any_number() { return number(structure(2) == 0 ? Dtype::f64 : Dtype::i64); }

  Arg word(const Position& at) {
    constexpr std::string_view words[][3] = {
        {"approximate", "none", "tanh"}, {"rounding_mode", "floor", "trunc"}, {"padding", "valid", "same"}};
    for (const auto& known : words) {
      if (is_of_pytorch(at) && known[0] == at.parameter.name) return known[1 + structure(2)];
    }
    give_up("`", at.parameter.name, "` may be any text");
  }

  Arg input(const Position& at) {
    Shape shape(reach(structure(sweep_.level + 1)), 0);
    for (Size& size : shape) size = scene_->shop.unknowns.size();
    const Dtype dtype = dtype_for(at);
    const auto element = [&f = scene_->f, number = inputs_.size(), dtype, shape](const Index& index) {
      return f.element(number, dtype, shape, index);
    };
    return inputs_.emplace_back(scene_->add_tensor({dtype, shape, element}));
  }

  /// A tensor that cannot be a float32, as a mask or an index, takes each dtype that it can have, whatever the rest
  /// have.
  Dtype dtype_for(const Position& at) {
    DtypeSet allowed = dtypes::all;
    for (std::size_t i = 0; at.op != nullptr && i < OpDef::most_clauses; ++i) {
      const DtypeCondition& condition = at.op->def->typing().conditions[i];
      const bool is_set =
          condition.test == DtypeCondition::Test::any_of || condition.test == DtypeCondition::Test::alike;
      if (is_set && (at.op->conditioned[i] & Effects::bit(at.index)) != 0) allowed = allowed & condition.allowed;
    }
    const bool is_apart = !allowed.contains(Dtype::f32);
    SmallVector<Dtype, 10> options;
    for (const Dtype dtype : proved_dtypes) {
      DtypeList with_it = free_dtypes_;
      with_it.push_back(dtype);
      if (allowed.contains(dtype) && (is_apart || mix_of(with_it) <= sweep_.mix)) options.push_back(dtype);
    }
    if (options.empty()) throw Void{};
    const auto dtype = scene_->shop.variants.among<Dtype>(options);
    if (!is_apart) free_dtypes_.push_back(dtype);
    return dtype;
  }

  static Mix mix_of(const DtypeList& all) {
    std::ptrdiff_t others = std::ssize(all);
    for (const Dtype dtype : all) others = lean::min(others, std::ssize(all) - lean::count(all, dtype));
    return static_cast<Mix>(lean::min<std::ptrdiff_t>(others, 2));
  }

  SymbolicBuilder* builder_;
  Scene* scene_;
  Sweep sweep_;
  std::vector<Arg> inputs_;
  std::size_t reached_ = 0;
  bool has_free_list_ = false;
  /// Those of the inputs that may be float32.
  DtypeList free_dtypes_;
};

} // namespace graft::detail::proof
