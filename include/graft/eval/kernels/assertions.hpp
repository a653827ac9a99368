// The checks that a graph makes while it runs.
#pragma once

#include <graft/aten/assertions.hpp>
#include <graft/eval/backend.hpp>

namespace graft::detail::kernels {

inline void add_assertions(Backend& backend) {
  backend.add(ops(aten::assert_async, aten::assert_async_msg, aten::assert_scalar), [](KernelCall& call) {
    if (elements<bool>(call.tensor("self")).front()) return;
    call.fail(call["assert_msg"].is_none() ? "the assertion does not hold" : call["assert_msg"].as_string());
  });
  backend.add(aten::assert_tensor_metadata, [](KernelCall& call) {
    if (aten::detail::metadata_proven({call.op().parameters, call.args()})) return;
    call.fail("the assertion does not hold of ", to_string(*call["a"].type()), " with the strides ",
              to_string(call["a"].type()->strides));
  });
  backend.add(ops(aten::sym_constrain_range, aten::sym_constrain_range_for_size), [](KernelCall& call) {
    const Long size = call["size"].as_int();
    const bool bounded_below = !call["min"].is_none() || call.op().is(aten::sym_constrain_range_for_size);
    if (bounded_below && size < call["min"].as_int()) call.fail(size, " is below ", call["min"].as_int());
    if (!call["max"].is_none() && size > call["max"].as_int()) call.fail(size, " is above ", call["max"].as_int());
  });
}

} // namespace graft::detail::kernels
