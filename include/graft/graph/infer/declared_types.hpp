// The result types that an op's dim map, dtype constraint and stride rule give.
#pragma once

#include <graft/graph/infer/checked_call.hpp>
#include <graft/graph/store.hpp>
#include <graft/op/name_check.hpp>

namespace graft {

/// The interned types of a node's results.
using ResultTypes = SmallVector<const Type*, 6>;

namespace detail {

[[gnu::noinline]] inline std::string_view result_device(const OpDef& def, const Call& call) {
  if (def.device_source != nullptr && call[def.device_source].is_tensor())
    return call[def.device_source].type()->device;
  std::string_view device = Type{}.device;
  for (std::size_t i = 0; i < call.args.size(); ++i) {
    if (call.parameters[i].kind == Kind::device && !call[i].is_none()) return call[i].as_string();
    if (call.parameters[i].kind != Kind::tensor && call.parameters[i].kind != Kind::any) continue;
    call[i].for_each_operand([&](const Arg& operand) {
      if (operand.is_tensor() && device == Type{}.device) device = operand.type()->device;
    });
  }
  return device;
}

constexpr std::optional<Dtype> dtype_of_result(const OpDef& def, const Call& call, std::size_t index) {
  index = lean::min(index, OpDef::most_clauses - 1);
  while (index > 0 && is_null(def.result_dtypes[index].names)) --index;
  if (!is_null(def.result_dtypes[index].names)) return result_dtype(def.result_dtypes[index], call);
  return call[0].items().empty() ? call[0].dtype() : call[0].items()[0].dtype();
}

[[gnu::noinline]] inline Status check_condition(const DtypeCondition& condition, const Call& call, Dtype result) {
  std::optional<Blame> first;
  check_dtypes(condition, call, result, [&](const Blame& found) { first = first.value_or(found); });
  if (!first) return {};
  return failure('`', call.parameters[first->argument].name, "` cannot be ", to_string(first->found));
}

[[gnu::noinline]] inline Status check_conditions(const OpDef& def, const Call& call, Dtype result) {
  for (const DtypeCondition& condition : def.conditions) {
    if (condition.test == DtypeCondition::Test::always) continue;
    if (Status met = check_condition(condition, call, result); !met) return met;
  }
  return {};
}

/// Most calls have tensors of one dtype on one device, which settles most questions without a look at any name.
class Commonalities {
public:
  explicit Commonalities(const Call& call) {
    std::uint64_t bit = 1;
    const Parameter* parameter = call.parameters.data();
    for (const Arg& arg : call.args) {
      if (arg.is_tensor() && first_ == nullptr) first_ = arg.type();
      if (arg.is_tensor() && arg.type()->dtype == first_->dtype) like_ |= bit;
      else if (!arg.is_none()) unlike_ |= bit;
      if (arg.is_tensor()) is_on_one_device_ &= arg.type()->device.data() == first_->device.data();
      else
        is_on_one_device_ &=
            parameter->kind != Kind::device && (arg.is_none() || parameter->kind == Kind::integer || !arg.is_list());
      ++parameter;
      bit <<= 1;
    }
  }

  /// That of the first result, as `dtype_of_result` gives it.
  std::optional<Dtype> of_result(const OpInfo& op, const Call& call) const {
    const ResultDtype& rule = op.def->typing().result_dtypes[0];
    if ((op.promoted & unlike_) != 0 || (op.promoted & like_) == 0 || rule.adjust_by_call != nullptr)
      return dtype_of_result(op.def->typing(), call, 0);
    return rule.adjust != nullptr ? rule.adjust(first_->dtype) : first_->dtype;
  }

  /// As `result_device`.
  std::string_view device(const OpDef& def, const Call& call) const {
    return is_on_one_device_ && first_ != nullptr ? first_->device : result_device(def, call);
  }

  /// As `check_conditions`.
  Status check(const OpInfo& op, const Call& call, Dtype result) const {
    using enum DtypeCondition::Test;
    const bool keeps_dtype = first_ != nullptr && first_->dtype == result;
    const std::uint64_t* named = op.conditioned;
    for (const DtypeCondition& condition : op.def->typing().conditions) {
      const bool are_alike = (*named++ & unlike_) == 0 && keeps_dtype && condition.test != computed;
      if (condition.test == always || (are_alike && (condition.test == castable || condition.allowed.contains(result))))
        continue;
      if (Status met = check_condition(condition, call, result); !met) return met;
    }
    return {};
  }

private:
  const Type* first_ = nullptr;
  /// As bits by position: the tensors of the first one's dtype, and all other arguments that are given.
  std::uint64_t like_ = 0;
  std::uint64_t unlike_ = 0;
  /// The tensors are, and no other argument can have a say.
  bool is_on_one_device_ = true;
};

/// Whether the first argument's strides and sizes, and `shape`, are all plain numbers.
inline bool all_constant(const Call& call, Sizes shape) {
  const auto constant = [](Sizes sizes) { return lean::all_of(sizes, [](Size s) { return s.is_constant(); }); };
  const Type* source = call[0].type();
  return source != nullptr && source->has_strides && constant(source->strides) && constant(source->shape) &&
         constant(shape);
}

[[gnu::cold]] inline Status check_limits(const Type& type) {
  if (type.rank() > highest_rank) return failure("the rank of its result is above the limit of ", highest_rank);
  for (const Sizes& sizes : {type.shape, type.strides, Sizes(&type.offset, 1), Sizes(&type.value, 1)}) {
    for (const Size size : sizes) {
      if (size.is_constant()) continue;
      if (const Status bulk = check_bulk(size); !bulk) return failure("a size of its result ", bulk.error().message);
    }
  }
  return {};
}

[[gnu::noinline, gnu::cold]] inline const Type* given_type(Store& store, const Type& given, Sizes shape) {
  Type type = given;
  const Shape strides = dense_strides(shape);
  if (!shape.empty()) type.shape = shape;
  if (!shape.empty() && type.has_strides) type.strides = strides;
  return store.intern(type);
}

[[gnu::noinline, gnu::cold]] inline Error objection_of(const NameCheck& names, const DimMap& map) {
  if (!names.status()) return failure("in its dim map, ", names.status().error().message);
  return map.culprit().empty() ? failure(map.complaint()) : failure('`', map.culprit(), "` ", map.complaint());
}

/// Adds the types that the declaration, or that of its twin, gives. `likely` is null, or a type of the store.
inline Status add_mapped_types(ResultTypes& types, Store& store, const OpInfo& op, const Call& given,
                               const Type* likely) {
  const OpDef& def = op.def->typing();
  NameCheck names;
  const Call call = names.watched(given);
  DimMap map(call);
  if (def.dim_rule == nullptr) return failure("it has no dim map");
  def.dim_rule(call, map);
  if (!names.status() || map.failed()) return objection_of(names, map);
  const Commonalities common(call);
  const std::optional<Dtype> first_dtype = common.of_result(op, call);
  if (Status legal = common.check(op, call, first_dtype.value_or(Dtype::c128)); !legal) return legal;
  for (const DimMap::Output& output : map.results()) {
    const Shape shape = map.shape(output.axes);
    if (output.type) {
      types.push_back(given_type(store, *output.type, shape));
      continue;
    }
    const std::optional<Dtype> dtype = types.empty() ? first_dtype : dtype_of_result(def, call, types.size());
    if (!dtype) return failure("the dtypes of its arguments cannot be promoted to one");
    Type type{.dtype = *dtype, .shape = shape, .device = common.device(def, call)};
    const auto placement = def.stride_rule != nullptr ? def.stride_rule(call, shape, types.size()) : std::nullopt;
    if (!names.status()) return failure("in its stride or dtype rule, ", names.status().error().message);
    if (placement && placement->strides.size() == shape.size()) {
      type.has_strides = true;
      type.strides = placement->strides;
      type.offset = placement->offset;
    } else if (def.stride_use == StrideUse::must_fit && def.stride_rule != nullptr && all_constant(call, shape)) {
      return failure("the strides or offsets of its arguments do not allow it");
    }
    types.emplace_back() = likely != nullptr && *likely == type ? likely : store.intern(type);
  }
  for (const Type* type : types) {
    if (type == likely || (store.symbols().empty() && type->rank() <= highest_rank)) continue;
    if (Status within = check_limits(*type); !within) return within;
  }
  return {};
}

/// Turns what its twin would return into what an in-place op does.
[[gnu::noinline]] inline Status write_into_first(ResultTypes& types, Store& store, const OpInfo& op, const Call& call) {
  if (types.size() != 1 || !call[0].is_tensor()) return failure("it does not fit its twin");
  const Type& target = *call[0].type();
  const Type& computed = *types[0];
  if (Status legal = check_conditions(*op.def, call, target.dtype); !legal) return legal.error();
  if (effects_of(*op.def, call, op.results).changes_metadata) return {};
  const bool fits = may_be_same_shape(target.shape, computed.shape);
  if (!fits || !can_cast(computed.dtype, target.dtype)) {
    return failure("it cannot write ", to_string(computed), " into ", to_string(target));
  }
  types[0] = store.intern(target);
  return {};
}

/// As `add_mapped_types`, for an op with a dim map or a twin.
inline Status add_declared_types(ResultTypes& types, Store& store, const OpInfo& op, const Call& call,
                                 const Type* likely) {
  Status status = add_mapped_types(types, store, op, call, likely);
  if (status && op.def->is_typed_by_twin()) status = write_into_first(types, store, op, call);
  return status;
}

} // namespace detail
} // namespace graft
