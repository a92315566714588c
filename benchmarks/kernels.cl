// The kernels of kernels.cu, for Oclgrind.
#define BLOCK 256
#define TILE 16

kernel void axpy(global const float* x, global float* y) {
  const size_t i = get_global_id(0);
  y[i] = 2 * x[i] + y[i];
}

kernel void transpose(global const float* x, global float* y) {
  local float tile[TILE][TILE + 1];
  const size_t i = get_global_id(0);
  const uint thread = get_local_id(0);
  tile[thread / TILE][thread % TILE] = x[i];
  barrier(CLK_LOCAL_MEM_FENCE);
  y[i] = tile[thread % TILE][thread / TILE];
}

kernel void reduce(global const float* x, global float* y) {
  local float sums[BLOCK];
  const uint thread = get_local_id(0);
  sums[thread] = x[get_global_id(0)];
  for (uint width = BLOCK / 2; width > 0; width /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (thread < width) sums[thread] += sums[thread + width];
  }
  if (thread == 0) y[get_group_id(0)] = sums[0];
}
