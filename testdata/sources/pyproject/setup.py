"""A package that calls nvcc itself, and only if it sees a GPU or FORCE_CUDA."""

import os
import subprocess

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

with_cuda = subprocess.call("nvidia-smi") == 0 or os.getenv("FORCE_CUDA") == "1"


class BuildWithNvcc(build_ext):
    def build_extension(self, extension):
        output = self.get_ext_fullpath(extension.name)
        os.makedirs(os.path.dirname(output), exist_ok=True)
        if not os.path.exists(output) or os.path.getmtime(output) < os.path.getmtime("k.cu"):
            self.spawn(["nvcc", "-shared", "-Xcompiler", "-fPIC", "-arch=sm_86", "k.cu", "-o", output])


setup(
    name="ops",
    version="1.0",
    py_modules=[],
    ext_modules=[Extension("ops", ["k.cu"])] if with_cuda else [],
    cmdclass={"build_ext": BuildWithNvcc},
)
