// What the launchers of embedding_bag and its backward share.
#pragma once

#include "device/interface/pooling.hpp"
#include "device/launchers/feature_keys.hpp"

namespace kcts::kernels {

static inline EmbeddingTables embedding_tables(Host& host, const char* weights,
                                               const char* pooled) {
  return {feature_lists(host), host.vector(weights), host.view(pooled),
          host.view("weights_offsets"), host.view("D_offsets")};
}

static inline Extent pool_block(const Host& host) { return {host.target().wave_size, kPoolWaves}; }

/// No pool is long if all the entries together are not.
static inline Extent long_pools_grid(const Host& host, int64_t entries) {
  return host.capped({entries / kLeastLongPool}, int64_t{host.target().wave_size} * kPoolWaves);
}

}  // namespace kcts::kernels
