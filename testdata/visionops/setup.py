import os
from glob import glob

from setuptools import setup
from torch.utils.cpp_extension import CUDA_HOME, BuildExtension, CUDAExtension

# Like many real projects, this one names its author's GPU and no other.
# VISIONOPS_NO_ARCH=1 names none, and leaves the choice to PyTorch.
architecture = [] if os.getenv("VISIONOPS_NO_ARCH") == "1" else ["-gencode", "arch=compute_86,code=sm_86"]

setup(
    name="visionops",
    version="0.1.0",
    packages=["visionops"],
    ext_modules=[
        CUDAExtension(
            "visionops._C",
            ["csrc/torch_ops.cpp", *sorted(glob("csrc/*.cu"))],
            include_dirs=[os.path.join(CUDA_HOME, "include")],  # conda's PyTorch leaves it out
            extra_compile_args={"cxx": ["-O0", "-g0"], "nvcc": architecture},
        )
    ],
    cmdclass={"build_ext": BuildExtension},
)
