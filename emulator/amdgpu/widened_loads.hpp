// LLVM rounds a uniform load up to a size that the chip has, if its alignment makes that safe. So a
// correct kernel may read past an object's end. Words that lie there are reported only if used.
#pragma once

#include "emulator/amdgpu/memory_model.hpp"

namespace kcts::emu::amdgpu {

/// How many of these bytes come before the end of the allocation that has the first; 0 if none has.
size_t global_bytes_inside(const Wavefront& wave, const std::byte* first, size_t bytes);
/// Those of a vector load that the kernel may have meant. Fewer than all only if it could have been
/// widened: it is uniform and aligned, and has less than doubled unless several lanes read one
/// word.
size_t bytes_before_widening(const Wavefront& wave, const Footprint& load);
/// The taint of the words past the end.
Taint origin_past_end(const Wavefront& wave, const std::byte* first, size_t bytes);

}  // namespace kcts::emu::amdgpu
