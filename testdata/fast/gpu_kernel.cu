// An elementwise operator as ATen's own are written.
#define TORCH_ASSERT_NO_OPERATORS
#include <ATen/native/TensorIterator.h>

#include <ATen/native/cuda/Loops.cuh>

void scale(at::TensorIteratorBase& iter, float by) {
  at::native::gpu_kernel_nocast(iter, [by] GPU_LAMBDA(at::BFloat16 x) -> at::BFloat16 { return x * by; });
  at::native::gpu_kernel(iter, [by] GPU_LAMBDA(at::Half x) -> at::Half { return x * by; });
}
