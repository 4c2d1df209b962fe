// HIP: a reduction
// Shuffles inside each wave, then LDS and one atomic. Hover over a line to see its IR and its code.
// flags: --offload-arch=gfx942
#include <hip/hip_runtime.h>

__global__ void __launch_bounds__(256) sum(const float *values, float *total, int count) {
  __shared__ float partial[256 / warpSize];
  int index = blockIdx.x * blockDim.x + threadIdx.x;
  float own = index < count ? values[index] : 0;

  for (int distance = warpSize / 2; distance > 0; distance /= 2)
    own += __shfl_down(own, distance);
  if (threadIdx.x % warpSize == 0) partial[threadIdx.x / warpSize] = own;
  __syncthreads();

  if (threadIdx.x < blockDim.x / warpSize) atomicAdd(total, partial[threadIdx.x]);
}
