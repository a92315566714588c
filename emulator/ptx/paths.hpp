// Where a warp's lanes are in the code. They are independent: a branch parts them, the earliest of
// those that can run goes first, and lanes that come to the same step go on together.
#pragma once

#include "emulator/ptx/frame.hpp"
#include "emulator/waves/polls.hpp"

namespace kcts::emu::ptx {

class Paths {
 public:
  explicit Paths(Warp& warp) : warp_(warp) {}

  void begin(const Routine& entry);
  void run();

  // From a step, for the active lanes.

  void jump(const Step* to) {
    next_ = to;
    if (reinterpret_cast<uintptr_t>(to) >= horizon_) [[unlikely]]
      suspend();
  }
  void branch(Mask taken, const Step* to, const Step* otherwise);
  /// These lanes go to a later step, and the others go on.
  void skip(Mask lanes, const Step* to);
  /// Jumps back to the top of a loop.
  void repeat(const Step* to);
  /// The lanes that `lanes` leaves out stay active.
  void call(Mask lanes, const Routine& callee, const Frame::Arguments& arguments);
  /// Returns from a function, or exits from the kernel.
  void leave();
  void exit();

  /// They go on with the next step once they are runnable again.
  void park(uint64_t Wave::* state);
  /// Lets other warps run.
  void yield();
  /// Lets other lanes and warps run, as these wait for one of them.
  void rest(bool is_for_blocks, bool is_certain);
  /// Likewise, and then runs this step again.
  void retry();
  void note(const Poll& poll);
  /// A wait has ended well.
  void note_progress();

  [[nodiscard]] Frame& frame() const { return *frame_; }
  /// Null unless a frame has this local address.
  [[nodiscard]] Frame* frame_at(uint32_t address) const;
  /// Tells the step that comes next from all others, by whichever calls it was reached.
  [[nodiscard]] uint64_t place() const {
    return frame_->place ^ reinterpret_cast<uintptr_t>(next_);
  }

 private:
  struct Path {
    Mask lanes;
    Frame* frame;
    const Step* next;
  };

  static bool is_earlier(Path a, Path b);
  bool choose();
  void suspend();
  void spend_fuel();
  /// Other lanes of the warp go first.
  void stand_aside();
  [[nodiscard]] int first_thread() const;
  Frame& frame_for(const Routine& callee);
  static void pass(Frame& callee, Mask lanes, bool is_back);

  Warp& warp_;
  Frame* frame_ = nullptr;
  const Step* next_ = nullptr;
  uintptr_t horizon_ = 0;  // from this step on, other lanes may be earlier
  std::vector<Path> others_;
  std::vector<std::unique_ptr<Frame>> frames_;
  Mask resting_ = 0;
  bool has_yielded_ = false;
  Polls polls_;
};

}  // namespace kcts::emu::ptx
