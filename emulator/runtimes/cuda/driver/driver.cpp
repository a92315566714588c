// Versions, errors and entry points.
#include "emulator/runtimes/cuda/driver/driver.hpp"

#include <dlfcn.h>

#include <cstring>

#include "emulator/runtimes/host/handles.hpp"
#include "emulator/runtimes/stand_ins.hpp"

struct CUlogsCallbackEntry_st {};

using namespace kcts::emu::cuda;

namespace kcts::emu::cuda {

CUresult call(Body body, Needs needs, const char* function, const void* return_address) {
  const Error error = serve({function, return_address}, needs, body);
  const bool is_the_runtimes =
      error == Error::invalid_configuration || error == Error::invalid_pitch;
  return static_cast<CUresult>(is_the_runtimes ? Error::invalid_value : error);
}

int refuse_missing(const char* function, const void* return_address) {
  return call([&] { lack(function); }, Needs::device, function, return_address);
}

}  // namespace kcts::emu::cuda

extern "C" {

CUresult cuInit(unsigned flags) {
  return call([&] { expect(flags == 0); }, Needs::device);
}

CUresult cuDriverGetVersion(int* version) {
  return call([&] { given(version) = kDriverVersion; }, Needs::nothing);
}

CUresult cuGetErrorName(CUresult error, const char** name) {
  return call([&] { expect((given(name) = error_name(error)) != nullptr); }, Needs::nothing);
}

CUresult cuGetErrorString(CUresult error, const char** text) {
  return call([&] { expect((given(text) = error_text(error)) != nullptr); }, Needs::nothing);
}

CUresult cuGetProcAddress_v2(const char* name, void** function, int release, cuuint64_t flags,
                             CUdriverProcAddressQueryResult* outcome) {
  const auto find = [&] {
    static void* const self = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
    expect(name != nullptr);
    given(function) = nullptr;
    offer(outcome, CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND);
    for (const EntryPoint& entry : entry_points()) {
      if (std::strcmp(entry.function, name) != 0) continue;
      if (entry.since <= release) {
        const bool is_per_thread = (flags & CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM) != 0;
        *function =
            is_per_thread ? dlsym(self, (std::string(entry.symbol) + "_ptsz").c_str()) : nullptr;
        if (*function == nullptr) *function = dlsym(self, entry.symbol);
      }
      offer(outcome, *function == nullptr ? CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT
                                          : CU_GET_PROC_ADDRESS_SUCCESS);
    }
  };
  return call(find, Needs::nothing);
}

#undef cuGetProcAddress
CUresult cuGetProcAddress(const char* name, void** function, int release, cuuint64_t flags) {
  const CUresult result = cuGetProcAddress_v2(name, function, release, flags, nullptr);
  return result == CUDA_SUCCESS && *function == nullptr ? CUDA_ERROR_NOT_FOUND : result;
}

CUresult cuGetExportTable(const void** table, const CUuuid*) {
  const auto refuse = [&] {
    offer(table, nullptr);
    const kcts::Finding& finding = kcts::emu::private_interface_refusal().emplace(kcts::Finding{
        kcts::Kind::not_modelled,
        "the emulator does not model the driver's private interface, which a static CUDA runtime "
        "uses, as do closed libraries such as cuBLAS. Link with `nvcc -cudart shared`, of CUDA 12 "
        "or 13"});
    refuse_call(Error::not_supported, finding.kind, finding.evidence);
  };
  return call(refuse, Needs::device);
}

#if CUDA_VERSION >= 12090
// The driver's log stays empty, since findings say more. So a callback is never called.
CUresult cuLogsRegisterCallback(CUlogsCallback callback, void*, CUlogsCallbackHandle* handle) {
  const auto add = [&] {
    expect(callback != nullptr);
    offer(handle, &Handles<CUlogsCallbackEntry_st>::add(new CUlogsCallbackEntry_st()));
  };
  return call(add, Needs::nothing);
}

CUresult cuLogsUnregisterCallback(CUlogsCallbackHandle handle) {
  return call([&] { Handles<CUlogsCallbackEntry_st>::erase(handle, Error::invalid_value); },
              Needs::nothing);
}
#endif

CUresult cuProfilerStart() {
  return call([] {});
}

CUresult cuProfilerStop() {
  return call([] {});
}
}
