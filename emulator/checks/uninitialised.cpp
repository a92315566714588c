#include "emulator/checks/uninitialised.hpp"

#include <algorithm>

#include "emulator/machine/wording.hpp"

namespace kcts::emu {
namespace {

constexpr size_t kMostOpenReads = 4 * size_t{kMostThreads};

void report(Machine& machine, const Access& access, int thread) {
  if (machine.findings.has(Kind::uninitialised_shared)) return;
  machine.findings.add(Kind::uninitialised_shared,
                       describe(access.kind, access.bytes, *access.page->region, access.address) +
                           ", which this block has not written",
                       machine.place(access.pc, machine.block.index, thread));
}

/// Where the type is not known: padding aligns a field, so a gap is narrower than the widest field.
bool has_only_narrow_gaps(const Access& access) {
  const Page& page = *access.page;
  size_t widest_field = 0;
  size_t widest_gap = 0;
  size_t field = 0;
  size_t gap = 0;
  for (size_t at = access.offset(); at < access.offset() + access.bytes; ++at) {
    const bool is_written = page.written.contains(at, 1);
    field = !is_written ? 0 : page.store_starts.contains(at, 1) ? 1 : field + 1;
    gap = is_written ? 0 : gap + 1;
    widest_field = std::max(widest_field, field);
    widest_gap = std::max(widest_gap, gap);
  }
  return page.written.contains(access.offset(), 1) &&
         widest_gap < std::min<size_t>(widest_field, 8);
}

}  // namespace

void UninitialisedCheck::on_page(Machine& /*machine*/, const Access& access) {
  Page& page = *access.page;
  if (page.region->space != Region::Space::shared) return;
  page.written.clear();
  page.store_starts.clear();
  std::fill(page.start, page.end(), kPoison);
}

void UninitialisedCheck::on_unwritten(Machine& machine, Access access) {
  if (machine.findings.has(Kind::uninitialised_shared)) return;
  const Region& region = *access.page->region;
  Read read{access, machine.thread, {}, {}};
  bool has_defined = false;
  for (size_t i = 0; i < access.bytes; ++i) {
    const bool is_written = access.page->written.contains(access.offset() + i, 1);
    has_defined |= is_written;
    if (!is_written && !region.is_padding(access.address + i)) read.undefined.push_back(i);
  }
  const bool is_read = access.kind == AccessKind::read;
  if (is_read && (read.undefined.empty() || has_only_narrow_gaps(access))) return;
  // Lanes in lockstep may be about to write it, which is not modelled.
  const bool may_be_early = machine.is_amd && access.semantics.order == Order::volatile_access;
  if (!may_be_early && !(is_read && has_defined)) return report(machine, access, machine.thread);
  if (!may_be_early) read.value.assign(access.address, access.address + access.bytes);
  reads_.push_back(std::move(read));
  machine.front_end->await_store();  // a copy's store may have been announced before its read
  if (reads_.size() > kMostOpenReads) report_uncopied(machine);
}

void UninitialisedCheck::on_stored(Machine& /*machine*/, int thread) {
  const auto is_copied = [&](const Read& read) {
    return read.thread == thread && !read.value.empty() &&
           last_store_.data() != read.access.address && std::ranges::equal(read.value, last_store_);
  };
  const auto read = std::ranges::find_if(reads_, is_copied);
  if (read == reads_.end()) return;
  if (Region& to = *Region::at(last_store_.data()); to.space == Region::Space::shared) {
    for (const size_t i : read->undefined) {
      Page& page = to.page(&last_store_[i]);
      page.written.erase(&last_store_[i] - page.start, 1);
    }
  }
  reads_.erase(read);
}

void UninitialisedCheck::report_uncopied(Machine& machine) {
  if (!reads_.empty()) report(machine, reads_[0].access, reads_[0].thread);
  reads_.clear();
}

}  // namespace kcts::emu
