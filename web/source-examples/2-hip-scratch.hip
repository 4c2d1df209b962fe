// HIP: an array in scratch
// The frame names the variable that did not fit in registers. With BINS at 8, it does.
// flags: --offload-arch=gfx942
#include <hip/hip_runtime.h>

constexpr int BINS = 128;

__global__ void most_common(const unsigned *samples, unsigned *winners, int length) {
  unsigned counts[BINS] = {};
  unsigned best = 0;
  for (int step = 0; step < length; step++) {
    unsigned bin = samples[step * blockDim.x + threadIdx.x] % BINS;
    if (++counts[bin] > counts[best]) best = bin;
  }
  winners[threadIdx.x] = best;
}
