// What the launchers of the grouped GEMMs share.
#pragma once

#include "device/interface/grouped_product.hpp"
#include "device/launchers/launcher.hpp"

namespace kcts::kernels {

static inline Product product_of(const Host& host) {
  Product p{host.view("a"), host.view("b"), host.view("out"), host.view("offsets"), 0, Split::none};
  if (host.rank("a") == 2) p.split = host.rank("b") == 2 ? Split::depth : Split::rows;
  if (host.rank("a") == 3 && host.rank("b") == 2) p.split = Split::cols;
  p.groups = p.split == Split::none ? p.a.batches : p.offsets.cols;
  return p;
}

/// The offsets are on the device, so the grid is sized for groups of equal size.
static inline Extent product_grid(const Host& host, const Product& p) {
  if (p.groups == 0) return {0, 0};
  const int64_t rows = p.split == Split::rows ? ceil_div(p.out.rows, p.groups) : p.out.rows;
  const int64_t cols = p.split == Split::cols ? ceil_div(p.out.cols, p.groups) : p.out.cols;
  return host.capped({ceil_div(rows, kProductTile) * ceil_div(cols, kProductTile), p.groups},
                     kBlock);
}

}  // namespace kcts::kernels
