__global__ void empty_below_80(float* p) {
#if __CUDA_ARCH__ >= 800
  p[0] = 1;
#endif
}
__global__ void trap_below_80(float* p) {
#if __CUDA_ARCH__ >= 800
  p[0] = 2;
#else
  __trap();
#endif
}
__global__ void empty_everywhere() {}
__global__ void empty_everywhere_with(float*) {}
