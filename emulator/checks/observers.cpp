#include "emulator/checks/observers.hpp"

namespace kcts::emu {

void Observers::tell_launch(Machine& machine) {
  pages_.clear();  // the host may have freed regions since the last
  tell([&](auto& each) { each.on_launch(machine); });
}

void Observers::tell_uncached(Machine& machine, Access access) {
  Region& region = BoundsCheck::locate(machine, access);
  for (const std::byte* end = access.address + access.bytes; access.address < end;) {
    const PageCache::Window window = pages_.open(region, access.address);
    access.page = window.page;
    access.bytes = std::min(end, window.end) - access.address;
    tell_within_page(machine, access);
    access.address += access.bytes;
  }
}

void Observers::tell_page(Machine& machine, Access access) {
  tell([&](auto& each) { each.on_page(machine, access); });
  Page& page = *access.page;
  page.last_block = machine.block_serial;
  if (page.region->space == Region::Space::shared) machine.block.shared_pages.push_back(&page);
}

}  // namespace kcts::emu
