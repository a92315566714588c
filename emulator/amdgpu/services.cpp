// The layouts and protocols are those of ROCclr's devhostcall.cpp, devhcmessages.cpp and
// rocprintf.cpp. A kernel can write all of these buffers, so nothing in them is trusted.
#include "emulator/amdgpu/services.hpp"

#include <cstring>
#include <utility>

#include "emulator/amdgpu/wavefront.hpp"
#include "emulator/waves/executor.hpp"
#include "emulator/waves/host_services.hpp"

namespace kcts::emu::amdgpu {
namespace {

/// More than a chip has waves, each of which holds at most one.
constexpr uint64_t kPackets = 16384;
constexpr size_t kHeapBytes = 128 << 10;
constexpr size_t kPrintfBytes = 4 << 20;
/// malloc cuts small blocks out of slabs, and finds a block's slab by rounding its address down.
constexpr size_t kSlabBytes = 2 << 20;

enum class Service : uint32_t { none = 0, print = 2, memory = 3 };  // NOLINT(performance-enum-size)

/// What one lane sends, and gets its answer in.
using Payload = std::array<uint64_t, 8>;

struct Packet {
  uint64_t next;  // its low bits are a packet's number; 0 ends a stack
  uint64_t lanes;
  Service service;
  uint32_t is_waiting;
};

/// A wave that adds to an HSA signal interrupts the host only if the signal has a mailbox.
struct Signal {
  uint64_t kind = 1;
  uint64_t value = 1;
  const uint64_t* mailbox;
  uint64_t event = 1;
};

struct Hostcalls {
  struct Head {
    const Packet* packets;
    const void* payloads;
    const Signal* doorbell;
    uint64_t free_stack = 1;
    uint64_t ready_stack = 0;
    uint64_t number_mask = kPackets - 1;
    Signal signal;
    uint64_t mailbox = 0;
  };

  Head head;
  std::array<Packet, kPackets> packets;
  std::array<std::array<Payload, 64>, kPackets> payloads;
};

struct Services {
  std::unique_ptr<Region> hostcalls;
  std::unique_ptr<Region> heap;
  std::unique_ptr<Region> printed;
  std::map<uint64_t, std::string> formats;   // by their hashes
  std::map<uint64_t, std::string> messages;  // that have begun, by their numbers
  uint64_t message_count = 0;
  std::string assertion;
};

/// Never destroyed, as a program may launch while it exits.
Services& services() {
  static Services& only = *new Services();
  return only;
}

/// Zero, unless it has a filler. The device library orders its accesses to these by means of its
/// own.
std::unique_ptr<Region> runtime_memory(const char* name, size_t bytes, Filler filler = nullptr) {
  auto region =
      std::make_unique<Region>(name, Region::Space::global, bytes, 0, bytes, std::move(filler));
  region->may_race = region->is_variable = true;
  return region;
}

/// Page by page, as most launches make no call. At first every packet is on the free stack.
void fill_hostcalls(size_t offset, std::span<std::byte> bytes) {
  const auto& all = *reinterpret_cast<const Hostcalls*>(services().hostcalls->first);
  const Hostcalls::Head head{.packets = all.packets.data(),
                             .payloads = all.payloads.data(),
                             .doorbell = &all.head.signal,
                             .signal = {.mailbox = &all.head.mailbox}};
  std::ranges::fill(bytes, std::byte{0});
  for (size_t at = offset; at < offset + bytes.size() && at < offsetof(Hostcalls, payloads); ++at) {
    const size_t in_packets = at - offsetof(Hostcalls, packets);
    const Packet packet{(in_packets / sizeof(Packet) + 1) % kPackets, 0, {}, 0};
    bytes[at - offset] = at < sizeof head
                             ? std::as_bytes(std::span(&head, 1))[at]
                             : std::as_bytes(std::span(&packet, 1))[in_packets % sizeof packet];
  }
}

template <class Part>
Part& backed(Part& part) {
  services().hostcalls->back(reinterpret_cast<const std::byte*>(&part), sizeof part);
  return part;
}

/// Each is a word of 64 bits, or a string that is padded to whole words.
class Words final : public PrintedArguments {
 public:
  explicit Words(std::string_view bytes) : rest_(bytes) {}

  uint64_t take(size_t /*bytes*/) override {
    uint64_t word = 0;
    rest_.remove_prefix(rest_.copy(reinterpret_cast<char*>(&word), sizeof word));
    return word;
  }

  std::string take_text(size_t /*longest*/) override {
    const std::string_view text = rest_.substr(0, rest_.find('\0'));
    rest_.remove_prefix(std::min(rest_.size(), (text.size() + 8) / 8 * 8));
    return std::string(text);
  }

 private:
  std::string_view rest_;
};

uint64_t print(const std::string& format, Words& arguments, bool is_error) {
  const std::string text = printed_text(format, arguments);
  std::fwrite(text.data(), 1, text.size(), is_error ? stderr : stdout);
  if (is_error && services().assertion.empty() && format.find("assert") != std::string::npos)
    services().assertion = text.substr(0, text.rfind('\n'));
  return text.size();
}

/// A message comes in pieces of up to seven words, after one that describes the piece.
void take_piece(Payload& payload) {
  constexpr uint64_t kBegins = 1;
  constexpr uint64_t kEnds = 2;
  uint64_t& piece = payload[0];
  if ((piece & kBegins) != 0) piece = (piece & 0xFF & ~kBegins) | ++services().message_count << 8;
  const uint64_t number = piece >> 8;
  std::string& message = services().messages[number];
  message.append(reinterpret_cast<const char*>(&payload[1]), sizeof piece * (piece >> 5 & 7));
  if ((piece & kEnds) == 0) return;
  Words words(message);
  const bool is_error = (words.take(sizeof piece) & 1) != 0;
  const std::string format = words.take_text(SIZE_MAX);
  payload[0] = print(format, words, is_error);
  services().messages.erase(number);
}

uint64_t allocate(uint64_t bytes) {
  Region* region = allocate_for_kernel(bytes == kSlabBytes ? 2 * kSlabBytes : bytes);
  if (region == nullptr) return 0;
  if (bytes == kSlabBytes) {
    region->first += -reinterpret_cast<uintptr_t>(region->first) % kSlabBytes;
    region->end = region->first + kSlabBytes;
    region->may_race = region->is_variable = true;
  }
  return reinterpret_cast<uintptr_t>(region->first);
}

void answer(Wavefront& wave, int lane, Service service, Payload& payload) {
  if (service == Service::print) return take_piece(payload);
  if (service != Service::memory)
    wave.not_modelled("the hostcall service " + std::to_string(static_cast<uint32_t>(service)));
  if (payload[0] == 0) {
    payload[0] = allocate(payload[1]);
    return;
  }
  if (const auto wrong = free_for_kernel(std::bit_cast<const std::byte*>(payload[0])))
    wave.fail(wrong->kind, wrong->evidence, lane % wave.lanes);
  wave.executor.observers.forget_pages();
}

/// Each record has its size and two flags in 32 bits, and then a format or a format's hash.
void print_records(std::string_view records) {
  constexpr uint32_t kIsError = 1;
  constexpr uint32_t kHasHash = 2;
  for (uint32_t control = 0;
       records.copy(reinterpret_cast<char*>(&control), sizeof control) != 0;) {
    const size_t bytes = control >> 2;
    if (bytes < sizeof control || bytes > records.size()) return;
    Words words(records.substr(sizeof control, bytes - sizeof control));
    const std::string format = (control & kHasHash) != 0
                                   ? services().formats[words.take(sizeof(uint64_t))]
                                   : words.take_text(SIZE_MAX);
    print(format, words, (control & kIsError) != 0);
    records.remove_prefix(bytes);
  }
}

/// What `printf_buffer` starts with.
struct PrintfHead {
  uint32_t used = 0;
  uint32_t room = kPrintfBytes - 2 * sizeof(uint32_t);
};

}  // namespace

const void* hostcall_buffer() {
  std::unique_ptr<Region>& buffer = services().hostcalls;
  // A kernel that faults may leave it in any state.
  if (!buffer || !buffer->pages().empty())
    buffer = runtime_memory("the hostcall buffer", sizeof(Hostcalls), fill_hostcalls);
  return buffer->first;
}

const void* heap_of_malloc() {
  std::unique_ptr<Region>& heap = services().heap;
  if (!heap) heap = runtime_memory("malloc's records", kHeapBytes);
  return heap->first;
}

const void* printf_buffer(std::span<const std::string> formats) {
  for (const std::string& entry : formats) {  // such as 0:0:89abcdef01234567,x is %d
    const size_t comma = entry.find(',');
    const std::string hash = entry.substr(entry.rfind(':', comma) + 1);
    services().formats[std::strtoull(hash.c_str(), nullptr, 16)] = entry.substr(comma + 1);
  }
  Region& buffer = *(services().printed = runtime_memory("printf's buffer", kPrintfBytes));
  const PrintfHead head;
  std::memcpy(buffer.first, &head, sizeof head);
  return buffer.first;
}

void serve_hostcalls(Wavefront& wave) {
  if (!services().hostcalls) return;
  auto& all = *reinterpret_cast<Hostcalls*>(services().hostcalls->first);
  uint64_t next = std::exchange(backed(all.head).ready_stack, 0);
  for (uint64_t count = 0; next != 0 && count < kPackets; ++count) {
    const uint64_t number = next % kPackets;
    Packet& packet = backed(all.packets[number]);
    for (uint64_t rest = packet.lanes; rest != 0; rest &= rest - 1) {
      const int lane = std::countr_zero(rest);
      answer(wave, lane, packet.service, backed(all.payloads[number][lane]));
    }
    next = packet.next;
    packet.is_waiting = 0;
  }
}

const std::string& failed_assertion() { return services().assertion; }

void end_services() {
  if (const std::unique_ptr<Region> buffer = std::move(services().printed)) {
    PrintfHead head;
    std::memcpy(&head, buffer->first, sizeof head);
    std::string records(std::min(head.used, PrintfHead().room), '\0');
    buffer->read(sizeof head, std::as_writable_bytes(std::span(records)));
    print_records(records);
  }
  services().messages.clear();
  services().assertion.clear();
}

}  // namespace kcts::emu::amdgpu
