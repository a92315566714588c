// The many ways to launch a kernel.
#include "emulator/runtimes/hip/work.hpp"

using namespace kcts::emu::hip;
using kcts::emu::Dim3;

namespace {

/// hipLaunchAttribute.
struct LaunchAttribute {
  static constexpr int kCooperative = 2;
  static constexpr int kCluster = 4;

  int id;
  alignas(8) std::array<unsigned, 16> value;
};

/// hipLaunchConfig_t, whose `Bytes` are size_t, or HIP_LAUNCH_CONFIG.
template <class Bytes>
struct LaunchConfiguration {
  Dim3 grid;
  Dim3 block;
  Bytes shared_bytes;
  void* stream;
  const LaunchAttribute* attributes;
  unsigned count;
};

/// The other attributes are hints.
template <class Bytes>
LaunchShape shape_of(const LaunchConfiguration<Bytes>& configuration) {
  const auto& [grid, block, shared_bytes, stream, attributes, count] = configuration;
  LaunchShape shape{grid, block, shared_bytes};
  expect(attributes != nullptr || count == 0);
  for (const auto& [id, value] : std::span(attributes, count)) {
    if (id == LaunchAttribute::kCooperative) shape.is_cooperative = value[0] != 0;
    if (id == LaunchAttribute::kCluster && (value[0] | value[1] | value[2]) > 1)
      shape.cluster = Dim3{value[0], value[1], value[2]};
  }
  return shape;
}

/// `extra` is {1, buffer, 2, &size, 3}. A buffer may end in padding that the kernel does not count.
std::vector<std::byte> packed_in(const Function& function, void** extra) {
  const auto key = [&](int place) { return reinterpret_cast<uintptr_t>(extra[place]); };
  expect(key(0) == 1 && key(2) == 2 && key(4) == 3);
  const auto* first = static_cast<const std::byte*>(extra[1]);
  const size_t bytes =
      std::min(given(static_cast<const size_t*>(extra[3])), function.kernel().parameter_bytes);
  expect(first != nullptr || bytes == 0);
  return {first, first + bytes};
}

void launch_between(void* start, void* stop, void* stream, const Work& work) {
  if (start != nullptr) stream_of(stream).record(event_of(start));
  stream_of(stream).submit(work);
  if (stop != nullptr) stream_of(stream).record(event_of(stop));
}

/// A module's launch has another error than `<<<>>>` for a shape that the chip refuses.
void launch_from_module(void* stream, const Work& work) {
  try {
    stream_of(stream).submit(work);
  } catch (const Refusal& refusal) {
    expect(refusal.error != Error::invalid_configuration);
    throw;
  }
}

/// Along one axis, for a launch whose size is given in threads.
unsigned blocks_for(unsigned threads, unsigned& block) {
  if (threads == 0 || block == 0) return 0;
  block = std::min(block, threads);
  if (threads % block != 0) lack("a grid whose last blocks are smaller than the others");
  return threads / block;
}

}  // namespace

Work kcts::emu::hip::launch_of(const void* kernel, LaunchShape shape, void** each, void** extra) {
  const Function& function = kernel_of(kernel);
  expect(each == nullptr || extra == nullptr);
  shape.stack_bytes = requested_stack_bytes;
  return launching(function, shape,
                   extra == nullptr ? pack_arguments(function, each) : packed_in(function, extra));
}

extern "C" {

Status __hipPushCallConfiguration(Dim3 grid, Dim3 block, size_t shared, void* stream) {
  const Configuration next{{grid, block, shared}, stream, __builtin_return_address(0)};
  return call_quietly([&] { push_configuration(next); });
}

Status __hipPopCallConfiguration(Dim3* grid, Dim3* block, size_t* shared, void** stream) {
  return call_quietly([&] { pop_configuration(*grid, *block, *shared, *stream); });
}

Status hipLaunchKernel(const void* kernel, Dim3 grid, Dim3 block, void** each, size_t shared,
                       void* stream) {
  return call([&] { stream_of(stream).submit(launch_of(kernel, {grid, block, shared}, each)); },
              Needs::working_device, "hipLaunchKernel",
              place_of_launch(__builtin_return_address(0)));
}

Status hipExtLaunchKernel(const void* kernel, Dim3 grid, Dim3 block, void** each, size_t shared,
                          void* stream, void* start, void* stop) {
  return call(
      [&] { launch_between(start, stop, stream, launch_of(kernel, {grid, block, shared}, each)); });
}

Status hipLaunchCooperativeKernel(const void* kernel, Dim3 grid, Dim3 block, void** each,
                                  unsigned shared, void* stream) {
  const LaunchShape shape{grid, block, shared, std::nullopt, true};
  return call([&] { stream_of(stream).submit(launch_of(kernel, shape, each)); });
}

Status hipLaunchKernelExC(const LaunchConfiguration<size_t>* configuration, const void* kernel,
                          void** each) {
  return call([&] {
    const LaunchShape shape = shape_of(given(configuration));
    stream_of(configuration->stream).submit(launch_of(kernel, shape, each));
  });
}

Status hipDrvLaunchKernelEx(const LaunchConfiguration<unsigned>* configuration, void* function,
                            void** each, void** extra) {
  return call([&] {
    const LaunchShape shape = shape_of(given(configuration));
    launch_from_module(configuration->stream, launch_of(function, shape, each, extra));
  });
}

Status hipModuleLaunchKernel(void* function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                             unsigned x, unsigned y, unsigned z, unsigned shared, void* stream,
                             void** each, void** extra) {
  const LaunchShape shape{{grid_x, grid_y, grid_z}, {x, y, z}, shared};
  return call([&] { launch_from_module(stream, launch_of(function, shape, each, extra)); });
}

Status hipModuleLaunchCooperativeKernel(void* function, unsigned grid_x, unsigned grid_y,
                                        unsigned grid_z, unsigned x, unsigned y, unsigned z,
                                        unsigned shared, void* stream, void** each) {
  const LaunchShape shape{{grid_x, grid_y, grid_z}, {x, y, z}, shared, std::nullopt, true};
  return call([&] { launch_from_module(stream, launch_of(function, shape, each)); });
}

Status hipExtModuleLaunchKernel(void* function, unsigned threads_x, unsigned threads_y,
                                unsigned threads_z, unsigned x, unsigned y, unsigned z,
                                size_t shared, void* stream, void** each, void** extra, void* start,
                                void* stop) {
  return call([&] {
    const Dim3 grid{blocks_for(threads_x, x), blocks_for(threads_y, y), blocks_for(threads_z, z)};
    launch_between(start, stop, stream,
                   launch_of(function, {grid, {x, y, z}, shared}, each, extra));
  });
}
}
