// A plug-in that gives kcts a code object to launch, and so needs no HIP. It widens bf16.
#include <kcts/plugin.h>

#include <iterator>

alignas(8) static const unsigned char kCode[] = {
#include "code.inc"
};

static kcts_status run(const kcts_call* call) {
  const DLTensor* x = kcts_find_tensor(call, "x");
  const DLTensor* y = kcts_find_tensor(call, "y");
  const kcts_image images[] = {{"gfx942", kCode}, {nullptr, nullptr}};
  const kcts_argument list[] = {{&x->data, 8, 8}, {&y->data, 8, 8}};
  const kcts_launch launch{.size = sizeof(kcts_launch),
                           .name = "widen",
                           .images = images,
                           .file = __FILE__,
                           .grid = {static_cast<uint32_t>(x->shape[0]), 1, 1},
                           .block = {static_cast<uint32_t>(x->shape[1]), 1, 1},
                           .arguments = list,
                           .argument_count = std::size(list)};
  return call->launch(call, &launch);
}

const kcts_plugin* kcts_plugin_entry() {
  static const kcts_plugin plugin = {
      .abi_version = KCTS_ABI_VERSION,
      .size = sizeof plugin,
      .name = "widen",
      .offers = [](const char* op) { return int{strcmp(op, "cast") == 0}; },
      .run = run};
  return &plugin;
}
