#include "device/interface/images.hpp"
#include "device/launchers/hopper/tile_map.hpp"
#include "device/launchers/scaled_product.hpp"
#include "device/launchers/tuned/tuned.hpp"

namespace kcts::kernels::hopper {

/// The scheduler counts in 32 bits, as TMA does.
static bool has_usable_size(const Product& p) {
  constexpr int64_t kLimit = int64_t{1} << 30;
  const int64_t sizes[] = {p.groups, p.out.rows, p.out.cols, p.a.cols};
  for (const int64_t size : sizes) {
    if (size == 0 || size > kLimit) return false;
  }
  return ceil_div(p.out.rows, kTileRows) * ceil_div(p.out.cols, kTileCols) <= kLimit;
}

/// At least as many as there are, whatever the offsets.
static int64_t most_tiles(const Product& p) {
  const auto along = [&](Split split, int64_t size, int tile) {
    return ceil_div(size, tile) + (p.split == split ? p.groups - 1 : 0);
  };
  return p.out.batches * along(Split::rows, p.out.rows, kTileRows) *
         along(Split::cols, p.out.cols, kTileCols);
}

static View scales_by_group(View scales, const Product& p, int64_t lines) {
  if (p.split == Split::depth) scales.row_stride = lines * scales.col_stride;
  return scales;
}

static bool launch(Host& host) {
  if (!host.runs_compiled_code() || strcmp(host.target().arch, "sm_90") != 0 ||
      !host.may_use(NativePath::wgmma))
    return false;
  const Product p = product_of(host);
  Args args{{},
            {},
            p,
            scales_by_group(host.view("scale_a"), p, p.out.rows),
            scales_by_group(host.view("scale_b"), p, p.out.cols)};
  const bool is_ocp = p.a.type == Type::e4m3fn || p.a.type == Type::e5m2;
  if (!is_ocp || !is_rowwise(host) || p.out.type != Type::bf16 || !has_usable_size(p) ||
      !make_tile_map(p.a, kPartRows, args.a_map) ||
      !make_tile_map(transposed(p.b), kPartCols, args.b_map)) {
    return false;
  }
  const char* name = host.is("accumulate", "fast") ? "hopper_fast_kernel" : "hopper_precise_kernel";
  const int multiprocessors = multiprocessor_count();
  if (multiprocessors == 0) host.fail("the driver does not give the number of multiprocessors");
  const Extent grid = host.capped({least(most_tiles(p), multiprocessors)}, kThreads);
  host.launch_from(hopper_images(), name, {grid, {kThreads}, sizeof(Shared) + kSwizzleAlignment},
                   args);
  return true;
}

KCTS_IMPLEMENT_TUNED("scaled_grouped_mm", launch);

}  // namespace kcts::kernels::hopper
