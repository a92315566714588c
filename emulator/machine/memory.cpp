#include "emulator/machine/memory.hpp"

#include <link.h>
#include <sys/mman.h>

#include <cstring>
#include <map>
#include <memory>

#include "emulator/machine/host_lock.hpp"
#include "support/error.hpp"

namespace kcts::emu {
namespace {

/// By the start of their lower margin. Never destroyed, as regions may outlive any static.
std::map<const std::byte*, Region*>& regions() {
  static auto& all = *new std::map<const std::byte*, Region*>();
  return all;
}

size_t whole_pages(size_t bytes) {
  constexpr size_t kLargestHostPage = size_t{1} << 16;
  return (bytes / kLargestHostPage + 1) * kLargestHostPage;
}

int enrol_segment_of(dl_phdr_info* module, size_t /*size*/, void* address) {
  for (const auto& segment : std::span(module->dlpi_phdr, module->dlpi_phnum)) {
    const uintptr_t start = module->dlpi_addr + segment.p_vaddr;
    if (segment.p_type != PT_LOAD ||
        reinterpret_cast<uintptr_t>(address) - start >= segment.p_memsz)
      continue;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as integers
    auto* region = new Region(reinterpret_cast<std::byte*>(start), segment.p_memsz);
    region->read_only = (segment.p_flags & PF_W) == 0;
    return 1;
  }
  return 0;
}

}  // namespace

Region::Region(std::string region_name, Space region_space, size_t bytes, size_t first_offset,
               size_t end_offset, Filler filler)
    : name(std::move(region_name)),
      space(region_space),
      bytes_(bytes),
      margin_(whole_pages(2 * bytes + (1 << 20))),
      filler_(std::move(filler)) {
  void* mapping = mmap(nullptr, 2 * margin_ + whole_pages(bytes), PROT_NONE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  start_ = static_cast<std::byte*>(mapping) + margin_;
  if (mapping == MAP_FAILED || mprotect(start_, whole_pages(bytes), PROT_READ | PROT_WRITE) != 0) {
    throw RunError(
        fmt::format("cannot map {} bytes for {}: {}", bytes, name, std::strerror(errno)));
  }
  // A huge page for each scattered touch would make memory follow the size, not the use.
  if (bytes >= 1 << 21) madvise(start_, whole_pages(bytes), MADV_NOHUGEPAGE);
  first = start_ + first_offset;
  end = start_ + end_offset;
  enrol();
}

Region::Region(std::byte* start, size_t bytes, Space region_space)
    : name("a __device__ or __constant__ variable"),
      space(region_space),
      first(start),
      end(start + bytes),
      bytes_(bytes),
      margin_(0),
      start_(start) {
  enrol();
}

void Region::enrol() {
  const HostLock lock;
  regions()[start_ - margin_] = this;
}

Region::~Region() {
  const HostLock lock;
  regions().erase(start_ - margin_);
  if (margin_ > 0) munmap(start_ - margin_, 2 * margin_ + whole_pages(bytes_));
}

Region* Region::at(const void* address) {
  const HostLock lock;
  const auto* byte = static_cast<const std::byte*>(address);
  const auto find = [byte]() -> Region* {
    const auto above = regions().upper_bound(byte);
    if (above == regions().begin()) return nullptr;
    Region* region = std::prev(above)->second;
    return byte < region->start_ + region->bytes_ + region->margin_ ? region : nullptr;
  };
  if (Region* region = find()) return region;
  return dl_iterate_phdr(enrol_segment_of, const_cast<void*>(address)) != 0 ? find() : nullptr;
}

Page& Region::page(const std::byte* address) {
  const size_t number = reinterpret_cast<uintptr_t>(address) / kPageBytes;
  const auto [entry, fresh] = pages_.try_emplace(number);
  Page& page = entry->second;
  if (fresh) {
    page.region = this;
    page.start =
        const_cast<std::byte*>(address) - reinterpret_cast<uintptr_t>(address) % kPageBytes;
    const auto offset = static_cast<size_t>(page.start - start_);
    if (filler_) filler_(offset, {page.start, std::min(kPageBytes, bytes_ - offset)});
  }
  return page;
}

void Region::back(const std::byte* address, size_t count) {
  if (!filler_ || count == 0) return;
  for (size_t done = 0; done < count; done += kPageBytes) page(address + done);
  page(address + count - 1);
}

void Region::back_all() {
  if (bytes_ >= 1 << 21) madvise(start_, whole_pages(bytes_), MADV_HUGEPAGE);
  if (filler_ && pages_.empty()) filler_(0, {start_, bytes_});
  if (!pages_.empty()) back(start_, bytes_);
  filler_ = nullptr;
}

void Region::read(size_t offset, std::span<std::byte> to) const {
  while (!to.empty()) {
    const size_t count = std::min(to.size(), kPageBytes - offset % kPageBytes);
    if (!filler_ || pages_.contains(reinterpret_cast<uintptr_t>(start_ + offset) / kPageBytes)) {
      std::memcpy(to.data(), start_ + offset, count);
    } else {
      filler_(offset, to.first(count));
    }
    offset += count;
    to = to.subspan(count);
  }
}

void Region::refill(std::byte value) {
  partial = unjudgeable = false;
  if (!filler_) {
    std::fill(first, end, value);
    return;
  }
  pages_.clear();
  filler_ = [value, old = filler_, low = static_cast<size_t>(first - start_),
             high = static_cast<size_t>(end - start_)](size_t offset, std::span<std::byte> bytes) {
    if (offset < low || offset + bytes.size() > high) old(offset, bytes);
    for (size_t i = std::max(offset, low); i < std::min(offset + bytes.size(), high); ++i) {
      bytes[i - offset] = value;
    }
  };
}

void Region::apply(const Filler& change) {
  if (!filler_) return change(0, {start_, bytes_});
  for (const auto& [number, page] : pages_) {
    const auto offset = static_cast<size_t>(page.start - start_);
    change(offset, {page.start, std::min(kPageBytes, bytes_ - offset)});
  }
  filler_ = [old = std::move(filler_), change](size_t offset, std::span<std::byte> bytes) {
    old(offset, bytes);
    change(offset, bytes);
  };
}

Filler Region::snapshot() const {
  // By their offsets.
  const auto kept = std::make_shared<std::unordered_map<size_t, std::vector<std::byte>>>();
  const auto keep = [&](size_t offset) {
    (*kept)[offset].assign(start_ + offset, start_ + std::min(offset + kPageBytes, bytes_));
  };
  if (!filler_) {
    for (size_t offset = 0; offset < bytes_; offset += kPageBytes) keep(offset);
  } else if (!read_only) {
    for (const auto& entry : pages_) keep(entry.second.start - start_);
  }
  return [kept, filler = filler_](size_t offset, std::span<std::byte> to) {
    while (!to.empty()) {
      const size_t count = std::min(to.size(), kPageBytes - offset % kPageBytes);
      if (const auto page = kept->find(offset - offset % kPageBytes); page != kept->end()) {
        std::memcpy(to.data(), &page->second[offset % kPageBytes], count);
      } else {
        filler(offset, to.first(count));
      }
      offset += count;
      to = to.subspan(count);
    }
  };
}

void Region::forget_races() {
  for (auto& entry : pages_) entry.second.lines.fill(nullptr);
}

void Region::retire() {
  is_freed = true;
  filler_ = nullptr;
  pages_.clear();
  madvise(start_, whole_pages(bytes_), MADV_DONTNEED);
}

void Region::forget_writes() {
  for (auto& entry : pages_) entry.second.written.clear();
}

}  // namespace kcts::emu
