// Modules, libraries and their kernels. A library is a module, and a CUkernel is a CUfunction.
#include <cstdio>
#include <tuple>

#include "arch/architectures.hpp"
#include "emulator/runtimes/cuda/driver/driver.hpp"
#include "emulator/runtimes/host/launches.hpp"
#include "emulator/runtimes/images.hpp"

using namespace kcts::emu::cuda;

namespace kcts::emu::cuda {
namespace {

template <class Handle>
void find_function(Handle* result, const void* module, const char* name) {
  expect(module_of(module).find_kernel(&given(name)) != nullptr, Error::not_found);
  give_handle(result, module_of(module).function(name));
}

template <class Handle>
void list_functions(Handle* results, size_t most, const void* module) {
  const std::vector<std::string> names = module_of(module).code().kernel_names();
  for (size_t i = 0; i < std::min(most, names.size()); ++i)
    give_handle(&given(results) + i, module_of(module).function(names[i]));
}

void find_variable(CUdeviceptr* address, size_t* bytes, const void* module, const char* name) {
  expect(module_of(module).find_kernel(&given(name)) == nullptr);
  const Region& region = module_of(module).variable(name);
  offer(address, number(region.first));
  offer(bytes, region.end - region.first);
}

unsigned& cluster_side(Dim3& cluster, CUfunction_attribute attribute) {
  return attribute == CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH    ? cluster.x
         : attribute == CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT ? cluster.y
                                                                  : cluster.z;
}

int64_t attribute_of(const Function& function, CUfunction_attribute attribute) {
  const CompiledKernel& kernel = function.kernel();
  Dim3 cluster = function.cluster.value_or(kernel.required_cluster.value_or(Dim3{0, 0, 0}));
  switch (attribute) {
    case CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
      return most_threads(function);
    case CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES:
      return kernel.shared_bytes;
    case CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES:
      return kernel.local_bytes;
    case CU_FUNC_ATTRIBUTE_NUM_REGS:
      return Multiprocessor::kRegistersPerThread;
    case CU_FUNC_ATTRIBUTE_PTX_VERSION:
      return chip_number(function.module.code().target());
    case CU_FUNC_ATTRIBUTE_BINARY_VERSION:
      return chip_number(architecture().name);
    case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES:
      return most_dynamic_shared(function);
    case CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT:
      return function.shared_carveout;
    case CU_FUNC_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET:
      return kernel.required_cluster ? 1 : 0;
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH:
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT:
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH:
      return cluster_side(cluster, attribute);
    case CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED:
      return function.allows_large_clusters ? 1 : 0;
    default:
      expect(attribute < CU_FUNC_ATTRIBUTE_MAX);
      return 0;
  }
}

void set_attribute(Function& function, CUfunction_attribute attribute, int value) {
  const auto static_bytes = static_cast<int64_t>(function.kernel().shared_bytes);
  switch (attribute) {
    case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES:
      expect(value >= 0 && value + static_bytes <= architecture().shared_bytes);
      function.most_dynamic_shared = value;
      break;
    case CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT:
      expect(value >= -1 && value <= 100);
      function.shared_carveout = value;
      break;
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH:
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT:
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH:
      expect(value > 0);
      cluster_side(function.cluster.emplace(function.cluster.value_or(Dim3())), attribute) = value;
      break;
    case CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED:
      function.allows_large_clusters = value != 0;
      break;
    default:
      expect(attribute == CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE);
  }
}

CUfunction as_function(CUkernel kernel) { return reinterpret_cast<CUfunction>(kernel); }

}  // namespace

void write_logs(unsigned count, const CUjit_option* options, void** values,
                const std::string& error) {
  expect(count == 0 || (options != nullptr && values != nullptr));
  const auto value_of = [&](CUjit_option wanted) -> void* {
    for (size_t i = 0; i < count; ++i) {
      if (options[i] == wanted) return values[i];
    }
    return nullptr;
  };
  const auto write = [&](CUjit_option buffer, CUjit_option size, const char* text) {
    if (auto* log = static_cast<char*>(value_of(buffer)))
      std::snprintf(log, static_cast<unsigned>(number(value_of(size))), "%s", text);
  };
  write(CU_JIT_INFO_LOG_BUFFER, CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES, "");
  write(CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, error.c_str());
}

}  // namespace kcts::emu::cuda

extern "C" {

CUresult cuModuleLoad(CUmodule* module, const char* path) {
  return call([&] { give_handle(module, load_module_file(&given(path))); });
}

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  return call([&] { give_handle(module, load_module(image)); });
}

CUresult cuModuleLoadFatBinary(CUmodule* module, const void* image) {
  return call([&] { give_handle(module, load_module(image)); });
}

CUresult cuModuleLoadDataEx(CUmodule* module, const void* image, unsigned count,
                            CUjit_option* options, void** values) {
  return call([&] {
    write_logs(count, options, values, "");
    try {
      give_handle(module, load_module(image));
    } catch (const Refusal& refusal) {
      write_logs(count, options, values, refusal.message);
      throw;
    }
  });
}

CUresult cuModuleUnload(CUmodule module) {
  return call([&] { unload_module(module); }, Needs::device);
}

CUresult cuModuleGetLoadingMode(CUmoduleLoadingMode* mode) {
  return call([&] { given(mode) = CU_MODULE_LAZY_LOADING; });
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  return call([&] { find_function(function, module, name); });
}

CUresult cuModuleGetFunctionCount(unsigned* count, CUmodule module) {
  return call([&] { given(count) = module_of(module).code().kernel_names().size(); });
}

CUresult cuModuleEnumerateFunctions(CUfunction* functions, unsigned most, CUmodule module) {
  return call([&] { list_functions(functions, most, module); });
}

CUresult cuModuleGetGlobal_v2(CUdeviceptr* address, size_t* bytes, CUmodule module,
                              const char* name) {
  return call([&] { find_variable(address, bytes, module, name); });
}

CUresult cuLibraryLoadData(CUlibrary* library, const void* image, CUjit_option*, void**, unsigned,
                           CUlibraryOption*, void**, unsigned) {
  return call([&] { give_handle(library, load_module(image)); });
}

CUresult cuLibraryLoadFromFile(CUlibrary* library, const char* path, CUjit_option*, void**,
                               unsigned, CUlibraryOption*, void**, unsigned) {
  return call([&] { give_handle(library, load_module_file(&given(path))); });
}

CUresult cuLibraryUnload(CUlibrary library) {
  return call([&] { unload_module(library); }, Needs::device);
}

CUresult cuLibraryGetModule(CUmodule* module, CUlibrary library) {
  return call([&] { give_handle(module, module_of(library)); });
}

CUresult cuLibraryGetKernel(CUkernel* kernel, CUlibrary library, const char* name) {
  return call([&] { find_function(kernel, library, name); });
}

CUresult cuLibraryGetKernelCount(unsigned* count, CUlibrary library) {
  return cuModuleGetFunctionCount(count, reinterpret_cast<CUmodule>(library));
}

CUresult cuLibraryEnumerateKernels(CUkernel* kernels, unsigned most, CUlibrary library) {
  return call([&] { list_functions(kernels, most, library); });
}

CUresult cuLibraryGetGlobal(CUdeviceptr* address, size_t* bytes, CUlibrary library,
                            const char* name) {
  return call([&] { find_variable(address, bytes, library, name); });
}

CUresult cuLibraryGetManaged(CUdeviceptr* address, size_t* bytes, CUlibrary library,
                             const char* name) {
  return call([&] {
    find_variable(address, bytes, library, name);
    module_of(library).variable(name).back_all();
  });
}

CUresult cuKernelGetFunction(CUfunction* function, CUkernel kernel) {
  return call([&] { give_handle(function, function_of(kernel)); });
}

CUresult cuFuncGetModule(CUmodule* module, CUfunction function) {
  return call([&] { give_handle(module, function_of(function).module); });
}

CUresult cuFuncGetName(const char** name, CUfunction function) {
  return call([&] { given(name) = function_of(function).name.c_str(); });
}

CUresult cuFuncGetParamInfo(CUfunction function, size_t index, size_t* offset, size_t* bytes) {
  return call([&] {
    const auto& parameters = function_of(function).kernel().parameters;
    expect(index < parameters.size());
    offer(offset, parameters[index].offset);
    offer(bytes, parameters[index].bytes);
  });
}

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute attribute, CUfunction function) {
  return call([&] { given(value) = attribute_of(function_of(function), attribute); });
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value) {
  return call([&] { set_attribute(function_of(function), attribute, value); });
}

CUresult cuFuncLoad(CUfunction function) {
  return call([&] { std::ignore = function_of(function).kernel(); });
}

CUresult cuFuncSetCacheConfig(CUfunction function, CUfunc_cache) { return cuFuncLoad(function); }

CUresult cuKernelGetName(const char** name, CUkernel kernel) {
  return cuFuncGetName(name, as_function(kernel));
}

CUresult cuKernelGetParamInfo(CUkernel kernel, size_t index, size_t* offset, size_t* bytes) {
  return cuFuncGetParamInfo(as_function(kernel), index, offset, bytes);
}

CUresult cuKernelGetAttribute(int* value, CUfunction_attribute attribute, CUkernel kernel,
                              CUdevice) {
  return cuFuncGetAttribute(value, attribute, as_function(kernel));
}

CUresult cuKernelSetAttribute(CUfunction_attribute attribute, int value, CUkernel kernel,
                              CUdevice) {
  return cuFuncSetAttribute(as_function(kernel), attribute, value);
}

CUresult cuKernelSetCacheConfig(CUkernel kernel, CUfunc_cache, CUdevice) {
  return cuFuncLoad(as_function(kernel));
}
}
