// Registers the ops as torch.ops.visionops.*, with the few headers that this takes.
#include <Python.h>

#include <ATen/core/Tensor.h>
#include <c10/cuda/CUDAGuard.h>
#include <c10/cuda/CUDAStream.h>
#include <torch/library.h>

#include "ops.h"

namespace {

using at::Tensor;
using visionops::Type;

Type type_of(std::initializer_list<Tensor> tensors) {
  const Tensor& first = *tensors.begin();
  for (const Tensor& t : tensors) {
    TORCH_CHECK(t.device() == first.device() && t.dtype() == first.dtype() && t.is_contiguous(),
                "expected contiguous tensors of one type on one GPU");
  }
  TORCH_CHECK(first.dtype() == at::kFloat || first.dtype() == at::kDouble || first.dtype() == at::kHalf,
              "expected float, double or half");
  return first.dtype() == at::kFloat ? Type::Float : first.dtype() == at::kDouble ? Type::Double : Type::Half;
}

cudaStream_t stream() { return c10::cuda::getCurrentCUDAStream(); }

Tensor nms(const Tensor& boxes, double threshold) {
  TORCH_CHECK(boxes.dim() == 2 && boxes.size(1) == 4, "boxes must be [count, 4]");
  const c10::cuda::CUDAGuard guard(boxes.device());
  const int count = boxes.size(0);
  Tensor keep = boxes.new_empty({count}, boxes.options().dtype(at::kBool));
  Tensor overlaps = boxes.new_empty({count, visionops::nms_words(count)}, boxes.options().dtype(at::kLong));
  C10_CUDA_CHECK(visionops::nms(type_of({boxes}), boxes.data_ptr(), count, threshold, static_cast<uint64_t*>(overlaps.data_ptr()),
                                static_cast<uint8_t*>(keep.data_ptr()), stream()));
  return keep;
}

// With grad, this is the backward pass.
Tensor focal(const Tensor& logits, const Tensor& labels, double gamma, double alpha, const std::optional<Tensor>& grad) {
  TORCH_CHECK(logits.dim() == 2 && labels.dim() == 1 && labels.size(0) == logits.size(0) && labels.is_contiguous() &&
                  labels.device() == logits.device() && (!grad || grad->sizes() == logits.sizes()),
              "logits must be [rows, classes], and labels [rows]");
  const c10::cuda::CUDAGuard guard(logits.device());
  const visionops::Focal f{int(logits.size(0)), int(logits.size(1)), float(gamma), float(alpha)};
  Tensor out = logits.new_empty(logits.sizes());
  C10_CUDA_CHECK(grad ? visionops::sigmoid_focal_loss_backward(type_of({logits, *grad}), f, logits.data_ptr(), labels.data_ptr<int64_t>(),
                                                               grad->data_ptr(), out.data_ptr(), stream())
                      : visionops::sigmoid_focal_loss_forward(type_of({logits}), f, logits.data_ptr(), labels.data_ptr<int64_t>(),
                                                              out.data_ptr(), stream()));
  return out;
}

visionops::Conv shape_of(const Tensor& input, const Tensor& offset, const Tensor& weight, int64_t stride, int64_t padding) {
  TORCH_CHECK(input.dim() == 4 && weight.dim() == 4 && weight.size(1) == input.size(1) && weight.size(2) == weight.size(3) && stride > 0,
              "input must be [batch, channels, height, width], and weight [filters, channels, k, k]");
  const visionops::Conv c{int(input.size(0)),  int(input.size(1)),  int(input.size(2)), int(input.size(3)),
                          int(weight.size(0)), int(weight.size(2)), int(stride),        int(padding)};
  TORCH_CHECK(offset.sizes().equals({c.batch, 2 * c.kernel * c.kernel, c.out_height(), c.out_width()}),
              "offset must be [batch, 2 * k * k, out_height, out_width]");
  return c;
}

Tensor conv_forward(const Tensor& input, const Tensor& offset, const Tensor& weight, int64_t stride, int64_t padding) {
  const c10::cuda::CUDAGuard guard(input.device());
  const auto c = shape_of(input, offset, weight, stride, padding);
  Tensor out = input.new_empty({c.batch, c.filters, c.out_height(), c.out_width()});
  C10_CUDA_CHECK(visionops::deform_conv_forward(type_of({input, offset, weight}), c, input.data_ptr(), offset.data_ptr(),
                                                weight.data_ptr(), out.data_ptr(), stream()));
  return out;
}

std::vector<Tensor> conv_backward(const Tensor& input, const Tensor& offset, const Tensor& weight, int64_t stride,
                                  int64_t padding, const Tensor& grad) {
  const c10::cuda::CUDAGuard guard(input.device());
  const auto c = shape_of(input, offset, weight, stride, padding);
  TORCH_CHECK(grad.sizes().equals({c.batch, c.filters, c.out_height(), c.out_width()}), "grad must have the output's shape");
  const auto wide = input.options().dtype(input.dtype() == at::kDouble ? at::kDouble : at::kFloat);
  std::vector<Tensor> grads{input.new_zeros(input.sizes(), wide), input.new_zeros(offset.sizes(), wide), input.new_zeros(weight.sizes(), wide)};
  C10_CUDA_CHECK(visionops::deform_conv_backward(type_of({input, offset, weight, grad}), c, input.data_ptr(), offset.data_ptr(),
                                                 weight.data_ptr(), grad.data_ptr(), grads[0].data_ptr(), grads[1].data_ptr(),
                                                 grads[2].data_ptr(), stream()));
  return grads;
}

}  // namespace

TORCH_LIBRARY(visionops, m) {
  m.def("nms", torch::dispatch(c10::kCUDA, nms));
  m.def("sigmoid_focal_loss", torch::dispatch(c10::kCUDA, focal));
  m.def("deform_conv_forward", torch::dispatch(c10::kCUDA, conv_forward));
  m.def("deform_conv_backward", torch::dispatch(c10::kCUDA, conv_backward));
}

PyMODINIT_FUNC PyInit__C() {
  static PyModuleDef module = {PyModuleDef_HEAD_INIT, "_C", nullptr, -1, nullptr};
  return PyModule_Create(&module);
}
