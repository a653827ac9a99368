// How a kernel gives up. The exception never leaves the interpreter, which makes an `Error` of it.
#pragma once

#include <exception>
#include <graft/support/result.hpp>
#include <new>
#include <stdexcept>

namespace graft::detail {

[[noreturn, gnu::noinline]] void refuse(const auto&... parts) { throw failure(parts...); }

template <class T>
T or_refuse(Result<T> result) {
  if (!result) throw Error(result.error());
  return *std::move(result);
}

/// What `work`, which returns a `Result`, gives, refuses with or throws.
auto catching(auto&& work) -> decltype(work()) {
  try {
    return work();
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return failure("there is not enough memory");
  } catch (const std::length_error&) {
    return failure("there is not enough memory");
  } catch (const std::exception& error) {
    return failure("an exception was thrown: ", std::string_view(error.what()));
  } catch (...) {
    return failure("something was thrown that is no std::exception");
  }
}

enum class Negatives : bool { refused, count_from_end };

/// An index from data, as a position among `size`.
inline std::int64_t checked_index(std::int64_t index, std::int64_t size, Negatives negatives = Negatives::refused) {
  const std::int64_t position = index < 0 && negatives == Negatives::count_from_end ? index + size : index;
  if (position < 0 || position >= size) refuse("the index ", index, " is out of range for the size ", size);
  return position;
}

} // namespace graft::detail
