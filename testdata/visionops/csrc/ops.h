// The three ops, over raw device memory. No PyTorch header is needed to compile their kernels.
#pragma once
#include <cuda_runtime.h>
#include <cstdint>

namespace visionops {

enum class Type { Float, Double, Half };

// boxes is [count, 4] (x1, y1, x2, y2), best score first. overlaps is scratch of count * nms_words(count)
// words. keep[i] becomes 1 for each box that no better kept box overlaps by more than threshold.
inline int nms_words(int count) { return (count + 63) / 64; }
cudaError_t nms(Type type, const void* boxes, int count, float threshold, uint64_t* overlaps, uint8_t* keep,
                cudaStream_t stream);

// logits is [rows, classes]; a row's label is its class, or any other number for the background.
struct Focal {
  int rows, classes;
  float gamma, alpha;
};
cudaError_t sigmoid_focal_loss_forward(Type type, Focal f, const void* logits, const int64_t* labels, void* loss,
                                       cudaStream_t stream);
cudaError_t sigmoid_focal_loss_backward(Type type, Focal f, const void* logits, const int64_t* labels,
                                        const void* grad_loss, void* grad_logits, cudaStream_t stream);

// input is [batch, channels, height, width] and weight [filters, channels, kernel, kernel].
// offset is [batch, 2 * kernel * kernel, out_height, out_width], with y before x for each tap.
struct Conv {
  int batch, channels, height, width, filters, kernel, stride, padding;
  __host__ __device__ int out_height() const { return (height + 2 * padding - kernel) / stride + 1; }
  __host__ __device__ int out_width() const { return (width + 2 * padding - kernel) / stride + 1; }
};
cudaError_t deform_conv_forward(Type type, Conv c, const void* input, const void* offset, const void* weight,
                                void* output, cudaStream_t stream);
// The gradients are added to, so they must start at zero. For Half they are float.
cudaError_t deform_conv_backward(Type type, Conv c, const void* input, const void* offset, const void* weight,
                                 const void* grad_output, void* grad_input, void* grad_offset, void* grad_weight,
                                 cudaStream_t stream);

}  // namespace visionops
