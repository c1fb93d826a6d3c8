// Checks the three ops against plain CPU code. The reference gradients are finite differences.
#include <cuda_fp16.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <random>
#include <vector>

#include "ops.h"

using namespace visionops;
using Values = std::vector<double>;

static void must(cudaError_t error) {
  if (error != cudaSuccess) std::printf("CUDA error %d: %s\n", int(error), cudaGetErrorString(error)), std::exit(1);
}

template <typename T> T narrow(double v) { return T(v); }
template <> __half narrow(double v) { return __float2half(float(v)); }
template <typename T> double widen(T v) { return double(v); }
template <> double widen(__half v) { return __half2float(v); }

template <typename T>
struct Device {
  T* data;
  size_t count;

  explicit Device(const Values& values) : count(values.size()) {
    std::vector<T> host(count);
    std::transform(values.begin(), values.end(), host.begin(), narrow<T>);
    must(cudaMalloc(reinterpret_cast<void**>(&data), count * sizeof(T)));
    must(cudaMemcpy(data, host.data(), count * sizeof(T), cudaMemcpyDefault));
  }
  explicit Device(size_t zeros) : Device(Values(zeros)) {}
  Device(const Device&) = delete;
  ~Device() { cudaFree(data); }

  Values read() const {
    std::vector<T> host(count);
    Values values(count);
    must(cudaMemcpy(host.data(), data, count * sizeof(T), cudaMemcpyDefault));
    std::transform(host.begin(), host.end(), values.begin(), widen<T>);
    return values;
  }
};

// Odd multiples of 1/64: exact in half, and never on a pixel, where sampling has no derivative.
static Values random_values(size_t count, int range) {
  static std::mt19937 generator(1);
  Values values(count);
  for (double& v : values) v = (2 * (int(generator() % (64 * range)) - 32 * range) + 1) / 64.0;
  return values;
}

static Values gradient(Values& x, const Values& grad_output, const std::function<Values()>& forward) {
  const double step = 1e-5;
  Values grad(x.size());
  for (size_t i = 0; i < x.size(); i++) {
    const double original = x[i];
    for (int sign : {1, -1}) {
      x[i] = original + sign * step;
      const Values y = forward();
      for (size_t j = 0; j < y.size(); j++) grad[i] += sign * y[j] * grad_output[j] / (2 * step);
    }
    x[i] = original;
  }
  return grad;
}

template <typename T, typename Wide>
struct Check {
  Type type;
  const char* type_name;
  double tolerance;
  int failures;

  void compare(const char* what, const Values& got, const Values& want) {
    size_t wrong = 0;
    for (size_t i = 0; i < want.size(); i++) wrong += !(std::abs(got[i] - want[i]) <= tolerance * (1 + std::abs(want[i])));
    std::printf("%-6s %-28s %s\n", type_name, what, wrong ? "WRONG" : "ok");
    failures += wrong > 0;
  }

  void check_nms() {
    const int count = 200;
    Values boxes = random_values(4 * count, 2), want(count, 1);
    auto b = [&](int box, int side) -> double& { return boxes[4 * box + side]; };
    auto area = [&](int i) { return (b(i, 2) - b(i, 0)) * (b(i, 3) - b(i, 1)); };
    for (int i = 0; i < count; i++) {
      b(i, 2) = b(i, 0) + std::abs(b(i, 2));
      b(i, 3) = b(i, 1) + std::abs(b(i, 3));
      for (int j = 0; j < i; j++) {
        const double shared = std::max(0.0, std::min(b(i, 2), b(j, 2)) - std::max(b(i, 0), b(j, 0))) *
                              std::max(0.0, std::min(b(i, 3), b(j, 3)) - std::max(b(i, 1), b(j, 1)));
        if (want[j] && shared / (area(i) + area(j) - shared) > 0.25) want[i] = 0;
      }
    }
    Device<T> device_boxes(boxes);
    Device<uint64_t> overlaps(size_t(count) * nms_words(count));
    Device<uint8_t> keep(count);
    must(nms(type, device_boxes.data, count, 0.25f, overlaps.data, keep.data, nullptr));
    compare("nms", keep.read(), want);
  }

  void check_focal() {
    const Focal f{6, 5, 2.0f, 0.25f};
    Values logits = random_values(30, 6), labels{0, 4, 5, 2, -1, 2}, grad = random_values(30, 1);
    auto forward = [&] {
      Values loss;
      for (int i = 0; i < 30; i++) {
        const double p = 1 / (1 + std::exp(-logits[i]));
        loss.push_back(labels[i / 5] == i % 5 ? -f.alpha * std::pow(1 - p, f.gamma) * std::log(p)
                                              : -(1 - f.alpha) * std::pow(p, f.gamma) * std::log(1 - p));
      }
      return loss;
    };
    Device<T> x(logits), g(grad), out(30);
    Device<int64_t> y(labels);
    must(sigmoid_focal_loss_forward(type, f, x.data, y.data, out.data, nullptr));
    compare("sigmoid_focal_loss", out.read(), forward());
    must(sigmoid_focal_loss_backward(type, f, x.data, y.data, g.data, out.data, nullptr));
    compare("sigmoid_focal_loss backward", out.read(), gradient(logits, grad, forward));
  }

  void check_conv() {
    const Conv c{2, 2, 5, 4, 3, 3, 2, 1};
    const int plane = c.out_height() * c.out_width(), pixels = c.height * c.width;
    Values input = random_values(4 * pixels, 1), offset = random_values(36 * plane, 2), weight = random_values(54, 1);
    Values grad = random_values(6 * plane, 1);
    auto forward = [&] {  // every pixel counts by a tent around the sampling point
      Values output(grad.size());
      for (int o = 0; o < int(output.size()); o++) {
        const int n = o / plane / 3, at = o % plane;
        for (int w = 0; w < 18; w++) {
          const double y = at / c.out_width() * 2 - 1 + w % 9 / 3 + offset[(n * 18 + w % 9 * 2) * plane + at];
          const double x = at % c.out_width() * 2 - 1 + w % 3 + offset[(n * 18 + w % 9 * 2 + 1) * plane + at];
          for (int p = 0; p < pixels; p++) {
            output[o] += weight[o / plane % 3 * 18 + w] * input[(n * 2 + w / 9) * pixels + p] *
                         std::max(0.0, 1 - std::abs(y - p / c.width)) * std::max(0.0, 1 - std::abs(x - p % c.width));
          }
        }
      }
      return output;
    };
    Device<T> x(input), d(offset), w(weight), g(grad), out(grad.size());
    Device<Wide> gx(input.size()), gd(offset.size()), gw(weight.size());
    must(deform_conv_forward(type, c, x.data, d.data, w.data, out.data, nullptr));
    compare("deform_conv", out.read(), forward());
    must(deform_conv_backward(type, c, x.data, d.data, w.data, g.data, gx.data, gd.data, gw.data, nullptr));
    compare("deform_conv backward input", gx.read(), gradient(input, grad, forward));
    compare("deform_conv backward offset", gd.read(), gradient(offset, grad, forward));
    compare("deform_conv backward weight", gw.read(), gradient(weight, grad, forward));
  }

  int run() { return check_nms(), check_focal(), check_conv(), failures; }
};

int main() {
  int gpus = 0;
  if (cudaGetDeviceCount(&gpus) != cudaSuccess || gpus == 0) return std::puts("no GPU, so nothing was checked"), 77;
  const int failures = Check<float, float>{Type::Float, "float", 1e-4, 0}.run() +
                       Check<double, double>{Type::Double, "double", 1e-7, 0}.run() +
                       Check<__half, float>{Type::Half, "half", 2e-3, 0}.run();
  return failures > 0;
}
