// The words of rules that are functions: each is compiled only with a rule that uses it.
#pragma once

#include <graft/define/layouts.hpp>
#include <graft/pattern/constants.hpp>
#include <graft/pattern/rules.hpp>

namespace graft {
namespace detail {

// Each is a template, so that the compiler looks into it only where it is used.

template <class V = Value>
struct Casting {
  V operator()(const V& x, Dtype dtype) const { return cast(x, dtype); }
};
template <class V = Value>
struct Widening {
  V operator()(const V& x) const { return widened(x); }
};
template <class V>
struct LayingOut {
  V operator()(const V& x, const Type& model) const { return laid_out_like(x, model); }
};

struct Widens {
  bool operator()(const Type& narrow, const Type& wide) const {
    return dtypes::floats.contains(narrow.dtype) && dtypes::floats.contains(wide.dtype) &&
           promote_types(narrow.dtype, wide.dtype) == wide.dtype;
  }
};

struct Length {
  std::optional<std::size_t> operator()(const Arg& items) const {
    return items.is_list() ? std::optional(items.items().size()) : std::nullopt;
  }
};

struct Item {
  Value operator()(const Value& items, std::int64_t index) const {
    return items[static_cast<std::size_t>(index < 0 ? index + static_cast<std::int64_t>(items.items().size()) : index)];
  }
};

struct NameOfCall {
  std::optional<std::string_view> operator()(const Value& call) const {
    const OpInfo* const op = call.op();
    return op != nullptr ? std::optional(op->name) : std::nullopt;
  }
};

template <class T>
struct Variable {
  T operator()(std::int64_t address) const {
    return *reinterpret_cast<const T*>(address); // NOLINT(performance-no-int-to-ptr)
  }
};

} // namespace detail

/// The tensor in that dtype. What has it already, or is no tensor, stays as it is.
template <AnyPattern X, class V = Value>
constexpr auto cast(const X& x, const PatternArgument auto& dtype) {
  return fn<"cast">(detail::Casting<V>{}).for_any_sizes()(x, dtype);
}

/// The tensor in float32 if it is a float of 16 bits, and otherwise as it is.
template <AnyPattern X, class V = Value>
constexpr auto widened(const X& x) {
  return fn<"widened">(detail::Widening<V>{}).for_any_sizes()(x);
}

/// Whether both tensors are floats, and a cast from the first to the dtype of the second loses nothing.
constexpr auto widens(const AnyPattern auto& narrow, const AnyPattern auto& wide) {
  return fn<"widens">(detail::Widens{}).for_any_sizes()(narrow, wide);
}

/// The tensor `x`, or a copy of it with the strides of the tensor `model`.
template <AnyPattern X, class V = Value>
constexpr auto laid_out_like(const X& x, const AnyPattern auto& model) {
  return fn<"laid_out_like">(detail::LayingOut<V>{}).for_any_sizes()(x, model);
}

/// The number of items in a list.
constexpr auto length_of(const PatternArgument auto& items) {
  return fn<"length_of">(detail::Length{}).for_any_sizes()(items);
}

/// An item of a list, or an argument of a call that `as_call` has captured. A negative index counts from the end.
constexpr auto item_of(const PatternArgument auto& items, const PatternArgument auto& index) {
  return fn<"item_of">(detail::Item{}).for_any_sizes()(items, index);
}

/// The name of the op in a call that `as_call` has captured, such as `aten.relu.default`.
constexpr auto name_of(CapturePattern auto call) { return fn<"name_of">(detail::NameOfCall{}).for_any_sizes()(call); }

/// What the variable holds when the rule is tried. It must outlive the rule, and not change during a run.
template <class T>
auto option(const T& variable) {
  return fn<"option">(detail::Variable<T>{})(reinterpret_cast<std::intptr_t>(&variable));
}
template <class T>
void option(const T&&) = delete;

} // namespace graft
