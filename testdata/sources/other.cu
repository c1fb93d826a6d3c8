__global__ void shift_kernel(float* p) { p[threadIdx.x] += 1; }
void shift(float* p) { shift_kernel<<<1, 32>>>(p); }
