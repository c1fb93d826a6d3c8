// What the host side defines and registers depends on the architecture that nvcc takes it from.
__global__ void always_kernel(float* p) { p[0] += 1; }
#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 800
__constant__ float table[4];
template <class T> __global__ void from_80(T* p) { p[0] = table[threadIdx.x]; }
void launch_from_80(float* p) { from_80<<<1, 1>>>(p); }
#endif
#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ < 860
__device__ int counter;
__global__ void below_86(int* p) { p[0] = counter++; }
#endif
