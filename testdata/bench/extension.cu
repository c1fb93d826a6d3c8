// deform_conv with its Python binding in the same file, and so with all of torch/extension.h.
#include <torch/extension.h>

#include "aten.cu"

PYBIND11_MODULE(deform_conv_extension, m) { m.def("deform_conv", &deform_conv); }
