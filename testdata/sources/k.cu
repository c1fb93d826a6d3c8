__global__ void scale_kernel(float* p) { p[threadIdx.x] *= 2; }
void scale(float* p) { scale_kernel<<<1, 32>>>(p); }
