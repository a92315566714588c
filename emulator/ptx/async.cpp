#include "emulator/ptx/async.hpp"

#include "emulator/ptx/warp.hpp"
#include "emulator/waves/reached_memory.hpp"

namespace kcts::emu::ptx {
namespace {

constexpr uint32_t kMatrixPieceBytes = 16;
constexpr int kTickets = UINT16_MAX;  // from 1

}  // namespace

void TransferGroups::add(const Transfer& transfer) {
  transfer.memory->begin(transfer);
  open_.push_back(transfer);
}

std::vector<Transfer> TransferGroups::take_older(size_t most_pending) {
  std::vector<Transfer> older;
  const auto end = groups_.end() - static_cast<ptrdiff_t>(std::min(most_pending, groups_.size()));
  for (auto group = groups_.begin(); group != end; ++group)
    older.insert(older.end(), group->begin(), group->end());
  groups_.erase(groups_.begin(), end);
  return older;
}

std::vector<Transfer> TransferGroups::take_all() {
  std::vector<Transfer> all = std::exchange(open_, {});
  for (std::vector<Transfer>& group : groups_) {
    all.insert(all.end(), group.begin(), group.end());
    group.clear();
  }
  return all;
}

const Transfer* TransferGroups::oldest() const {
  for (const std::vector<Transfer>& group : groups_) {
    if (!group.empty()) return group.data();
  }
  return open_.empty() ? nullptr : open_.data();
}

void complete(Warp& warp, int lane, const std::vector<Transfer>& transfers) {
  const Accessor accessor{warp.executor, warp.thread(lane), warp.pc};
  for (const Transfer& transfer : transfers) accessor.complete(transfer);
}

void AsyncWork::clear() {
  lanes_.clear();
  matrices_ = {};
}

void AsyncWork::check_exit(const Warp& warp) const {
  for_each_lane(lanes_.empty() ? 0 : warp.active, [&](int lane) {
    const Transfer* store = lanes_[lane].bulk_copies.oldest();
    if (store == nullptr || warp.machine.findings.has(Kind::missing_wait)) return;
    warp.machine.findings.add(
        Kind::missing_wait, "a thread exits before the wait for its bulk store from shared memory",
        warp.machine.place(store->pc, warp.machine.block.index, warp.thread(lane)));
  });
}

std::vector<AsyncWork::Lane>& AsyncWork::lanes() {
  lanes_.resize(kLanes);
  return lanes_;
}

Reached AsyncWork::read_for_matrix(Warp& warp, uint32_t address) {
  const Reached piece =
      warp.reach(Space::shared, warp.first_lane(), address, kMatrixPieceBytes, AccessKind::read);
  matrices_.add({&warp.block.shared, address, kMatrixPieceBytes, false, warp.pc});
  return piece;
}

bool AsyncWork::is_pending(uint16_t ticket) const {
  const size_t age = (open_ticket_ - ticket + kTickets) % kTickets;
  return ticket != 0 && age <= matrices_.pending();
}

void AsyncWork::commit_matrices() {
  matrices_.commit();
  open_ticket_ = open_ticket_ % kTickets + 1;
}

void AsyncWork::wait_for_matrices(Warp& warp, size_t most_pending) {
  complete(warp, warp.first_lane(), matrices_.take_older(most_pending));
  // Or else a ticket that has been served could come round again.
  for (Shadow& shadow : warp.paths.frame().shadows) {
    if (shadow.ticket != 0 && !is_pending(shadow.ticket)) shadow.ticket = 0;
  }
}

}  // namespace kcts::emu::ptx
