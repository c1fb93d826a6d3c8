// Code for which a newer architecture might have a better instruction, or another budget of registers. It has no
// branch on the architecture, so a difference in its PTX is the compiler's own.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cstdio>

template <class T, int N> struct alignas(sizeof(T) * N) Pack { T at[N]; };

template <class T, int N> __global__ void vectors(const Pack<T, N>* __restrict__ in, Pack<T, N>* out) {
  Pack<T, N> a = in[threadIdx.x], b = in[threadIdx.x + 32];
  for (int i = 0; i < N; i++) a.at[i] = a.at[i] * b.at[i] + a.at[N - 1 - i];
  out[threadIdx.x] = a;
}
#define VECTORS(T, N) template __global__ void vectors(const Pack<T, N>*, Pack<T, N>*);
VECTORS(float, 2) VECTORS(float, 4) VECTORS(float, 8) VECTORS(double, 4) VECTORS(long, 4) VECTORS(int, 8) VECTORS(short, 2) VECTORS(short, 16) VECTORS(char, 4) VECTORS(char, 32)

template <class T> __global__ void extremes(T* p) {
  const T a = p[0], b = p[1], c = p[2];
  p[3] = min(min(a, b), c), p[4] = max(max(a, b), c), p[5] = max(min(a + b, c), T(0)), p[6] = a < b ? b - a : a - b, p[7] = a / b;
}
template __global__ void extremes(float*);
template __global__ void extremes(double*);
template __global__ void extremes(int*);
template __global__ void extremes(unsigned long long*);

template <class T> __global__ void mathematics(T* p) {
  const T a = p[0], b = p[1];
  for (T value : {sin(a), tan(a), tanh(a), exp(a), exp2(a), log(a), log2(a), pow(a, b), sqrt(a), rsqrt(a), cbrt(a), erf(a), erfinv(a), lgamma(a), atan2(a, b), fmod(a, b),
                  hypot(a, b), rint(a), 1 / a, copysign(fmin(fabs(a), fabs(b)), a * b), isnan(a) || isnan(b) ? a + b : fmax(a, b)}) {
    *p++ = value;
  }
}
template __global__ void mathematics(float*);
template __global__ void mathematics(double*);

__global__ void integers(unsigned* p, __int128* wide) {
  p[0] = __popc(p[1]) + __clz(p[2]) + __brev(p[3]) + __byte_perm(p[4], p[5], p[6]) + __funnelshift_l(p[7], p[8], p[9]) + __vaddss4(p[1], p[2]) +
         __vmaxs2(p[3], p[4]) + __dp4a(p[5], p[6], p[7]) + ((1u << p[8]) - 1) + (int(p[9] << 20) >> 20) + __umulhi(p[1], p[2]);
  wide[0] = wide[1] * wide[2] / wide[3];
}

__global__ void narrow(__half2* h, __nv_bfloat16* b, float* f) {
  h[0] = __hfma2(h[1], __hmax2(h[2], h[3]), __floats2half2_rn(fmaxf(f[0], 0), fmaxf(f[1], 0)));
  b[0] = __float2bfloat16(__bfloat162float(b[1]) + __saturatef(f[2]) + __expf(f[3]) + __fdividef(f[4], f[5]));
}

__global__ void together(int* p, float* f, double* d) {
  __shared__ int tile[256];
  tile[threadIdx.x] = __ldg(p + threadIdx.x);
  __syncthreads();
  atomicAdd(p, __shfl_xor_sync(~0u, tile[255 - threadIdx.x], 1) + __ballot_sync(~0u, *p) + __match_any_sync(~0u, *p));
  atomicAdd(f, 1.0f), atomicAdd(d, 1.0), atomicMax(tile, *p), atomicCAS_system(p, 0, 1), atomicAdd(p + 1, 1);
  __threadfence();
  printf("%d\n", *static_cast<volatile int*>(p));
}

__device__ __noinline__ int recursive(Pack<int, 8> p, int n) { return n < 2 ? p.at[n] : recursive(p, n - 1) * recursive(p, n - 2); }

template <int Threads, int Blocks, int N> __global__ void __launch_bounds__(Threads, Blocks) pressure(const float* a, const float* b, float* out, int n) {
  __shared__ float tile[N * 512];
  float sums[N][N] = {};
  for (int k = 0; k < n; k++) {
    tile[(threadIdx.x + k) % (N * 512)] = a[k * n + threadIdx.x];
    __syncthreads();
#pragma unroll
    for (int i = 0; i < N * N; i++) sums[i / N][i % N] += tile[threadIdx.x + i / N * 33] * b[k * n + i % N * blockDim.x + threadIdx.x];
  }
#pragma unroll
  for (int i = 0; i < N * N; i++) out[(blockIdx.x * n + i) * n + threadIdx.x] = sums[i / N][i % N];
  if (n < 0) *out = recursive({{n}}, -n);
}
#define PRESSURE(...) template __global__ void pressure<__VA_ARGS__>(const float*, const float*, float*, int);
PRESSURE(1024, 1, 8) PRESSURE(1024, 2, 6) PRESSURE(512, 4, 6) PRESSURE(256, 8, 4) PRESSURE(256, 6, 8) PRESSURE(64, 32, 6) PRESSURE(64, 20, 8) PRESSURE(128, 1, 12)
