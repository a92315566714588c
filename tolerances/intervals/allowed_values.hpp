#pragma once

#include "reference/contracts/op.hpp"

namespace kcts {

class TracedValues;

/// Which bits are right, for an output whose answer has a Latitude.
class AllowedValues {
 public:
  explicit AllowedValues(const Answer& answer);

  [[nodiscard]] bool accept(Index element, Bits got) const;
  /// Such as `must round from 1.5 to 1.75`.
  [[nodiscard]] std::string describe(Index element) const;

  struct Range {
    double low;
    double high;
    bool has_nan;
  };
  /// Holds every right value of an element, once rounded; nothing if it packs several numbers.
  [[nodiscard]] std::optional<Range> range(Index element) const;
  /// Says so if zero would pass too, for one of a sample of the elements; else empty.
  [[nodiscard]] std::string weakness() const;
  /// What a user's reference computes, before any quantizer. Null for other ops.
  [[nodiscard]] const TracedValues* traced() const;
  /// Names the step of that reference which widens the element's interval most. Else empty.
  [[nodiscard]] std::string blame(Index element) const;

 private:
  struct Parts;
  std::shared_ptr<const Parts> parts_;
};

}  // namespace kcts
