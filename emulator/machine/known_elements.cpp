#include "emulator/machine/known_elements.hpp"

#include <cstring>

namespace kcts::emu {
namespace {

size_t offset_in_page(const std::byte* address) {
  return reinterpret_cast<uintptr_t>(address) % kPageBytes;
}

/// The part of a page that a tensor has.
struct PagePart {
  Page* page;
  size_t first;
  size_t end;
};

/// Of the pages that have contents, in order.
std::vector<PagePart> parts_of(const TensorBytes& tensor) {
  std::vector<PagePart> parts;
  for (const auto& [number, page] : tensor.region.pages()) {
    const std::byte* first = std::max(page.start, tensor.first);
    const std::byte* end = std::min(page.start + kPageBytes, tensor.first + tensor.bytes);
    if (first >= end) continue;
    parts.push_back({&tensor.region.page(page.start), static_cast<size_t>(first - page.start),
                     static_cast<size_t>(end - page.start)});
  }
  std::ranges::sort(parts, {}, [](const PagePart& part) { return part.page->start; });
  return parts;
}

template <class Visit>
void for_each_known(const TensorBytes& tensor, const std::vector<PagePart>& parts, Visit visit) {
  const auto width = static_cast<size_t>(tensor.element_bytes);
  for (const PagePart& part : parts) {
    part.page->written.for_each([&](size_t at) {
      if (at >= part.first && at + width <= part.end && ((at - part.first) & (width - 1)) == 0 &&
          part.page->written.contains(at, width)) {
        visit(part.page->start + at - tensor.first);
      }
    });
  }
}

}  // namespace

size_t find_known(const TensorBytes& tensor, std::span<int64_t> offsets) {
  const std::vector<PagePart> parts = parts_of(tensor);
  size_t total = 0;
  for_each_known(tensor, parts, [&](int64_t) { ++total; });
  size_t count = 0;
  size_t share = 0;
  for_each_known(tensor, parts, [&](int64_t offset) {
    share += std::min(offsets.size(), total);
    if (share < total) return;
    share -= total;
    offsets[count++] = offset;
  });
  return count;
}

void read_elements(const TensorBytes& tensor, std::span<const int64_t> offsets, std::byte* to,
                   bool* are_known) {
  const Region& region = tensor.region;
  const auto width = static_cast<size_t>(tensor.element_bytes);
  std::array<std::byte, 16> line{};  // a filler makes whole elements, perhaps of a wider type
  for (size_t i = 0; i < offsets.size(); ++i) {
    const std::byte* address = tensor.first + offsets[i];
    if (region.partial) {
      const auto page = region.pages().find(reinterpret_cast<uintptr_t>(address) / kPageBytes);
      are_known[i] &= page != region.pages().end() &&
                      page->second.written.contains(offset_in_page(address), width);
    }
    const auto at = static_cast<size_t>(address - region.start());
    const size_t start = at - at % line.size();
    region.read(start, std::span(line).first(std::min(line.size(), region.bytes() - start)));
    std::memcpy(to + i * width, &line[at - start], width);
  }
}

void write_only_known(const TensorBytes& tensor, std::span<const int64_t> offsets,
                      const std::byte* from) {
  const auto width = static_cast<size_t>(tensor.element_bytes);
  for (const auto& [page, first, end] : parts_of(tensor)) page->written.erase(first, end - first);
  tensor.region.partial = true;
  for (size_t i = 0; i < offsets.size(); ++i) {
    std::byte* address = tensor.first + offsets[i];
    tensor.region.page(address).written.insert(offset_in_page(address), width);
    std::memcpy(address, from + i * width, width);
  }
}

}  // namespace kcts::emu
