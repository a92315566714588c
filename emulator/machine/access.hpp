#pragma once

#include <kcts/emu/core.hpp>

#include "emulator/machine/memory.hpp"

namespace kcts::emu {

/// An access's or a fence's memory order. A volatile access synchronises as a relaxed write or an
/// acquiring read does, but is safe against few others, since it is seldom meant as an atomic.
enum class Order : uint8_t { plain, volatile_access, relaxed, acquire, release, acquire_release };

struct Semantics {
  Order order = Order::plain;
  Scope scope = Scope::system;
  /// It could be a part of an atomic on one or two bytes, which a compiler has made on their word.
  bool may_be_widened = false;
};

/// One load, store or atomic, within one page.
struct Access {
  std::byte* address;
  size_t bytes;
  AccessKind kind;
  Semantics semantics;
  const void* pc;
  Page* page;

  [[nodiscard]] size_t offset() const { return address - page->start; }
};

}  // namespace kcts::emu
