// Stands in for a GPU: memory is the host's, and a grid is one thread.
#pragma once
#include <math.h>
#include <cstdlib>
#include <cstring>

#define __host__
#define __device__
#define __global__

const struct { unsigned x; } blockIdx{0}, threadIdx{0}, blockDim{1}, gridDim{1};
using cudaStream_t = void*;
enum cudaError_t { cudaSuccess };
enum { cudaMemcpyDefault };

template <typename T> void atomicAdd(T* p, T v) { *p += v; }
inline cudaError_t cudaGetLastError() { return cudaSuccess; }
inline const char* cudaGetErrorString(cudaError_t) { return ""; }
inline cudaError_t cudaGetDeviceCount(int* count) { return *count = 1, cudaSuccess; }
inline cudaError_t cudaMalloc(void** p, size_t size) { return *p = malloc(size), cudaSuccess; }
inline cudaError_t cudaFree(void* p) { return free(p), cudaSuccess; }
inline cudaError_t cudaMemcpy(void* to, const void* from, size_t size, int) { return memcpy(to, from, size), cudaSuccess; }
