#include "emulator/amdgpu/program.hpp"
