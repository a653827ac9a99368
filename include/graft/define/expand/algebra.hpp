// Arithmetic on values, so that a definition reads like its formula.
#pragma once

#include <graft/aten/aten.hpp>
#include <graft/define/definitions.hpp>
#include <graft/define/expand/spell_out.hpp>
#include <vector>

namespace graft::detail::defined {

// With a tensor on at least one side. The other may be a number, constant or not.
inline Value operator+(const Value& a, const Value& b) { return a.is_tensor() ? aten::add(a, b) : aten::add(b, a); }
inline Value operator*(const Value& a, const Value& b) { return a.is_tensor() ? aten::mul(a, b) : aten::mul(b, a); }
inline Value operator-(const Value& a) { return aten::neg(a); }
inline Value operator-(const Value& a, const Value& b) { return a.is_tensor() ? aten::sub(a, b) : -b + a; }
inline Value operator/(const Value& a, const Value& b) {
  return a.is_tensor() ? aten::div(a, b) : aten::reciprocal(b) * a;
}

template <class T>
concept PlainNumber = std::integral<T> || std::floating_point<T> || std::same_as<T, Size>;

Value operator+(const Value& a, PlainNumber auto b) { return a + a.builder().value(b); }
Value operator-(const Value& a, PlainNumber auto b) { return a - a.builder().value(b); }
Value operator*(const Value& a, PlainNumber auto b) { return a * a.builder().value(b); }
Value operator/(const Value& a, PlainNumber auto b) { return a / a.builder().value(b); }
Value operator+(PlainNumber auto a, const Value& b) { return b + a; }
Value operator-(PlainNumber auto a, const Value& b) { return b.builder().value(a) - b; }
Value operator*(PlainNumber auto a, const Value& b) { return b * a; }
Value operator/(PlainNumber auto a, const Value& b) { return b.builder().value(a) / b; }

/// The device of a tensor, as an argument. A definition passes it to each factory.
inline Arg device_of(const Arg& tensor) { return tensor.is_tensor() ? Arg::device(tensor.type()->device) : Arg(); }

/// A tensor of that shape and dtype that holds `number`, on the device of `beside`.
inline Value filled(const Value& beside, Sizes shape, const Arg& number, Dtype dtype) {
  return beside.builder()(aten::full, shape, number, "dtype"_a = dtype, "device"_a = device_of(beside));
}

/// `number` as a zero-dim tensor with the dtype and the device of `like`.
inline Value scalar_like(const Value& like, const Arg& number) {
  return like.builder()(aten::scalar_tensor, number, "dtype"_a = like.dtype(), "device"_a = device_of(like));
}

/// 0, 1 and so on up to `count`, on the device of `beside`.
inline Value counting(const Value& beside, Size count, Dtype dtype = Dtype::i64) {
  return beside.builder()(aten::arange_start_step, 0, count, 1, "dtype"_a = dtype, "device"_a = device_of(beside));
}

/// Reads the strides when the graph runs. A caller may pass a tensor with other ones than the file records.
inline std::vector<Value> strides_in_call(const Value& x) {
  std::vector<Value> strides;
  strides.reserve(x.rank());
  for (std::size_t dim = 0; dim < x.rank(); ++dim) strides.push_back(aten::sym_stride(x, dim));
  return strides;
}

/// Keeps a check that PyTorch's own op makes on the values of its input.
inline void assert_all(const Value& holds, const char* complaint) {
  if (numel(holds.shape()) != 0) aten::assert_async_msg(aten::all(holds), complaint);
}

/// Whether each element lies from 0 to 1, which NaN does not.
inline Value is_fraction(const Value& x) { return aten::eq(aten::clamp(x, 0, 1), x); }

} // namespace graft::detail::defined
