// Tiled tensor maps. The limits are those that an H200's driver enforces, which are fewer than its
// manual gives.
#include <cstring>

#include "emulator/ptx/tensor_map.hpp"
#include "emulator/runtimes/cuda/driver/driver.hpp"
#include "emulator/runtimes/host/launches.hpp"

using namespace kcts::emu::cuda;
using kcts::emu::ptx::TensorMap;

namespace {

using enum TensorMap::Element;

struct ElementType {
  TensorMap::Element element;
  unsigned bytes;
};

/// By CUtensorMapDataType.
constexpr std::array<ElementType, 13> kTypes = {{{u8, 1},
                                                 {u16, 2},
                                                 {u32, 4},
                                                 {s32, 4},
                                                 {u64, 8},
                                                 {s64, 8},
                                                 {f16, 2},
                                                 {f32, 4},
                                                 {f64, 8},
                                                 {bf16, 2},
                                                 {f32_ftz, 4},
                                                 {tf32, 4},
                                                 {tf32_ftz, 4}}};
constexpr unsigned kLastPackedType = 15;

unsigned alignment_of(const TensorMap& map) {
  return map.interleave == CU_TENSOR_MAP_INTERLEAVE_32B ? 32 : 16;
}

void store(CUtensorMap* to, const TensorMap& map) {
  expect(map.address % alignment_of(map) == 0);
  given(to) = {};
  std::memcpy(to, &map, sizeof map);
}

}  // namespace

extern "C" {

CUresult cuTensorMapEncodeTiled(CUtensorMap* result, CUtensorMapDataType type, cuuint32_t axes,
                                void* address, const cuuint64_t* sizes, const cuuint64_t* strides,
                                const cuuint32_t* box, const cuuint32_t* steps,
                                CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
                                CUtensorMapL2promotion promotion, CUtensorMapFloatOOBfill fill) {
  return call([&] {
    expect(multiprocessor().has_clusters, Error::not_supported);
    const unsigned kind = type;
    const bool is_blackwells = (kind >= kTypes.size() && kind <= kLastPackedType) || swizzle > 3;
    if (is_blackwells && multiprocessor().chip >= 100)
      lack("Blackwell's packed types and swizzles");
    expect(kind < kTypes.size() && swizzle <= 3 && interleave <= 2 && promotion <= 3 && fill <= 1);
    expect(axes >= (interleave == 0 ? 1 : 3) && axes <= TensorMap::kMostAxes);
    expect(sizes != nullptr && box != nullptr && steps != nullptr &&
           (strides != nullptr || axes == 1));
    expect(fill == 0 || type >= CU_TENSOR_MAP_DATA_TYPE_FLOAT16);

    TensorMap map{};
    map.address = number(address);
    map.last_axis = axes - 1;
    map.element = kTypes[kind].element;
    map.interleave = interleave;
    map.swizzle = swizzle;
    map.fills_with_nan = fill;
    int64_t box_bytes = kTypes[kind].bytes;
    for (unsigned axis = 0; axis < axes; ++axis) {
      expect(sizes[axis] > 0 && sizes[axis] <= uint64_t{1} << 32);
      expect(box[axis] > 0 && box[axis] <= 256 && steps[axis] > 0 && steps[axis] <= 8);
      map.sizes[axis] = sizes[axis];
      map.box[axis] = box[axis];
      map.steps[axis] = steps[axis];
      box_bytes *= box[axis] / steps[axis];
      if (axis == 0) continue;
      map.strides[axis - 1] = strides[axis - 1];
      expect(strides[axis - 1] % alignment_of(map) == 0 && strides[axis - 1] < uint64_t{1} << 40);
    }
    const unsigned row_bytes = box[0] * kTypes[kind].bytes;
    expect(row_bytes % 16 == 0 && (interleave != 0 || swizzle == 0 || row_bytes <= 16U << swizzle));
    expect(box_bytes <= multiprocessor().shared_bytes);
    store(result, map);
  });
}

CUresult cuTensorMapReplaceAddress(CUtensorMap* encoded, void* address) {
  return call([&] {
    TensorMap map{};
    std::memcpy(&map, &given(encoded), sizeof map);
    map.address = number(address);
    store(encoded, map);
  });
}
}
