#pragma once
#include <cuda_fp16.h>

#include "ops.h"

namespace visionops {

// Half is only stored; arithmetic on it is in float.
template <typename T> struct Wider { using type = T; };
template <> struct Wider<__half> { using type = float; };
template <typename T> using Wide = typename Wider<T>::type;

template <typename T> __device__ inline T load(const T* p) { return *p; }
__device__ inline float load(const __half* p) { return __half2float(*p); }
template <typename T> __device__ inline void store(T* p, Wide<T> v) { *p = v; }
template <> __device__ inline void store(__half* p, float v) { *p = __float2half(v); }

#define FOR_EACH(i, count) \
  for (int64_t i = blockIdx.x * int64_t(blockDim.x) + threadIdx.x; i < (count); i += int64_t(gridDim.x) * blockDim.x)

template <typename... Params, typename... Args>
cudaError_t launch(void (*kernel)(Params...), int64_t count, cudaStream_t stream, Args... args) {
  if (count == 0) return cudaSuccess;
#ifdef __CUDACC__
  const int threads = 256;
  const int64_t blocks = (count + threads - 1) / threads;
  kernel<<<unsigned(blocks < 65535 ? blocks : 65535), threads, 0, stream>>>(static_cast<Params>(args)...);
#else
  kernel(static_cast<Params>(args)...);  // see check/no_gpu
#endif
  return cudaGetLastError();
}

#define LAUNCH_FOR(type, kernel, ...)                               \
  ((type) == Type::Float    ? launch(kernel<float>, __VA_ARGS__)    \
   : (type) == Type::Double ? launch(kernel<double>, __VA_ARGS__)   \
                            : launch(kernel<__half>, __VA_ARGS__))

}  // namespace visionops
