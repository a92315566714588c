// Errors, versions and entry points.
#include <dlfcn.h>

#include <utility>

#include "emulator/runtimes/fresh_starts.hpp"
#include "emulator/runtimes/hip/runtime.hpp"

using namespace kcts::emu::hip;

namespace {

constexpr Status kInvalidImage = 200;

constexpr std::pair<Status, const char*> kNames[] = {
    {0, "hipSuccess"},
    {1, "hipErrorInvalidValue"},
    {2, "hipErrorOutOfMemory"},
    {3, "hipErrorNotInitialized"},
    {4, "hipErrorDeinitialized"},
    {5, "hipErrorProfilerDisabled"},
    {6, "hipErrorProfilerNotInitialized"},
    {7, "hipErrorProfilerAlreadyStarted"},
    {8, "hipErrorProfilerAlreadyStopped"},
    {9, "hipErrorInvalidConfiguration"},
    {12, "hipErrorInvalidPitchValue"},
    {13, "hipErrorInvalidSymbol"},
    {17, "hipErrorInvalidDevicePointer"},
    {21, "hipErrorInvalidMemcpyDirection"},
    {35, "hipErrorInsufficientDriver"},
    {52, "hipErrorMissingConfiguration"},
    {53, "hipErrorPriorLaunchFailure"},
    {98, "hipErrorInvalidDeviceFunction"},
    {100, "hipErrorNoDevice"},
    {101, "hipErrorInvalidDevice"},
    {200, "hipErrorInvalidImage"},
    {201, "hipErrorInvalidContext"},
    {202, "hipErrorContextAlreadyCurrent"},
    {205, "hipErrorMapFailed"},
    {206, "hipErrorUnmapFailed"},
    {207, "hipErrorArrayIsMapped"},
    {208, "hipErrorAlreadyMapped"},
    {209, "hipErrorNoBinaryForGpu"},
    {210, "hipErrorAlreadyAcquired"},
    {211, "hipErrorNotMapped"},
    {212, "hipErrorNotMappedAsArray"},
    {213, "hipErrorNotMappedAsPointer"},
    {214, "hipErrorECCNotCorrectable"},
    {215, "hipErrorUnsupportedLimit"},
    {216, "hipErrorContextAlreadyInUse"},
    {217, "hipErrorPeerAccessUnsupported"},
    {218, "hipErrorInvalidKernelFile"},
    {219, "hipErrorInvalidGraphicsContext"},
    {300, "hipErrorInvalidSource"},
    {301, "hipErrorFileNotFound"},
    {302, "hipErrorSharedObjectSymbolNotFound"},
    {303, "hipErrorSharedObjectInitFailed"},
    {304, "hipErrorOperatingSystem"},
    {400, "hipErrorInvalidHandle"},
    {401, "hipErrorIllegalState"},
    {500, "hipErrorNotFound"},
    {600, "hipErrorNotReady"},
    {700, "hipErrorIllegalAddress"},
    {701, "hipErrorLaunchOutOfResources"},
    {702, "hipErrorLaunchTimeOut"},
    {704, "hipErrorPeerAccessAlreadyEnabled"},
    {705, "hipErrorPeerAccessNotEnabled"},
    {708, "hipErrorSetOnActiveProcess"},
    {709, "hipErrorContextIsDestroyed"},
    {710, "hipErrorAssert"},
    {712, "hipErrorHostMemoryAlreadyRegistered"},
    {713, "hipErrorHostMemoryNotRegistered"},
    {719, "hipErrorLaunchFailure"},
    {720, "hipErrorCooperativeLaunchTooLarge"},
    {801, "hipErrorNotSupported"},
    {900, "hipErrorStreamCaptureUnsupported"},
    {901, "hipErrorStreamCaptureInvalidated"},
    {902, "hipErrorStreamCaptureMerge"},
    {903, "hipErrorStreamCaptureUnmatched"},
    {904, "hipErrorStreamCaptureUnjoined"},
    {905, "hipErrorStreamCaptureIsolation"},
    {906, "hipErrorStreamCaptureImplicit"},
    {907, "hipErrorCapturedEvent"},
    {908, "hipErrorStreamCaptureWrongThread"},
    {910, "hipErrorGraphExecUpdateFailure"},
    {911, "hipErrorInvalidChannelDescriptor"},
    {912, "hipErrorInvalidTexture"},
    {999, "hipErrorUnknown"},
    {1052, "hipErrorRuntimeMemory"},
    {1053, "hipErrorRuntimeOther"},
};

thread_local Error last = Error::none;
thread_local Error of_last_call = Error::none;
thread_local bool is_last_a_fault = false;
thread_local uint64_t start_of_last = 0;

/// HIP has the others' numbers from CUDA.
Status status_of(Error error) {
  if (error == Error::invalid_code) return kInvalidImage;
  return static_cast<Status>(error == Error::misaligned_address ? Error::illegal_address : error);
}

/// A fault shows at once, and only until the suite's next case finds the device mended.
Status unless_faulted(Error error) {
  call_quietly([&] {
    if (fault() != Error::none) {
      error = fault();
    } else if (is_last_a_fault || start_of_last != kcts::emu::fresh_starts) {
      error = Error::none;
    }
  });
  return status_of(error);
}

const char* name_of(Status status) {
  for (const auto& [number, name] : kNames) {
    if (number == status) return name;
  }
  return nullptr;
}

const char* text_of(Status status) {
  if (status == status_of(Error::no_device)) return "no ROCm-capable device is detected";
  if (status == kInvalidImage) return "device kernel image is invalid";
  return name_of(status) == nullptr || usual_words(status) == nullptr ? name_of(status)
                                                                      : usual_words(status);
}

void find_entry_point(std::string name, void*& function, int version, int* outcome) {
  static void* const self = dlopen(("libamdhip64.so." + std::to_string(release_of_rocm())).c_str(),
                                   RTLD_NOW | RTLD_NOLOAD);
  if (version >= 600 && (name == "hipGetDeviceProperties" || name == "hipChooseDevice"))
    name += "R0600";
  function = name.find("hip") == std::string::npos ? nullptr : dlsym(self, name.c_str());
  offer(outcome, function == nullptr ? 1 : 0);
  expect(function != nullptr);
}

}  // namespace

namespace kcts::emu::hip {

Status call(Body body, Needs needs, const char* function, const void* return_address) {
  of_last_call = serve({function, return_address}, needs, body, Vendor::amd);
  if (of_last_call != Error::none || release_of_rocm() < 7) {
    last = of_last_call;
    start_of_last = fresh_starts;
    call_quietly([] { is_last_a_fault = last != Error::none && last == fault(); });
  }
  return status_of(of_last_call);
}

Status call_quietly(Body body, const char* function) {
  return status_of(serve({function, nullptr}, Needs::nothing, body, Vendor::amd));
}

Status refuse_missing(const char* function, const void* return_address) {
  return call([&] { lack(function); }, Needs::device, function, return_address);
}

}  // namespace kcts::emu::hip

extern "C" {

Status hipPeekAtLastError() { return unless_faulted(last); }

Status hipGetLastError() { return unless_faulted(std::exchange(last, Error::none)); }

Status hipExtGetLastError() {
  if (release_of_rocm() < 7) return hipGetLastError();
  return unless_faulted(std::exchange(of_last_call, Error::none));
}

const char* hipGetErrorName(Status status) {
  return name_of(status) == nullptr ? "hipErrorUnknown" : name_of(status);
}

const char* hipGetErrorString(Status status) {
  return text_of(status) == nullptr ? "unknown error" : text_of(status);
}

Status hipDrvGetErrorName(Status status, const char** name) {
  return call_quietly([&] { expect((given(name) = name_of(status)) != nullptr); });
}

Status hipDrvGetErrorString(Status status, const char** text) {
  return call_quietly([&] { expect((given(text) = text_of(status)) != nullptr); });
}

Status hipRuntimeGetVersion(int* version) {
  return call([&] { given(version) = kVersion * 100'000; }, Needs::nothing);
}

Status hipGetProcAddress(const char* name, void** function, int version, uint64_t, int* outcome) {
  return call([&] { find_entry_point(&given(name), given(function), version, outcome); },
              Needs::nothing);
}

Status hipGetDriverEntryPoint(const char* name, void** function, uint64_t flags, int* outcome) {
  return hipGetProcAddress(name, function, kVersion, flags, outcome);
}

// It cannot return an error, so it is not among the others that are lacking.
const char* hipApiName() {
  refuse_missing("hipApiName", __builtin_return_address(0));
  return "unknown";
}

const char* hiprtcGetErrorString() { return "the emulator does not model hiprtc"; }
}
