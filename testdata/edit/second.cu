__device__ float curve(float x) { return x * x + 1; }

__global__ void twice(float* p) { p[threadIdx.x] *= 2; }

static const char* const words[] = {"it ran ", "it did not run "};

const char* word(int i) { return words[i]; }
