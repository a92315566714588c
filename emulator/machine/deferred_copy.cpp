#include "emulator/machine/deferred_copy.hpp"

namespace kcts::emu {
namespace {

/// Reads in aligned lines, since a filler makes whole elements of a type that is not known here.
class LineReader {
 public:
  static constexpr int64_t kShortestLine = 16;
  static constexpr int64_t kLongestLine = 512;

  LineReader(const Filler& contents, int64_t region_bytes, bool is_dense)
      : contents_(contents), end_(region_bytes), length_(is_dense ? kLongestLine : kShortestLine) {}

  void read(int64_t offset, std::byte* to, int64_t bytes) {
    for (const int64_t end = offset + bytes; offset < end;) {
      if (const int64_t start = offset & -length_; start != start_) {
        start_ = start;
        contents_(start, std::span(line_).first(std::min(length_, end_ - start)));
      }
      const int64_t count = std::min(end, start_ + length_) - offset;
      to = std::copy_n(&line_[offset - start_], count, to);
      offset += count;
    }
  }

 private:
  const Filler& contents_;
  int64_t end_;
  int64_t length_;
  int64_t start_ = -1;
  std::array<std::byte, kLongestLine> line_{};
};

/// A change to the bytes of the destination. Offsets are from the starts of the regions.
struct Copier {
  void operator()(size_t offset, std::span<std::byte> bytes) const {
    const bool is_dense = axes.empty() || axes.back().from_stride <= element_bytes;
    LineReader reader(source, source_bytes, is_dense);
    copy(0, to - static_cast<int64_t>(offset), from, bytes, reader);
  }

  /// `place` is in `bytes`, or before them.
  void copy(size_t depth, int64_t place, int64_t origin, std::span<std::byte> bytes,
            LineReader& reader) const {
    const int64_t room = std::ssize(bytes) - place;
    const int64_t skipped = std::max<int64_t>(-place, 0);
    if (depth == axes.size()) {
      const int64_t count = std::min(element_bytes, room) - skipped;
      if (count > 0) reader.read(origin + skipped, &bytes[place + skipped], count);
      return;
    }
    const auto [size, to_stride, from_stride] = axes[depth];
    for (int64_t i = skipped / to_stride; i < size && i * to_stride < room; ++i) {
      copy(depth + 1, place + i * to_stride, origin + i * from_stride, bytes, reader);
    }
  }

  Filler source;
  int64_t source_bytes;
  int64_t to;
  int64_t from;
  int64_t element_bytes;
  std::vector<CopiedAxis> axes;
};

}  // namespace

void defer_copy(Region& to, const Region& from, const StridedCopy& copy) {
  to.apply(Copier{from.snapshot(), static_cast<int64_t>(from.bytes()), copy.to - to.start(),
                  copy.from - from.start(), copy.element_bytes, copy.axes});
  to.may_hold_pointers |= from.may_hold_pointers;
}

void defer_fill(Region& region, const std::byte* first, std::byte value, size_t bytes) {
  const auto low = static_cast<size_t>(first - region.start());
  region.apply([low, high = low + bytes, value](size_t offset, std::span<std::byte> to) {
    const auto at = [&](size_t place) {
      return to.data() + (std::clamp(place, offset, offset + to.size()) - offset);
    };
    std::fill(at(low), at(high), value);
  });
}

bool try_deferring_copy(void* to, const void* from, size_t bytes) {
  if (bytes < kLeastDeferredBytes) return false;
  const StridedCopy copy{static_cast<std::byte*>(to),
                         static_cast<const std::byte*>(from),
                         static_cast<int64_t>(bytes),
                         {}};
  Region* target = Region::at(to);
  const Region* source = Region::at(from);
  if (target == nullptr || !target->holds(copy.to, bytes) || target->read_only) return false;
  if (source == nullptr || !source->holds(copy.from, bytes) || source->partial) return false;
  defer_copy(*target, *source, copy);
  return true;
}

}  // namespace kcts::emu
