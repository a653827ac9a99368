// Element types, sets of them, and PyTorch's promotion lattice.
#pragma once

#include <bit>
#include <boost/hana/integral_constant.hpp>
#include <boost/hana/tuple.hpp>
#include <graft/support/algorithms.hpp>
#include <initializer_list>

namespace graft {

/// The type of a tensor's elements. A reader may use values from 128 on for types that graft does not know.
enum class Dtype : std::uint8_t {
  boolean,
  u8,
  i8,
  i16,
  i32,
  i64,
  f16,
  bf16,
  f32,
  f64,
  c32,
  c64,
  c128,
  u16,
  u32,
  u64,
  f8_e4m3fn,
  f8_e5m2,
  f8_e4m3fnuz,
  f8_e5m2fnuz,
  f8_e8m0fnu
};

/// The kinds of number, in the order in which they promote.
enum class Category : std::uint8_t { boolean, integer, floating, complex };

namespace detail {

struct DtypeFacts {
  std::string_view name;
  Category category;
  std::size_t bytes;
};

inline constexpr DtypeFacts dtype_facts[] = {
    {"bool", Category::boolean, 1},         {"u8", Category::integer, 1},
    {"i8", Category::integer, 1},           {"i16", Category::integer, 2},
    {"i32", Category::integer, 4},          {"i64", Category::integer, 8},
    {"f16", Category::floating, 2},         {"bf16", Category::floating, 2},
    {"f32", Category::floating, 4},         {"f64", Category::floating, 8},
    {"c32", Category::complex, 4},          {"c64", Category::complex, 8},
    {"c128", Category::complex, 16},        {"u16", Category::integer, 2},
    {"u32", Category::integer, 4},          {"u64", Category::integer, 8},
    {"f8_e4m3fn", Category::floating, 1},   {"f8_e5m2", Category::floating, 1},
    {"f8_e4m3fnuz", Category::floating, 1}, {"f8_e5m2fnuz", Category::floating, 1},
    {"f8_e8m0fnu", Category::floating, 1}};
inline constexpr std::size_t dtype_count = sizeof dtype_facts / sizeof(DtypeFacts);

constexpr DtypeFacts facts(Dtype dtype) {
  const auto index = static_cast<std::size_t>(dtype);
  return index < dtype_count ? dtype_facts[index] : DtypeFacts{"unknown", Category::floating, 0};
}

} // namespace detail

/// The short name, such as `f32`.
constexpr std::string_view to_string(Dtype dtype) { return detail::facts(dtype).name; }
constexpr Category category(Dtype dtype) { return detail::facts(dtype).category; }
/// Bytes per element; 0 for a type that graft does not know.
constexpr std::size_t byte_size(Dtype dtype) { return detail::facts(dtype).bytes; }

/// A set of dtypes as a Hana tuple of constants: `dtype_set<Dtype::f16, Dtype::bf16>`.
template <Dtype... Members>
inline constexpr boost::hana::tuple<boost::hana::integral_constant<Dtype, Members>...> dtype_set{};

/// A dtype set lowered to bits, in which form constraints hold it.
class DtypeSet {
public:
  constexpr DtypeSet() = default;
  constexpr DtypeSet(Dtype member) : bits_(bit(member)) {}
  template <Dtype... Members>
  constexpr DtypeSet(const boost::hana::tuple<boost::hana::integral_constant<Dtype, Members>...>&)
      : bits_((0U | ... | bit(Members))) {}

  /// What is in it.
  constexpr bool contains(Dtype dtype) const { return (bits_ & bit(dtype)) != 0; }
  constexpr bool empty() const { return bits_ == 0; }

  /// It is its own iterator, over the members in the order of `Dtype`.
  constexpr DtypeSet begin() const { return *this; }
  constexpr DtypeSet end() const { return {}; }
  constexpr Dtype operator*() const { return static_cast<Dtype>(std::countr_zero(bits_)); }
  constexpr DtypeSet& operator++() { return *this = of(bits_ & (bits_ - 1)); }

  friend constexpr DtypeSet operator|(DtypeSet a, DtypeSet b) { return of(a.bits_ | b.bits_); }
  friend constexpr DtypeSet operator&(DtypeSet a, DtypeSet b) { return of(a.bits_ & b.bits_); }
  friend constexpr DtypeSet operator-(DtypeSet a, DtypeSet b) { return of(a.bits_ & ~b.bits_); }
  friend constexpr bool operator==(DtypeSet, DtypeSet) = default;

private:
  static constexpr std::uint32_t bit(Dtype dtype) {
    const auto index = static_cast<std::size_t>(dtype);
    return index < detail::dtype_count ? 1U << index : 0U;
  }
  static constexpr DtypeSet of(std::uint32_t bits) {
    DtypeSet set;
    set.bits_ = bits;
    return set;
  }

  std::uint32_t bits_ = 0;
};

namespace detail {

constexpr DtypeSet set_of(std::initializer_list<Dtype> members) {
  DtypeSet set;
  for (const Dtype member : members) set = set | member;
  return set;
}

} // namespace detail

/// The usual sets.
namespace dtypes {
/// By kind of number. `integers` are those that most of PyTorch's ops take, which `wide_unsigned` are not.
inline constexpr DtypeSet boolean = detail::set_of({Dtype::boolean});
inline constexpr DtypeSet integers = detail::set_of({Dtype::u8, Dtype::i8, Dtype::i16, Dtype::i32, Dtype::i64});
inline constexpr DtypeSet indices = detail::set_of({Dtype::i32, Dtype::i64});
inline constexpr DtypeSet floats = detail::set_of({Dtype::f16, Dtype::bf16, Dtype::f32, Dtype::f64});
inline constexpr DtypeSet complex = detail::set_of({Dtype::c32, Dtype::c64, Dtype::c128});
inline constexpr DtypeSet wide_unsigned = detail::set_of({Dtype::u16, Dtype::u32, Dtype::u64});
inline constexpr DtypeSet float8 =
    detail::set_of({Dtype::f8_e4m3fn, Dtype::f8_e5m2, Dtype::f8_e4m3fnuz, Dtype::f8_e5m2fnuz, Dtype::f8_e8m0fnu});
inline constexpr DtypeSet reals = integers | floats;
inline constexpr DtypeSet numbers = reals | complex;
inline constexpr DtypeSet all = boolean | numbers | wide_unsigned | float8;
} // namespace dtypes

/// The type of a complex number's parts; any other type itself.
constexpr Dtype real_part(Dtype dtype) {
  using enum Dtype;
  if (dtype == c32) return f16;
  if (dtype == c64) return f32;
  return dtype == c128 ? f64 : dtype;
}

/// The complex type that holds a floating-point type.
constexpr Dtype complex_of(Dtype dtype) {
  using enum Dtype;
  if (real_part(dtype) == f16) return c32;
  return real_part(dtype) == f64 ? c128 : c64;
}

/// `torch.promote_types`; nothing where PyTorch refuses the pair.
constexpr std::optional<Dtype> promote_types(Dtype a, Dtype b) {
  using enum Dtype;
  if (a == b) return a;
  if (!(dtypes::all - dtypes::float8).contains(a) || !(dtypes::all - dtypes::float8).contains(b)) return std::nullopt;
  if (dtypes::wide_unsigned.contains(a) || dtypes::wide_unsigned.contains(b)) {
    if (category(a) == Category::floating) return a;
    return category(b) == Category::floating ? std::optional(b) : std::nullopt;
  }
  const Dtype low = lean::min(a, b);
  const Dtype high = lean::max(a, b);
  if (category(high) == Category::complex) return complex_of(*promote_types(real_part(low), real_part(high)));
  if (low == u8 && high == i8) return i16;
  return low == f16 && high == bf16 ? f32 : high;
}

/// `torch.can_cast`: no kind of number is lost.
constexpr bool can_cast(Dtype from, Dtype to) { return category(from) <= category(to); }

namespace detail {

inline constexpr DtypeSet lower_dtypes[] = {{},
                                            dtypes::boolean,
                                            dtypes::boolean | dtypes::integers | dtypes::wide_unsigned,
                                            dtypes::all - dtypes::complex,
                                            dtypes::all};

constexpr DtypeSet dtypes_below(Category limit) { return lower_dtypes[static_cast<std::size_t>(limit)]; }
constexpr DtypeSet dtypes_up_to(Category limit) { return lower_dtypes[static_cast<std::size_t>(limit) + 1]; }

/// The highest one for an empty set.
constexpr Category lowest_category(DtypeSet set) {
  using enum Category;
  if (!(set & dtypes_up_to(integer)).empty()) return set.contains(Dtype::boolean) ? boolean : integer;
  return (set & dtypes_up_to(floating)).empty() ? complex : floating;
}

} // namespace detail

} // namespace graft
