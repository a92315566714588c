// This file is built for each release of ROCm.
#include "emulator/runtimes/hip/release.hpp"

const int kcts::emu::hip::kVersion = KCTS_HIP_VERSION;
