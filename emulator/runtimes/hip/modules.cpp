// Device code: what Clang's host code registers, modules, and their kernels and variables.
#include "emulator/runtimes/hip/work.hpp"

using namespace kcts::emu::hip;
using kcts::emu::Region;

namespace {

/// hipFuncAttributes.
struct FunctionAttributes {
  int binary_version;
  int caches_in_l1;
  size_t constant_bytes;
  size_t local_bytes;
  int most_dynamic_shared;
  int most_threads;
  int registers;
  int shared_carveout;
  int source_version;
  size_t shared_bytes;
};

FunctionAttributes attributes_of(const Function& function) {
  const kcts::emu::CompiledKernel& kernel = function.kernel();
  return {.binary_version = multiprocessor().chip,
          .caches_in_l1 = 0,
          .constant_bytes = 0,
          .local_bytes = kernel.local_bytes,
          .most_dynamic_shared = static_cast<int>(most_dynamic_shared(function)),
          .most_threads = static_cast<int>(most_threads(function)),
          .registers = kernel.registers,
          .shared_carveout = 0,
          .source_version = multiprocessor().chip,
          .shared_bytes = kernel.shared_bytes};
}

/// By hipFunction_attribute.
int attribute_of(const Function& function, int attribute) {
  const FunctionAttributes all = attributes_of(function);
  const std::array values = {all.most_threads,     int(all.shared_bytes), int(all.constant_bytes),
                             int(all.local_bytes), all.registers,         all.source_version,
                             all.binary_version,   all.caches_in_l1,      all.most_dynamic_shared,
                             all.shared_carveout};
  expect(attribute >= 0 && attribute < std::ssize(values));
  return values[attribute];
}

void describe(const Region& variable, void** address, size_t* bytes) {
  expect(address != nullptr || bytes != nullptr);
  offer(address, variable.first);
  offer(bytes, variable.end - variable.first);
}

}  // namespace

Function& kcts::emu::hip::kernel_of(const void* kernel) {
  try {
    return function_of(kernel);
  } catch (const Refusal&) {
    throw Refusal{Error::invalid_function};
  }
}

extern "C" {

void* __hipRegisterFatBinary(const void* image) {
  void* handle = nullptr;
  call_quietly([&] { give_handle(&handle, register_module(image)); });
  return handle;
}

void __hipUnregisterFatBinary(void* module) {
  call_quietly([&] { unload_module(module); });
}

void __hipRegisterFunction(void* module, const void* stub, char*, const char* name) {
  call_quietly([&] { module_of(module).name_function(stub, name); });
}

void __hipRegisterVar(void* module, const void* shadow, char*, const char* name) {
  call_quietly([&] { module_of(module).name_variable(shadow, name); });
}

void __hipRegisterManagedVar(void* module, void** pointer, const std::byte* first_value,
                             const char* name, size_t bytes) {
  call_quietly(
      [&] { *pointer = module_of(module).add_managed_variable(name, {first_value, bytes}); });
}

// A program may never use its texture. If it does, that call is refused.
void __hipRegisterTexture() {}

// The options that may follow are for a compiler, and HIP ignores them too.
Status hipModuleLoadData(void** module, const void* image) {
  return call([&] { expect(module != nullptr), give_handle(module, load_module(image)); });
}

Status hipModuleLoad(void** module, const char* path) {
  return call(
      [&] { expect(module != nullptr), give_handle(module, load_module_file(&given(path))); });
}

Status hipModuleUnload(void* module) {
  return call([&] { unload_module(module); }, Needs::device);
}

Status hipModuleGetFunction(void** function, void* module, const char* name) {
  return call([&] {
    expect(given(name) != '\0');
    expect(module_of(module).find_kernel(name) != nullptr, Error::not_found);
    give_handle(function, module_of(module).function(name));
  });
}

Status hipModuleGetFunctionCount(unsigned* count, void* module) {
  return call([&] { given(count) = module_of(module).code().kernel_names().size(); });
}

Status hipModuleGetGlobal(void** address, size_t* bytes, void* module, const char* name) {
  return call([&] {
    const Region* managed =
        module_of(module).code().find_variable(&given(name) + std::string(".managed"));
    describe(managed != nullptr ? *managed : module_of(module).variable(name), address, bytes);
  });
}

Status hipGetSymbolAddress(void** address, const void* symbol) {
  return call([&] { describe(variable_of(symbol), address, nullptr); });
}

Status hipGetSymbolSize(size_t* bytes, const void* symbol) {
  return call([&] { describe(variable_of(symbol), nullptr, bytes); });
}

Status hipGetFuncBySymbol(void** function, const void* stub) {
  return call([&] { give_handle(function, kernel_of(stub)); });
}

const char* hipKernelNameRef(const void* kernel) {
  const char* name = nullptr;
  call_quietly([&] { name = kernel_of(kernel).name.c_str(); });
  return name;
}

Status hipFuncGetAttributes(FunctionAttributes* attributes, const void* kernel) {
  return call([&] { given(attributes) = attributes_of(kernel_of(kernel)); });
}

Status hipFuncGetAttribute(int* value, int attribute, const void* kernel) {
  return call([&] { given(value) = attribute_of(kernel_of(kernel), attribute); });
}

// A kernel may have all of the shared memory without asking, so these change nothing.
Status hipFuncSetAttribute(const void* kernel, int attribute, int value) {
  constexpr int kMostDynamicShared = 8;
  constexpr int kCarveout = 9;
  return call([&] {
    const int64_t most = most_dynamic_shared(kernel_of(kernel));
    expect(attribute >= 0 && attribute <= kCarveout);
    if (attribute == kMostDynamicShared) expect(value >= 0 && value <= most);
    if (attribute == kCarveout) expect(value >= -1 && value <= 100);
  });
}

Status hipFuncSetCacheConfig(const void* kernel) {
  return call([&] { kernel_of(kernel); });
}

Status hipOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* kernel, int threads,
                                                    size_t shared) {
  return call([&] { given(blocks) = resident_blocks(kernel_of(kernel), threads, shared); });
}

// The largest block that is allowed, and as many of them as fit.
Status hipOccupancyMaxPotentialBlockSize(int* blocks, int* threads, const void* kernel,
                                         size_t shared, int limit) {
  return call([&] {
    const Function& function = kernel_of(kernel);
    const auto most = static_cast<int>(most_threads(function));
    given(threads) = limit > 0 ? std::min(limit, most) : most;
    given(blocks) = multiprocessors() * resident_blocks(function, *threads, shared);
  });
}
}
