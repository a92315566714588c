// Address ranges that a program reserves, and maps memory into by itself.
#pragma once

#include "emulator/runtimes/host/calls.hpp"

#pragma GCC visibility push(default)

namespace kcts::emu::host {

inline constexpr size_t kMappingGranularity = size_t{2} << 20;

/// Memory with no address. It is a file, so that other processes can map it too.
struct Backing {
  explicit Backing(int own_file) : file(own_file) {}
  Backing(const Backing&) = delete;
  Backing& operator=(const Backing&) = delete;
  ~Backing();

  const int file;
};

/// Its bytes are zero.
Backing& create_backing(size_t bytes);
Backing& import_backing(int file);
int export_backing(const void* handle);
void release_backing(const void* handle);

void* reserve_addresses(size_t bytes, size_t alignment);
void free_addresses(void* start, size_t bytes);
/// Kernels and copies may use a mapping only once it is made accessible.
void map(void* start, size_t bytes, const void* handle);
void unmap(void* start, size_t bytes);
void set_accessible(void* start, size_t bytes, bool is_accessible);

}  // namespace kcts::emu::host

#pragma GCC visibility pop
