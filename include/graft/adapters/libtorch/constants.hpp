// The arguments that are no tensors, as a boxed call takes them.
#pragma once

#include <ATen/core/ivalue.h>
#include <algorithm>
#include <array>
#include <charconv>
#include <graft/adapters/libtorch/tensors.hpp>
#include <system_error>

namespace graft::detail::libtorch {

// In the order of `Layout` and of `MemoryFormat`.
inline constexpr std::array layouts{c10::kStrided,   c10::kSparse,    c10::kSparseCsr, c10::kSparseCsc,
                                    c10::kSparseBsr, c10::kSparseBsc, c10::kMkldnn};
inline constexpr std::array memory_formats{c10::MemoryFormat::Contiguous, c10::MemoryFormat::ChannelsLast,
                                           c10::MemoryFormat::ChannelsLast3d, c10::MemoryFormat::Preserve};

/// The number after a key in JSON. One that is not finite may stand in quotes.
inline std::optional<double> number_after(std::string_view key, std::string_view json) {
  const std::size_t place = json.find(key);
  if (place == std::string_view::npos) return std::nullopt;
  json.remove_prefix(std::min(json.find_first_not_of("\": ", place + key.size()), json.size()));
  double number = 0;
  const bool parsed = std::from_chars(json.data(), json.data() + json.size(), number).ec == std::errc();
  return parsed ? std::optional(number) : std::nullopt;
}

/// A graph keeps a complex number as the text that its file has.
inline std::optional<c10::Scalar> as_scalar(const Arg& arg) {
  if (arg.tag() == ArgTag::boolean) return arg.as_bool();
  if (arg.tag() == ArgTag::integer) return arg.as_int();
  if (arg.tag() == ArgTag::real) return arg.as_double();
  if (arg.tag() != ArgTag::opaque || !arg.as_string().starts_with(R"({"as_complex")")) return std::nullopt;
  const std::optional<double> real = number_after("real", arg.as_string());
  const std::optional<double> imaginary = number_after("imag", arg.as_string());
  if (!real || !imaginary) return std::nullopt;
  return c10::complex<double>(*real, *imaginary);
}

/// A schema counts the enumerations among the integers.
inline std::optional<c10::IValue> boxed_integer(const Arg& arg) {
  switch (arg.tag()) {
  case ArgTag::boolean:
  case ArgTag::integer: return arg.as_int();
  case ArgTag::dtype: return translated(arg.dtype(), scalar_types);
  case ArgTag::layout: return translated(arg.as_layout(), layouts);
  case ArgTag::memory_format: return translated(arg.as_memory_format(), memory_formats);
  default: return std::nullopt;
  }
}

/// Nothing if the argument is not of that kind.
inline std::optional<c10::IValue> boxed_constant(const Arg& arg, c10::TypeKind kind) {
  const auto given = [](bool fits, c10::IValue value) { return fits ? std::optional(std::move(value)) : std::nullopt; };
  switch (kind) {
  case c10::TypeKind::IntType:
  case c10::TypeKind::SymIntType: return boxed_integer(arg);
  case c10::TypeKind::FloatType:
  case c10::TypeKind::SymFloatType: return given(arg.is_number(), arg.as_double());
  case c10::TypeKind::BoolType:
  case c10::TypeKind::SymBoolType: return given(arg.is_number(), arg.as_bool());
  case c10::TypeKind::NumberType: return as_scalar(arg);
  case c10::TypeKind::StringType: return given(arg.tag() == ArgTag::string, std::string(arg.as_string()));
  case c10::TypeKind::DeviceObjType: return given(arg.has_text(), c10::Device(c10::kCPU));
  default: return std::nullopt;
  }
}

} // namespace graft::detail::libtorch
