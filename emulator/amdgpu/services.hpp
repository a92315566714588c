// What ROCm's runtime does for a kernel's printf, assert, malloc and free. The device library's own
// code runs, and finds its buffers through hidden arguments.
#pragma once

#include <span>
#include <string>

namespace kcts::emu::amdgpu {

class Wavefront;

// The hidden arguments of a launch that is about to begin.

const void* hostcall_buffer();
const void* heap_of_malloc();
/// For -mprintf-kind=buffered. `formats` are the code object's `amdhsa.printf`.
const void* printf_buffer(std::span<const std::string> formats);

/// Answers the calls that wait in the hostcall buffer, as a wave has interrupted the host.
void serve_hostcalls(Wavefront& wave);
/// What a failed assert has said in this launch, before its trap. Empty if none has.
const std::string& failed_assertion();
/// Comes after a launch. Prints what it left in `printf_buffer`.
void end_services();

}  // namespace kcts::emu::amdgpu
