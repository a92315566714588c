/* group_index_select on the CPU, for rows that are contiguous:
 *
 *   kcts run --target cpu --impl ./libc_plugin.so */
#include <kcts/plugin.h>
#include <string.h>

static int64_t index_at(const DLTensor* indices, int64_t i) {
  const int64_t at = i * indices->strides[0];
  return indices->dtype.bits == 32 ? ((const int32_t*)indices->data)[at]
                                   : ((const int64_t*)indices->data)[at];
}

static kcts_status run(const kcts_call* call) {
  for (int64_t member = 0; member < kcts_count_members(call, "input"); ++member) {
    const DLTensor* input = kcts_find_member(call, "input", member);
    const DLTensor* indices = kcts_find_member(call, "indices", member);
    const DLTensor* output = kcts_find_member(call, "output", member);
    if (strcmp(call->target->kind, "cpu") != 0 || input->strides[1] != 1 ||
        output->strides[1] != 1) {
      call->explain(call, "it takes contiguous rows, on the cpu target");
      return KCTS_UNSUPPORTED;
    }
    const int64_t bytes = input->dtype.bits / 8;
    for (int64_t row = 0; row < output->shape[0]; ++row) {
      memcpy((char*)output->data + row * output->strides[0] * bytes,
             (const char*)input->data + index_at(indices, row) * input->strides[0] * bytes,
             output->shape[1] * bytes);
    }
  }
  return KCTS_OK;
}

static int offers(const char* op) { return strcmp(op, "group_index_select") == 0; }

static const char* constraints(const char* op) {
  return offers(op) ? "table=dense,picked=dense" : NULL;
}

const kcts_plugin* kcts_plugin_entry(void) {
  static const kcts_plugin plugin = {.abi_version = KCTS_ABI_VERSION,
                                     .size = sizeof plugin,
                                     .name = "gather",
                                     .offers = offers,
                                     .run = run,
                                     .constraints = constraints};
  return &plugin;
}
