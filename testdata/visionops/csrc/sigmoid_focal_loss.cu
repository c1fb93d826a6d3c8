#include "common.cuh"

namespace visionops {

// With p the probability given to the right answer, the loss is -weight * (1 - p)^gamma * log(p).
template <typename W>
struct Term {
  W sign, weight, p, log_p, focus;

  __device__ Term(Focal f, W logit, bool positive) : sign(positive ? 1 : -1), weight(positive ? f.alpha : 1 - f.alpha) {
    const W z = sign * logit, tail = log1p(exp(z < 0 ? z : -z));
    log_p = (z < 0 ? z : 0) - tail;
    p = exp(log_p);
    focus = exp(W(f.gamma) * (log_p - z));  // log(1 - p) = log(p) - z
  }
};

template <typename T>
__global__ void sigmoid_focal_loss_forward_kernel(Focal f, const T* logits, const int64_t* labels, T* loss) {
  FOR_EACH(i, int64_t(f.rows) * f.classes) {
    const Term<Wide<T>> t(f, load(logits + i), labels[i / f.classes] == i % f.classes);
    store(loss + i, -t.weight * t.focus * t.log_p);
  }
}

template <typename T>
__global__ void sigmoid_focal_loss_backward_kernel(Focal f, const T* logits, const int64_t* labels, const T* grad_loss,
                                                   T* grad_logits) {
  FOR_EACH(i, int64_t(f.rows) * f.classes) {
    const Term<Wide<T>> t(f, load(logits + i), labels[i / f.classes] == i % f.classes);
    store(grad_logits + i, load(grad_loss + i) * t.sign * t.weight * t.focus * (f.gamma * t.p * t.log_p - (1 - t.p)));
  }
}

cudaError_t sigmoid_focal_loss_forward(Type type, Focal f, const void* logits, const int64_t* labels, void* loss,
                                       cudaStream_t stream) {
  return LAUNCH_FOR(type, sigmoid_focal_loss_forward_kernel, int64_t(f.rows) * f.classes, stream, f, logits, labels, loss);
}

cudaError_t sigmoid_focal_loss_backward(Type type, Focal f, const void* logits, const int64_t* labels,
                                        const void* grad_loss, void* grad_logits, cudaStream_t stream) {
  return LAUNCH_FOR(type, sigmoid_focal_loss_backward_kernel, int64_t(f.rows) * f.classes, stream, f, logits, labels,
                    grad_loss, grad_logits);
}

}  // namespace visionops
