// An argument as a kernel reads it.
#pragma once

#include <graft/eval/run/failure.hpp>
#include <graft/types/arg.hpp>

namespace graft::detail {

/// An `Arg` whose accessors end the run if it is of another kind. `None` gives 0 or nothing, as ever.
class KernelArg : public Arg {
public:
  /// An argument without a name is not checked.
  KernelArg(const Arg& arg, std::string_view name) : Arg(arg), name_(name) {}

  bool as_bool() const { return as("a bool", is_number()).as_bool(); }
  std::int64_t as_int() const { return as("an integer", is_whole(*this)).as_int(); }
  std::size_t as_dim() const { return as("a dim", is_whole(*this)).as_dim(); }
  Size as_size() const { return as("a size", is_whole(*this)).as_size(); }
  double as_double() const { return as("a number", is_number()).as_double(); }
  std::string_view as_string() const { return as("a string", has_text()).as_string(); }
  Span<const Arg> items() const { return as("a list", is_list()).items(); }
  Ints as_ints() const { return as("a list of integers", holds_integers()).as_ints(); }
  Shape as_sizes() const { return as("a list of sizes", holds_integers()).as_sizes(); }

  /// The plain argument, if it `fits` what the kernel has `wanted`.
  const Arg& as(std::string_view wanted, bool fits) const {
    if (!fits && !is_none() && !name_.empty())
      refuse("its kernel takes `", name_, "` for ", wanted, ", but it is ", kind());
    return *this;
  }

private:
  static bool is_whole(const Arg& arg) { return arg.is_number() && arg.tag() != ArgTag::real; }
  bool holds_integers() const { return is_list() && lean::all_of(Arg::items(), is_whole); }

  std::string_view kind() const {
    if (is_number()) return is_whole(*this) ? "an integer or a bool" : "a float";
    if (is_list()) return holds_integers() ? "a list of integers" : "a list of other things";
    if (is_operand()) return "a tensor";
    return has_text() ? "a string" : "a dtype, a layout or a memory format";
  }

  std::string_view name_;
};

} // namespace graft::detail
