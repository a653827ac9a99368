// Why a mesh, a reference or a copy is refused, as a value and as a message.
#pragma once

#include <array>
#include <cassert>
#include <graft/support/result.hpp>

namespace graft {
namespace meshes {

/// Why a check on meshes refuses.
enum class Reason : std::uint8_t {
  none,
  no_sparsecore,
  too_many_cores,
  too_many_subcores,
  non_positive_count,
  empty_axis_name,
  repeated_axis,
  different_chips,
  same_kind_twice,
  core_axis_mismatch,
  core_axis_clash,
  subcore_axis_clash,
  space_needed,
  owner_needed,
  space_unsupported,
  over_capacity,
  dtype_too_wide,
  not_shared,
  rank_zero,
  not_divisible,
  wrong_issuer,
  wrong_direction,
  bad_indices,
  dtype_mismatch,
  shape_mismatch,
  cannot_add,
  add_needs_indices
};

} // namespace meshes

namespace detail::placing {

struct Wording {
  std::string_view name;
  /// Each `%` stands for the next fact.
  std::string_view message;
};

inline constexpr Wording wordings[] = {
    {"none", "nothing is wrong"},
    {"no_sparsecore", "the chip % has no SparseCores"},
    {"too_many_cores", "the axis `%` has % cores, but the chip % has only %"},
    {"too_many_subcores", "the axis `%` has % subcores, but the chip % has only %"},
    {"non_positive_count", "the axis `%` has the count %"},
    {"empty_axis_name", "axis % has no name"},
    {"repeated_axis", "both axes are named `%`"},
    {"different_chips", "one mesh is on the chip % and another on %"},
    {"same_kind_twice", "there are two % meshes, over `%` and `%`"},
    {"core_axis_mismatch", "the scalar mesh has the core axis `%` of %, but the vector mesh `%` of %"},
    {"core_axis_clash", "the tensor mesh has the axis `%`, which names the cores of the % mesh"},
    {"subcore_axis_clash", "the tensor mesh has the axis `%`, which names the subcores of the % mesh"},
    {"space_needed", "the meshes default to % and to %, so each operand must name its space"},
    {"owner_needed", "scratch in % must be owned by one of the meshes"},
    {"space_unsupported", "a % mesh has no %"},
    {"over_capacity", "% bytes do not fit the % of %"},
    {"dtype_too_wide", "% has % bits, but a lane has 32"},
    {"not_shared", "only VMEM_SHARED can be sliced for a subcore, not %"},
    {"rank_zero", "a % needs a reference with at least one dim"},
    {"not_divisible", "the last dim, %, is no multiple of the % subcores of the chip %"},
    {"wrong_issuer", "a % is for a vector subcore and its own VMEM, not a % mesh"},
    {"wrong_direction", "a % cannot go from % to %"},
    {"bad_indices", "indices must be i32 of rank 1 in VMEM, not % of rank % in %"},
    {"dtype_mismatch", "the source is % and the target %"},
    {"shape_mismatch", "the % is % where it must be %"},
    {"cannot_add", "a copy adds i32 or f32, not %"},
    {"add_needs_indices", "only a gather or a scatter can add"}};

struct Fact {
  constexpr Fact() = default;
  constexpr Fact(std::string_view given) : text(given), is_text(true) {}
  constexpr Fact(const char* given) : Fact(std::string_view(given)) {}
  constexpr Fact(std::integral auto given) : number(static_cast<std::int64_t>(given)) {}

  std::string_view text{};
  std::int64_t number = 0;
  bool is_text = false;
};

/// It borrows the names of the chip and the axes.
struct Refusal {
  constexpr Refusal() = default;
  constexpr explicit Refusal(meshes::Reason why, const auto&... given)
      : reason(why), facts{Fact(given)...}, count(sizeof...(given)) {}

  meshes::Reason reason = meshes::Reason::none;
  std::array<Fact, 4> facts{};
  std::size_t count = 0;

  constexpr explicit operator bool() const { return reason != meshes::Reason::none; }
  constexpr const Wording& wording() const { return wordings[static_cast<std::size_t>(reason)]; }

  std::string message() const {
    std::string text;
    std::size_t next = 0;
    for (const char c : wording().message) {
      const Fact* fact = c == '%' ? &facts[next++] : nullptr;
      text += fact == nullptr ? std::string(1, c) : fact->is_text ? std::string(fact->text) : concat(fact->number);
    }
    return text;
  }
};

struct CheckedAccess;

} // namespace detail::placing

namespace meshes {

/// The name of the enumerator, which the compiler's error has too.
constexpr std::string_view to_string(Reason reason) { return detail::placing::Refusal(reason).wording().name; }

/// A `Result` that constant expressions can hold.
template <std::default_initializable T>
class [[nodiscard]] Checked {
public:
  constexpr Checked(T value) : value_(std::move(value)) {}
  constexpr Checked(const detail::placing::Refusal& refusal) : refusal_(refusal) {}

  constexpr explicit operator bool() const { return !refusal_; }
  /// The value, of a check that has passed.
  constexpr T operator*() const { return *operator->(); }
  constexpr const T* operator->() const {
    assert(!refusal_);
    return &value_;
  }

  /// Why it has not.
  constexpr Reason reason() const { return refusal_.reason; }
  /// Its message names the axes or the counts.
  Error error() const { return {refusal_ ? refusal_.message() : ""}; }

private:
  friend detail::placing::CheckedAccess;

  T value_{};
  detail::placing::Refusal refusal_;
};

} // namespace meshes

struct detail::placing::CheckedAccess {
  static constexpr Refusal refusal(const auto& checked) { return checked.refusal_; }
};

} // namespace graft
