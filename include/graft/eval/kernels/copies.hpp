// Copies and casts.
#pragma once

#include <graft/aten/copies.hpp>
#include <graft/eval/backend.hpp>

namespace graft::detail::kernels {

inline void add_copies(Backend& backend) {
  backend.add(ops(aten::clone, aten::to_copy), [](KernelCall& call) { copy_into(call.result(), call.tensor("self")); });
  backend.add(aten::copy, [](KernelCall& call) { copy_into(call.result(), call.tensor("src")); });
  backend.add(aten::copy_, [](KernelCall& call) {
    copy_into(call.tensor("self"), call.tensor("src"));
    call.set_result(0, call.tensor("self"));
  });
}

} // namespace graft::detail::kernels
