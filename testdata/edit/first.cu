// With second.cu, a library whose host code needs all that an edit moves or splits: its symbols, its constants, the tables
// that unwind an exception, and its thread's data.
#include <stdexcept>
#include <string>

#ifdef __CUDACC_RDC__
__device__ float curve(float x);
#else
static __device__ float curve(float x) { return x * x + 1; }
#endif

// Unrolled, it is large enough to leave whole pages when it goes, and to be changed by -fmad and -maxrregcount.
__global__ void polynomial(float* p) {
  float terms[48];
#pragma unroll
  for (int i = 0; i < 48; i++) terms[i] = p[threadIdx.x + i * 32];
#pragma unroll
  for (int i = 0; i < 480; i++) terms[i % 48] = terms[i % 48] * terms[(i + 7) % 48] + terms[(i * 5 + 1) % 48];
#pragma unroll
  for (int i = 0; i < 48; i++) p[threadIdx.x + i * 32] = terms[i];
  p[0] = curve(p[1]);
}

static thread_local int calls = 40;

void fail(const char* why) {
  calls += 2;
  throw std::runtime_error(why + std::to_string(calls));
}
