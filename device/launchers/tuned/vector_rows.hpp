// What the tuned launchers of group_index_select and its backward share.
#pragma once

#include "device/interface/tuned/vector_rows.hpp"
#include "device/launchers/tuned/tuned.hpp"

namespace kcts::kernels::vector_rows {

/// Whether all the members of a list operand can be used here.
static inline bool all_fit(const Host& host, const char* list) {
  for (int i = 0, count = host.members(list); i < count; ++i) {
    if (host.rank(list, i) != 2 || !has_vector_rows(host.view(list, i), kVectorBytes)) return false;
  }
  return true;
}

struct Plan {
  Members members;
  Extent grid;
};

/// `table`, `picked` and `indices` name list operands. Without indices, each index is 0.
static inline Plan plan(Host& host, const char* table, const char* picked, const char* indices) {
  const auto rows_in = [](const View& view) {
    return Rows{view.data, view.row_stride * view.bytes / kVectorBytes};
  };
  const int count = host.members(picked);
  auto* list = host.table<Member>(count);
  int64_t blocks = 0;
  for (int i = 0; i < count; ++i) {
    const View view = host.view(picked, i);
    const int64_t vectors = view.cols * view.bytes / kVectorBytes;
    int lanes_log2 = 0;
    while (1 << lanes_log2 < least(vectors, kBlock)) ++lanes_log2;
    list[i] = {rows_in(host.view(table, i)),
               rows_in(view),
               indices == nullptr ? View{} : host.view(indices, i),
               view.rows,
               vectors,
               lanes_log2};
    const int64_t wanted = ceil_div(view.rows, (kBlock >> lanes_log2) * kRowsInFlight);
    if (wanted > blocks) blocks = wanted;
  }
  return {{host.upload(list, count), count, host.view(picked, 0).type},
          host.capped({blocks, count}, kBlock)};
}

}  // namespace kcts::kernels::vector_rows
