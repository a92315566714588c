#include "emulator/machine/block.hpp"

#include <algorithm>

namespace kcts::emu {

int source_lane(const WaveCall& call, int lane) {
  const int first = lane & ~(call.width - 1);
  const int end = first + call.width;
  const int64_t delta = static_cast<unsigned>(call.operand);
  switch (call.op) {
    case WaveOp::index:
      return first + (call.operand & (call.width - 1));
    case WaveOp::up:
      return lane - delta >= first ? static_cast<int>(lane - delta) : lane;
    case WaveOp::down:
      return lane + delta < end ? static_cast<int>(lane + delta) : lane;
    case WaveOp::butterfly:
      return (lane ^ delta) < end ? static_cast<int>(lane ^ delta) : lane;
    default:
      return lane;
  }
}

PausedBlock::PausedBlock(Block block) : block_(std::move(block)) {
  for (Page* page : block_.shared_pages) {
    pages_.push_back({*page, {page->start, page->end()}});
    page->lines.fill(nullptr);
  }
}

Block PausedBlock::resume() && {
  for (size_t i = 0; i < pages_.size(); ++i) {
    Page& page = *block_.shared_pages[i];
    page = pages_[i].state;
    std::ranges::copy(pages_[i].bytes, page.start);
  }
  return std::move(block_);
}

}  // namespace kcts::emu
