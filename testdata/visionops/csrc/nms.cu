#include "common.cuh"

namespace visionops {

template <typename T>
__device__ bool overlap(const T* a, const T* b, float threshold) {
  Wide<T> shared = 1, area_a = 1, area_b = 1;
  for (int axis = 0; axis < 2; axis++) {
    const Wide<T> a0 = load(a + axis), a1 = load(a + axis + 2), b0 = load(b + axis), b1 = load(b + axis + 2);
    const Wide<T> side = (a1 < b1 ? a1 : b1) - (a0 > b0 ? a0 : b0);
    shared *= side > 0 ? side : 0;
    area_a *= a1 - a0;
    area_b *= b1 - b0;
  }
  return shared > threshold * (area_a + area_b - shared);
}

// One word holds whether a box overlaps each of 64 worse ones.
template <typename T>
__global__ void nms_kernel(const T* boxes, int count, int words, float threshold, uint64_t* overlaps) {
  FOR_EACH(i, int64_t(count) * words) {
    const int box = i / words, first = i % words * 64;
    uint64_t bits = 0;
    for (int other = first > box ? first : box + 1; other < first + 64 && other < count; other++) {
      if (overlap(boxes + 4 * int64_t(box), boxes + 4 * int64_t(other), threshold)) bits |= uint64_t(1) << (other - first);
    }
    overlaps[i] = bits;
  }
}

// Each choice depends on those before it, so one thread makes them, gathering the suppressed boxes in row 0.
__global__ void nms_sweep_kernel(int count, int words, uint64_t* overlaps, uint8_t* keep) {
  FOR_EACH(only, 1) {
    for (int box = 0; box < count; box++) {
      keep[box] = !(overlaps[box / 64] >> (box % 64) & 1);
      for (int w = box / 64; keep[box] && w < words; w++) overlaps[w] |= overlaps[int64_t(box) * words + w];
    }
  }
}

cudaError_t nms(Type type, const void* boxes, int count, float threshold, uint64_t* overlaps, uint8_t* keep,
                cudaStream_t stream) {
  const int words = nms_words(count);
  const cudaError_t error = LAUNCH_FOR(type, nms_kernel, int64_t(count) * words, stream, boxes, count, words, threshold, overlaps);
  return error != cudaSuccess ? error : launch(nms_sweep_kernel, 1, stream, count, words, overlaps, keep);
}

}  // namespace visionops
