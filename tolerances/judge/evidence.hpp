// How a finding shows an element.
#pragma once

#include "tolerances/bounds/bound.hpp"

namespace kcts {

/// `name[i,j]` for a row-major element.
std::string element_name(const std::string& name, const Shape& shape, Index element);

/// One line: the element, what it holds, the reference's value, and what `bound` allows.
std::string show_element(const Answer& answer, Index element, Bits got, const Bound& bound);
std::string show_element(const Answer& answer, Index element, Bits got, const std::string& rule);

}  // namespace kcts
