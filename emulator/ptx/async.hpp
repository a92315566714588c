// Work that a warp has begun and not yet waited for. Its data moves at once, but its bytes and
// registers are marked until the wait, so that a use before it is seen.
#pragma once

#include <array>
#include <utility>
#include <vector>

#include "emulator/ptx/registers.hpp"
#include "emulator/waves/shared_memory.hpp"

namespace kcts::emu::ptx {

class Warp;

/// Transfers in groups, which complete in order.
class TransferGroups {
 public:
  /// Also marks its bytes.
  void add(const Transfer& transfer);
  void commit() { groups_.push_back(std::exchange(open_, {})); }
  /// Takes the transfers of all but the latest `most_pending` groups.
  std::vector<Transfer> take_older(size_t most_pending);
  /// The groups stay, empty.
  std::vector<Transfer> take_all();
  /// Null if all have been waited for.
  [[nodiscard]] const Transfer* oldest() const;
  [[nodiscard]] size_t pending() const { return groups_.size(); }

 private:
  std::vector<Transfer> open_;
  std::vector<std::vector<Transfer>> groups_;
};

/// They count as this lane's accesses until now.
void complete(Warp& warp, int lane, const std::vector<Transfer>& transfers);

class AsyncWork {
 public:
  void clear();
  /// Reports a bulk store of an active lane that may outlive the shared memory it reads.
  void check_exit(const Warp& warp) const;

  // wgmma.

  /// Reads 16 aligned bytes of the block's shared memory, which nothing may write until the wait.
  /// The result's taints are for Warp::taint_at.
  Reached read_for_matrix(Warp& warp, uint32_t address);
  /// What a wgmma leaves in the shadows of its results.
  [[nodiscard]] uint16_t matrix_ticket() const { return open_ticket_; }
  [[nodiscard]] bool is_pending(uint16_t ticket) const;
  void commit_matrices();
  void wait_for_matrices(Warp& warp, size_t most_pending);

  // cp.async, and cp.async.bulk. Each lane has groups of its own.
  TransferGroups& copies(int lane) { return lanes()[lane].copies; }
  TransferGroups& bulk_copies(int lane) { return lanes()[lane].bulk_copies; }

 private:
  struct Lane {
    TransferGroups copies;
    TransferGroups bulk_copies;
  };

  std::vector<Lane>& lanes();

  std::vector<Lane> lanes_;  // empty until one is used
  TransferGroups matrices_;
  uint16_t open_ticket_ = 1;
};

}  // namespace kcts::emu::ptx
