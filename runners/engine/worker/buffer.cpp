#include "runners/engine/worker/buffer.hpp"

#include "runners/engine/tensors/dlpack.hpp"
#include "support/mix.hpp"

namespace kcts {
namespace {

constexpr Index kGuardBytes = 512;
constexpr Index kEnoughOutliers = 4096;

/// Of Memory::kPieceBytes.
uint64_t digest_of(const std::byte* piece) {
  constexpr size_t kPart = size_t{1} << 18;
  uint64_t digest = 0;
#pragma omp parallel for reduction(+ : digest)
  for (size_t first = 0; first < Memory::kPieceBytes; first += kPart) {
    digest +=
        mix(std::hash<std::string_view>()({reinterpret_cast<const char*>(piece + first), kPart}),
            first);
  }
  return digest;
}

/// Leaves one finding, with the symptoms of all.
void keep_first(std::vector<Finding>& findings) {
  for (; findings.size() > 1; findings.pop_back()) {
    findings.front().symptoms.merge(findings.back().symptoms);
  }
}

}  // namespace

Buffer::Buffer(Device& device, std::string name, Tensor tensor, Layout layout, bool is_input,
               std::byte poison)
    : name_(std::move(name)),
      tensor_(std::move(tensor)),
      shape_(tensor_.shape()),
      strides_(layout.strides()),
      layout_(std::move(layout)),
      is_input_(is_input),
      width_(format_of(tensor_.dtype()).bytes),
      lead_(kGuardBytes / width_ + layout_.shift()),
      slots_(lead_ + layout_.extent() + kGuardBytes / width_),
      poison_bits_(static_cast<Bits>(poison) * 0x0101010101010101ULL >> (64 - 8 * width_)) {
  const auto bytes = [&](Index slots) { return static_cast<size_t>(slots * width_); };
  memory_ = device.allocate(
      {.name = name_,
       .bytes = bytes(slots_),
       .usable = {bytes(lead_), bytes(lead_ + layout_.extent())},
       .filler = [this](size_t offset, std::span<std::byte> to) { fill(offset, to); },
       .read_only = is_input,
       .progression = progression()});
}

kcts_tensor Buffer::describe(DLDevice device) {
  return {name_.c_str(),
          {memory_->address() + lead_ * width_, device, static_cast<int>(shape_.size()),
           dlpack_type(tensor_.dtype()), shape_.data(), strides_.data(), 0}};
}

std::optional<Progression> Buffer::progression() const {
  const auto poison = static_cast<uint32_t>((poison_bits_ & 0xFF) * 0x01010101);
  if (!is_input_)
    return Progression{{0, slots_ * width_ / sizeof poison * sizeof poison}, poison, 0};
  const std::optional<Bits> first = tensor_.counts_from();
  if (!first || width_ != sizeof poison || !layout_.is_dense()) return std::nullopt;
  return Progression{{lead_ * sizeof poison, (lead_ + layout_.extent()) * sizeof poison},
                     static_cast<uint32_t>(*first),
                     1};
}

template <class Visit>
void Buffer::for_each_run(Index first, Index end, Visit visit) const {
  const Index inner_first = std::clamp(lead_, first, end);
  const Index inner_end = std::clamp(lead_ + layout_.extent(), first, end);
  visit(first, Slice{Layout::kGap, inner_first - first});
  layout_.for_each(inner_first - lead_, inner_end - lead_,
                   [&](Index position, Slice slice) { visit(position + lead_, slice); });
  visit(inner_end, Slice{Layout::kGap, end - inner_end});
}

void Buffer::write_initial(Slice slice, std::byte* to) const {
  if (is_input_ && slice.first != Layout::kGap) return tensor_.read(slice, to);
  std::memset(to, static_cast<int>(poison_bits_ & 0xFF), slice.count * width_);
}

void Buffer::write_line(Slice line, Index spacing, std::byte* to) const {
  if (spacing == 1) return tensor_.read(line, to);
  constexpr Index kPart = 256;
  std::array<std::byte, kPart * sizeof(Bits)> part;
  for (Index done = 0; done < line.count; done += kPart) {
    tensor_.read(line.part(done, kPart), part.data());
    for (Index i = 0; i < std::min(kPart, line.count - done); ++i)
      store_bits(to + (done + i) * spacing * width_, width_, load_bits(&part[i * width_], width_));
  }
}

void Buffer::check_unchanged(Index slot, Slice slice, const std::byte* bytes,
                             Judgement& judgement) const {
  const bool gap = slice.first == Layout::kGap;
  std::array<std::byte, kLongestSlice * sizeof(Bits)> initial;
  for (Index done = 0; done < slice.count; done += kLongestSlice) {
    Slice part = slice.part(done, kLongestSlice);
    if (gap) part.first = Layout::kGap;
    write_initial(part, initial.data());
    const std::byte* now = bytes + done * width_;
    if (std::memcmp(now, initial.data(), part.count * width_) == 0) continue;
    const Index i =
        (std::mismatch(now, now + part.count * width_, initial.data()).first - now) / width_;
    judgement.findings.push_back(stray_write(slot + done + i, gap ? Layout::kGap : part.at(i)));
    return keep_first(judgement.findings);
  }
}

void Buffer::fill(size_t offset, std::span<std::byte> bytes) {
  constexpr Index kPiece = 1 << 16;
  const Index first = static_cast<Index>(offset) / width_;
  const Index count = std::ssize(bytes) / width_;
  const auto fill_piece = [&](Index start) {
    const Index end = std::min(start + kPiece, count);
    if (!is_input_ || !layout_.is_dense() || first + start < lead_ ||
        first + end > lead_ + layout_.extent())
      write_initial({Layout::kGap, end - start}, &bytes[start * width_]);
    if (!is_input_) return;
    const Index origin = first - lead_;
    layout_.for_each_line(std::max<Index>(origin + start, 0),
                          std::min(origin + end, layout_.extent()),
                          [&](Index position, Slice line, Index spacing) {
                            write_line(line, spacing, &bytes[(position - origin) * width_]);
                          });
  };
  if (count <= kPiece) return fill_piece(0);  // as when the emulator backs a page, on a small stack
#pragma omp parallel for schedule(static)
  for (Index start = 0; start < count; start += kPiece) fill_piece(start);
  for (size_t at = 0; is_input_ && at + Memory::kPieceBytes <= bytes.size();
       at += Memory::kPieceBytes) {
    digests_[static_cast<Index>(offset + at) / width_] = digest_of(&bytes[at]);
  }
}

Finding Buffer::stray_write(Index slot, Index element) const {
  const Index position = slot - lead_;
  std::string what =
      fmt::format("a gap between the elements of {}, {} from its start", name_, position);
  if (element != Layout::kGap) what = "the input " + element_name(name_, shape_, element);
  if (position < 0) what = fmt::format("memory {} elements before {}", -position, name_);
  if (position >= layout_.extent()) {
    what = fmt::format("memory {} elements past the last of {}", position - layout_.extent() + 1,
                       name_);
  }
  const char* place = element != Layout::kGap                        ? "input"
                      : position < 0 || position >= layout_.extent() ? "guard"
                                                                     : "gap";
  return {Kind::stray_write, what + " was changed", {symptom(name_, place)}};
}

std::vector<ByteRange> Buffer::worth_reading() const {
  std::optional<std::vector<ByteRange>> ranges = is_sparse() ? memory_->touched() : std::nullopt;
  if (!ranges) return memory_->judgeable();
  for_each_run(0, slots_, [&](Index slot, Slice slice) {
    if (slice.first == Layout::kGap) return;
    ranges->push_back(
        {static_cast<size_t>(slot * width_), static_cast<size_t>((slot + slice.count) * width_)});
  });
  std::ranges::sort(*ranges, {}, &ByteRange::first);
  for (size_t i = 1; i < ranges->size(); ++i) {  // so that no element is judged twice
    ByteRange& range = (*ranges)[i];
    range.first = std::max(range.first, (*ranges)[i - 1].end);
    range.end = std::max(range.first, range.end);
  }
  return *ranges;
}

Judgement Buffer::inspect(const OutputJudge* judge) {
  OutputJudge::Tally total;
  const Index slots_a_piece = static_cast<Index>(Memory::kPieceBytes) / width_;
  for (const ByteRange range : worth_reading()) {
    const Index range_end = static_cast<Index>(range.end) / width_;
    // A failure is certain after one bad piece, and the rest could take minutes.
    for (Index first = ceil_div(static_cast<Index>(range.first), width_);
         first < range_end && total.wrong < slots_a_piece / 64 &&
         total.outliers < kEnoughOutliers && total.judgement.findings.empty();
         first += slots_a_piece) {
      const Index count = std::min(slots_a_piece, range_end - first);
      const std::byte* bytes = memory_
                                   ->read({static_cast<size_t>(first * width_),
                                           static_cast<size_t>((first + count) * width_)})
                                   .data();
      if (count == slots_a_piece && digests_.contains(first) && digests_[first] == digest_of(bytes))
        continue;
      tally_in_parallel(count, total, [&](Index from, Index to, OutputJudge::Tally& tally) {
        for_each_run(first + from, first + to, [&](Index slot, Slice slice) {
          const std::byte* got = bytes + (slot - first) * width_;
          if (judge != nullptr && slice.first != Layout::kGap)
            return judge->judge(slice, got, tally);
          check_unchanged(slot, slice, got, tally.judgement);
        });
      });
      if (judge != nullptr) judge->confirm(total);
    }
  }
  keep_first(total.judgement.findings);
  return judge == nullptr ? total.judgement : judge->conclude(total);
}

Tensor Buffer::download_elements() {
  const auto copy = std::make_shared<std::vector<Bits>>(tensor_.size());
  for_each_run(0, slots_, [&](Index slot, Slice slice) {
    for (Index done = 0; slice.first != Layout::kGap && done < slice.count; done += kLongestSlice) {
      const Slice part = slice.part(done, kLongestSlice);
      const auto first = static_cast<size_t>((slot + done) * width_);
      const std::byte* bytes = memory_->read({first, first + part.count * width_}).data();
      for (Index i = 0; i < part.count; ++i)
        (*copy)[part.at(i)] = load_bits(bytes + i * width_, width_);
    }
  });
  return {tensor_.dtype(), shape_, [copy](Index i) { return (*copy)[i]; }};
}

Tensor Buffer::download() {
  if (is_sparse()) return download_elements();
  const auto copy = std::make_shared<std::vector<std::byte>>(slots_ * width_);
  for (size_t first = 0; first < copy->size(); first += Memory::kPieceBytes) {
    const auto piece = memory_->read({first, std::min(copy->size(), first + Memory::kPieceBytes)});
    std::copy(piece.begin(), piece.end(), copy->data() + first);
  }
  return {tensor_.dtype(), shape_, [copy, layout = layout_, lead = lead_, width = width_](Index i) {
            return load_bits(&(*copy)[(lead + layout.position_of(i)) * width], width);
          }};
}

}  // namespace kcts
