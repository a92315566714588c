#include "emulator/runtimes/host/virtual_memory.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include "emulator/machine/memory.hpp"
#include "emulator/runtimes/host/handles.hpp"
#include "emulator/runtimes/host/memory.hpp"

namespace kcts::emu::host {
namespace {

constexpr int kUnbacked = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;

struct Reservation {
  struct Mapping {
    size_t bytes;
    bool is_accessible;
  };

  /// One access may span neighbouring mappings, so they share a region.
  void make_regions() {
    regions.clear();
    for (const auto& [start, mapping] : mappings) {
      if (!mapping.is_accessible) continue;
      std::byte* first = start;
      if (!regions.empty() && regions.back()->end == start) {
        first = regions.back()->first;
        regions.pop_back();
      }
      regions.push_back(
          std::make_unique<Region>(first, start + mapping.bytes - first, Region::Space::global));
      regions.back()->name = "mapped memory";
    }
  }

  /// Those that make up exactly this range.
  std::vector<std::byte*> mappings_of(std::byte* start, size_t count) {
    std::vector<std::byte*> starts;
    std::byte* at = start;
    for (; at < start + count && mappings.contains(at); at += mappings[at].bytes)
      starts.push_back(at);
    expect(at == start + count);
    return starts;
  }

  std::span<std::byte> addresses;  // with the room that aligning them took
  size_t bytes;
  std::map<std::byte*, Mapping> mappings = {};
  std::vector<std::unique_ptr<Region>> regions = {};
};

/// By their starts. Never destroyed, as programs free memory while they exit.
std::map<std::byte*, Reservation>& reservations() {
  static auto& all = *new std::map<std::byte*, Reservation>();
  return all;
}

void expect_granular(size_t bytes) { expect(bytes > 0 && bytes % kMappingGranularity == 0); }

Reservation& reservation_of(std::byte* start, size_t bytes) {
  expect_granular(bytes);
  const auto above = reservations().upper_bound(start);
  expect(above != reservations().begin());
  auto& [first, reservation] = *std::prev(above);
  const auto offset = static_cast<size_t>(start - first);
  expect(offset % kMappingGranularity == 0 && offset < reservation.bytes &&
         bytes <= reservation.bytes - offset);
  return reservation;
}

Backing& backing_of(const void* handle) {
  return Handles<Backing>::at(handle, Error::invalid_value);
}

}  // namespace

Backing::~Backing() { close(file); }

Backing& create_backing(size_t bytes) {
  expect_granular(bytes);
  expect(bytes <= free_device_bytes(), Error::out_of_memory);
  auto backing = std::make_unique<Backing>(memfd_create("kcts", MFD_CLOEXEC));
  expect(ftruncate(backing->file, static_cast<off_t>(bytes)) == 0, Error::out_of_memory);
  return Handles<Backing>::add(backing.release());
}

Backing& import_backing(int file) {
  const int copy = dup(file);
  expect(copy >= 0);
  return Handles<Backing>::add(new Backing(copy));
}

int export_backing(const void* handle) {
  const int copy = dup(backing_of(handle).file);
  expect(copy >= 0, Error::out_of_memory);
  return copy;
}

void release_backing(const void* handle) { Handles<Backing>::erase(handle, Error::invalid_value); }

void* reserve_addresses(size_t bytes, size_t alignment) {
  expect_granular(bytes);
  expect((alignment & (alignment - 1)) == 0);
  alignment = std::max(alignment, kMappingGranularity);
  size_t room = 0;
  expect(!__builtin_add_overflow(bytes, alignment, &room), Error::out_of_memory);
  void* start = mmap(nullptr, room, PROT_NONE, kUnbacked, -1, 0);
  expect(start != MAP_FAILED, Error::out_of_memory);
  const std::span addresses(static_cast<std::byte*>(start), room);
  std::align(alignment, bytes, start, room);
  reservations().emplace(static_cast<std::byte*>(start), Reservation{addresses, bytes});
  return start;
}

void free_addresses(void* start, size_t bytes) {
  auto* first = static_cast<std::byte*>(start);
  const Reservation& reservation = reservation_of(first, bytes);
  expect(reservation.bytes == bytes && reservation.mappings.empty());
  munmap(reservation.addresses.data(), reservation.addresses.size());
  reservations().erase(first);
}

void map(void* start, size_t bytes, const void* handle) {
  auto* first = static_cast<std::byte*>(start);
  auto& mappings = reservation_of(first, bytes).mappings;
  for (const auto& [other, mapping] : mappings)
    expect(other >= first + bytes || other + mapping.bytes <= first);
  const int file = backing_of(handle).file;
  expect(lseek(file, 0, SEEK_END) >= static_cast<off_t>(bytes));
  expect(mmap(start, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file, 0) != MAP_FAILED);
  mappings[first] = {bytes, false};
}

void unmap(void* start, size_t bytes) {
  auto* first = static_cast<std::byte*>(start);
  Reservation& reservation = reservation_of(first, bytes);
  for (std::byte* each : reservation.mappings_of(first, bytes)) reservation.mappings.erase(each);
  reservation.make_regions();
  expect(mmap(start, bytes, PROT_NONE, kUnbacked | MAP_FIXED, -1, 0) != MAP_FAILED);
}

void set_accessible(void* start, size_t bytes, bool is_accessible) {
  auto* first = static_cast<std::byte*>(start);
  Reservation& reservation = reservation_of(first, bytes);
  for (std::byte* each : reservation.mappings_of(first, bytes))
    reservation.mappings[each].is_accessible = is_accessible;
  reservation.make_regions();
}

}  // namespace kcts::emu::host
