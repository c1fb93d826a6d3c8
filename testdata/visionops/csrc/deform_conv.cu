#include "common.cuh"

namespace visionops {

__device__ inline void accumulate(float* p, float v) { atomicAdd(p, v); }
__device__ inline void accumulate(double* p, double v) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 600  // which has no atomicAdd for double
  auto* bits = reinterpret_cast<unsigned long long*>(p);
  for (unsigned long long seen = *bits, expected = ~seen; seen != expected;) {
    expected = seen;
    seen = atomicCAS(bits, expected, __double_as_longlong(__longlong_as_double(expected) + v));
  }
#else
  atomicAdd(p, v);
#endif
}

// One of the four pixels around a sampling point, for one output element, tap and channel.
template <typename W>
struct Sample {
  int64_t input, weight, offset_y, offset_x;  // indices
  W share, d_share_y, d_share_x;              // its bilinear share, and how that moves with the point
};

template <typename T, typename Visit>
__device__ void for_each_sample(Conv c, const T* offset, int64_t output, Visit visit) {
  using W = Wide<T>;
  const int plane = c.out_height() * c.out_width(), taps = c.kernel * c.kernel;
  const int pixel = output % plane, filter = output / plane % c.filters, image = output / plane / c.filters;
  for (int tap = 0; tap < taps; tap++) {
    Sample<W> s;
    s.offset_y = (int64_t(image) * taps + tap) * 2 * plane + pixel;
    s.offset_x = s.offset_y + plane;
    const W y = pixel / c.out_width() * c.stride - c.padding + tap / c.kernel + load(offset + s.offset_y);
    const W x = pixel % c.out_width() * c.stride - c.padding + tap % c.kernel + load(offset + s.offset_x);
    if (!(y > -1 && y < c.height && x > -1 && x < c.width)) continue;
    for (int corner = 0; corner < 4; corner++) {
      const int down = corner / 2, right = corner % 2, row = int(floor(y)) + down, column = int(floor(x)) + right;
      if (row < 0 || row >= c.height || column < 0 || column >= c.width) continue;
      const W along_y = 1 - fabs(y - row), along_x = 1 - fabs(x - column);
      s.share = along_y * along_x;
      s.d_share_y = down ? along_x : -along_x;
      s.d_share_x = right ? along_y : -along_y;
      for (int channel = 0; channel < c.channels; channel++) {
        s.input = ((int64_t(image) * c.channels + channel) * c.height + row) * c.width + column;
        s.weight = (int64_t(filter) * c.channels + channel) * taps + tap;
        visit(s);
      }
    }
  }
}

__host__ __device__ inline int64_t outputs(Conv c) { return int64_t(c.batch) * c.filters * c.out_height() * c.out_width(); }

template <typename T>
__global__ void deform_conv_forward_kernel(Conv c, const T* input, const T* offset, const T* weight, T* output) {
  FOR_EACH(i, outputs(c)) {
    Wide<T> sum = 0;
    for_each_sample(c, offset, i, [&](const Sample<Wide<T>>& s) { sum += s.share * load(input + s.input) * load(weight + s.weight); });
    store(output + i, sum);
  }
}

template <typename T>
__global__ void deform_conv_backward_kernel(Conv c, const T* input, const T* offset, const T* weight, const T* grad_output,
                                            Wide<T>* grad_input, Wide<T>* grad_offset, Wide<T>* grad_weight) {
  FOR_EACH(i, outputs(c)) {
    const Wide<T> g = load(grad_output + i);
    for_each_sample(c, offset, i, [&](const Sample<Wide<T>>& s) {
      const Wide<T> value = load(input + s.input), w = load(weight + s.weight);
      accumulate(grad_input + s.input, g * w * s.share);
      accumulate(grad_weight + s.weight, g * value * s.share);
      accumulate(grad_offset + s.offset_y, g * w * value * s.d_share_y);
      accumulate(grad_offset + s.offset_x, g * w * value * s.d_share_x);
    });
  }
}

cudaError_t deform_conv_forward(Type type, Conv c, const void* input, const void* offset, const void* weight,
                                void* output, cudaStream_t stream) {
  return LAUNCH_FOR(type, deform_conv_forward_kernel, outputs(c), stream, c, input, offset, weight, output);
}

cudaError_t deform_conv_backward(Type type, Conv c, const void* input, const void* offset, const void* weight,
                                 const void* grad_output, void* grad_input, void* grad_offset, void* grad_weight,
                                 cudaStream_t stream) {
  return LAUNCH_FOR(type, deform_conv_backward_kernel, outputs(c), stream, c, input, offset, weight, grad_output,
                    grad_input, grad_offset, grad_weight);
}

}  // namespace visionops
