#include "device/launchers/tuned/vector_rows.hpp"

namespace kcts::kernels::vector_rows {

static bool launch(Host& host) {
  const bool has_halves = host.view("grad", 0).type != Type::f32;
  if (!host.may_use(NativePath::vector_atomics) ||
      (has_halves && !host.may_use(NativePath::packed_atomics)))
    return false;
  const bool widened = host.is("accumulate", "f32") && has_halves;
  if (widened || !all_fit(host, "grad") || !all_fit(host, "grad_input")) return false;
  const Plan zero = plan(host, "grad_input", "grad_input", nullptr);
  const Plan add = plan(host, "grad_input", "grad", "indices");
  host.launch("vector_zero_kernel", {zero.grid, {kBlock}}, zero.members);
  host.launch("vector_scatter_add_kernel", {add.grid, {kBlock}}, add.members);
  return true;
}

KCTS_IMPLEMENT_TUNED("group_index_select_backward", launch);

}  // namespace kcts::kernels::vector_rows
