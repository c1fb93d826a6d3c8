// atomicAdd on __half exists from sm_70 on.
#include <cuda_fp16.h>
__global__ void half_kernel(__half* p) { atomicAdd(p, p[1]); }
void add_halves(__half* p) { half_kernel<<<1, 1>>>(p); }
