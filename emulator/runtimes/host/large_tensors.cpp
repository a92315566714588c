// The C functions of kcts_emu/pytorch/sampled/memory.py, which says what each is for.
#include "emulator/machine/deferred_copy.hpp"
#include "emulator/machine/host_lock.hpp"
#include "emulator/machine/known_elements.hpp"
#include "emulator/runtimes/context.hpp"
#include "emulator/runtimes/host_access.hpp"

namespace kcts::emu::host {
namespace {

struct Span {
  std::byte* first;
  int64_t bytes;
  int64_t element_bytes;
};

/// Of a span that kcts_emu_may_use has admitted.
TensorBytes tensor_of(const Span& span) {
  return {*Region::at(span.first), span.first, span.bytes, span.element_bytes};
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

bool kcts_emu_is_partial(const void* address) {
  const Region* region = Region::at(address);
  return region != nullptr && region->partial;
}

bool kcts_emu_may_use(const char* name, const Span* span, bool writing) {
  const HostLock lock;
  const Region* region = Region::at(span->first);
  if (region == nullptr) return false;
  if (region->holds(span->first, span->bytes) && !(writing && region->read_only)) return true;
  return prepare_for_host({name, nullptr}, span->first, span->bytes, writing);  // for its finding
}

void kcts_emu_defer_copy(const Span* to, const Span* from, const CopiedAxis* axes, size_t count) {
  const HostLock lock;
  Region& region = tensor_of(*to).region;
  defer_copy(region, tensor_of(*from).region,
             {to->first, from->first, to->element_bytes, {axes, axes + count}});
  int64_t bytes = to->element_bytes;
  for (const CopiedAxis& axis : std::span(axes, count)) bytes *= axis.size;
  if (bytes == region.end - region.first) region.partial = region.unjudgeable = false;
}

size_t kcts_emu_find_known(const Span* span, int64_t* offsets, size_t room) {
  const HostLock lock;
  return find_known(tensor_of(*span), {offsets, room});
}

void kcts_emu_read_elements(const Span* span, const int64_t* offsets, size_t count, std::byte* to,
                            bool* are_known) {
  const HostLock lock;
  read_elements(tensor_of(*span), {offsets, count}, to, are_known);
}

void kcts_emu_write_only_known(const Span* span, const int64_t* offsets, size_t count,
                               const std::byte* from) {
  const HostLock lock;
  write_only_known(tensor_of(*span), {offsets, count}, from);
  Context::current().machine.was_sampled = true;
}

}  // extern "C"
#pragma GCC visibility pop

}  // namespace kcts::emu::host
