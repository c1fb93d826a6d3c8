// deform_conv as most extensions write it: kernels and PyTorch's headers in one file.
#include <ATen/ATen.h>
#include <ATen/cuda/CUDAContext.h>
#include <c10/cuda/CUDAGuard.h>

#include "../visionops/csrc/deform_conv.cu"

at::Tensor deform_conv(const at::Tensor& input, const at::Tensor& offset, const at::Tensor& weight, int stride, int padding) {
  const c10::cuda::CUDAGuard guard(input.device());
  const visionops::Conv c{int(input.size(0)),  int(input.size(1)),  int(input.size(2)), int(input.size(3)),
                          int(weight.size(0)), int(weight.size(2)), stride,             padding};
  at::Tensor output = at::empty({c.batch, c.filters, c.out_height(), c.out_width()}, input.options());
  AT_DISPATCH_FLOATING_TYPES(input.scalar_type(), "deform_conv", [&] {
    C10_CUDA_CHECK(visionops::launch(visionops::deform_conv_forward_kernel<scalar_t>, output.numel(), at::cuda::getCurrentCUDAStream(), c,
                                     input.data_ptr(), offset.data_ptr(), weight.data_ptr(), output.data_ptr()));
  });
  return output;
}
