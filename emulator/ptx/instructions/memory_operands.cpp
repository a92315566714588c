#include "emulator/ptx/instructions/memory_operands.hpp"

namespace kcts::emu::ptx {

std::optional<Scope> take_scope(Decoder& d) {
  const int index = d.take_one_of({"cta", "cluster", "gpu", "gl", "sys"});
  if (index < 0) return std::nullopt;
  return index == 0 ? Scope::block : index == 4 ? Scope::system : Scope::device;
}

std::optional<Order> take_order(Decoder& d) {
  constexpr std::array kOrders = {
      Order::plain,   Order::volatile_access, Order::relaxed,        Order::acquire,
      Order::release, Order::acquire_release, Order::acquire_release};
  const int index =
      d.take_one_of({"weak", "volatile", "relaxed", "acquire", "release", "acq_rel", "sc"});
  if (index < 0) return std::nullopt;
  return kOrders[index];
}

bool take_cache_hints(Decoder& d) {
  const bool has_policy = d.take("L2::cache_hint");
  while (!d.take_starting("L1::").empty() || !d.take_starting("L2::").empty() ||
         d.take_one_of({"ca", "cg", "cs", "lu", "cv", "wb", "wt", "nc"}) >= 0) {
  }
  return has_policy;
}

Elements Elements::take(Decoder& d) {
  const size_t count = size_t{1} << (d.take_one_of({"v2", "v4", "v8"}) + 1);
  const Type type = d.take_type();
  if (bits_of(type) < 8 || count * bytes_of(type) > 32 || (type == Type::b128 && count > 1))
    d.malformed("memory cannot hold that type");
  if (type == Type::b128) return {type, 2, 8};
  return {type, count, bytes_of(type)};
}

Elements Elements::read_from(Decoder& d, size_t operand) const {
  Elements given = *this;
  for (size_t i = 0; i < count; ++i) {
    given.slots[i] = type == Type::b128 ? d.halves(d.elements(operand, 1)[0])[i]
                                        : d.source(d.elements(operand, count)[i], bytes == 8);
  }
  return given;
}

Elements Elements::written_to(Decoder& d, size_t operand) const {
  Elements given = *this;
  for (size_t i = 0; i < count; ++i) {
    given.slots[i] = type == Type::b128 ? d.halves(d.elements(operand, 1)[0])[i]
                                        : d.destination(d.elements(operand, count)[i], bytes == 8,
                                                        is_signed(type));
  }
  return given;
}

}  // namespace kcts::emu::ptx
