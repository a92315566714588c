# Barriers, masks, wave size and shared memory.

fault(shuffle-mask-too-narrow quantize_blockwise "a wave's second group shuffles with the first one's mask (sglang#9620)")
patch(kernels/quantizer.cuh
      [[lane_range(static_cast<int>(threadIdx.x % warpSize) - lane, kStripLanes)]]
      [[0xffff]])

fault(missing-barrier quantize_blockwise "the transpose tile is read with no barrier after it is written")
patch(kernels/ops/quantize_blockwise.cu [[__syncthreads();  // the tile is complete]] "")

fault(reduction-assumes-32-lanes quantize_blockwise "amax is reduced over 32 lanes of a wave of 64 (ROCm/TransformerEngine#609)")
patch(kernels/common.cuh
      [[value = lanes_max(value, kAllLanes, warpSize);]]
      [[value = lanes_max(value, kAllLanes, 32);]])

fault(lane-mask-in-32-bits quantize_blockwise "the mask of all lanes is 0xffffffff (ROCm/TransformerEngine#609)")
patch(kernels/common.cuh
      [[value = lanes_max(value, kAllLanes, warpSize);]]
      [[value = lanes_max(value, 0xffffffff, warpSize);]])

fault(waves-a-block-assumed quantize_blockwise "a block of 256 is taken to have 8 waves (ROCm/TransformerEngine#609)")
patch(kernels/common.cuh
      [[for (unsigned wave = 0; wave < waves; ++wave) value = fmaxf(value, wave_maxima[wave]);]]
      [[for (unsigned wave = 0; wave < 8; ++wave) value = fmaxf(value, wave_maxima[wave]);]])

fault(host-assumes-64-lanes group_index_select_backward "the host sizes blocks for 64 lanes on a device with 32 (FBGEMM#6278)")
patch(launchers/row_members.hpp [[{host.target().wave_size, kWavesPerBlock}]] [[{64, kWavesPerBlock}]])

fault(tile-past-shared-memory quantize_blockwise "a padded 128x128 tile of f32 needs more than 64 KiB (ROCm/TransformerEngine#609)")
patch(kernels/ops/quantize_blockwise.cu
      [[__shared__ uint8_t tile[kTile][kTile + 4];]]
      [[__shared__ float tile[kTile][kTile + 1];]])
refused_by_amd_compiler()
