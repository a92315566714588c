/* A plug-in as the first release's manual describes one: cast from bf16 to f32, on the CPU. */
#include <kcts/plugin.h>
#include <string.h>

static int offers(const char* op) { return strcmp(op, "cast") == 0; }

static const char* constraints(const char* op) { return offers(op) ? "from=bf16,to=f32" : NULL; }

static kcts_status run(const kcts_call* call) {
  const DLTensor* x = &call->inputs[0].tensor;
  const DLTensor* y = &call->outputs[0].tensor;
  if (strcmp(call->target->kind, "cpu") != 0 || x->dtype.code != kDLBfloat || y->dtype.bits != 32) {
    call->explain(call, "it only widens bf16");
    return KCTS_UNSUPPORTED;
  }
  for (int64_t row = 0; row < x->shape[0]; ++row) {
    for (int64_t col = 0; col < x->shape[1]; ++col) {
      const uint32_t bits = ((const uint16_t*)x->data)[row * x->strides[0] + col * x->strides[1]];
      ((uint32_t*)y->data)[row * y->strides[0] + col * y->strides[1]] = bits << 16;
    }
  }
  return KCTS_OK;
}

const kcts_plugin* kcts_plugin_entry(void) {
  static const kcts_plugin plugin = {.abi_version = KCTS_ABI_VERSION,
                                     .size = sizeof plugin,
                                     .name = "widen",
                                     .offers = offers,
                                     .run = run,
                                     .constraints = constraints};
  return &plugin;
}
