#include "emulator/runtimes/cuda/errors.hpp"

namespace kcts::emu::cuda {
namespace {

/// Programs look for these words. Any other error is told by its name.
constexpr ErrorName kUsualWords[] = {
    {0, "no error"},
    {1, "invalid argument"},
    {2, "out of memory"},
    {9, "invalid configuration argument"},
    {12, "invalid pitch argument"},
    {13, "invalid device symbol"},
    {21, "invalid copy direction for memcpy"},
    {98, "invalid device function"},
    {100, "no CUDA-capable device is detected"},
    {101, "invalid device ordinal"},
    {209, "no kernel image is available for execution on the device"},
    {218, "a PTX JIT compilation failed"},
    {400, "invalid resource handle"},
    {500, "named symbol not found"},
    {700, "an illegal memory access was encountered"},
    {701, "too many resources requested for launch"},
    {710, "device-side assert triggered"},
    {716, "misaligned address"},
    {719, "unspecified launch failure"},
    {720, "too many blocks in cooperative launch"},
    {801, "operation not supported"},
};

const char* look_up(std::span<const ErrorName> table, int code) {
  for (const ErrorName& entry : table) {
    if (entry.code == code) return entry.name;
  }
  return nullptr;
}

}  // namespace

const char* error_name(int code) { return look_up(error_names(), code); }

const char* error_text(int code) {
  const char* words = look_up(kUsualWords, code);
  return words == nullptr || error_name(code) == nullptr ? error_name(code) : words;
}

}  // namespace kcts::emu::cuda
