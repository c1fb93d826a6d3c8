#!/bin/bash
# as-wheels.sh CONDA VENV puts the PyTorch of a conda environment into a virtual one, laid out as pip's wheels are. It
# makes links only, and none to a compiler, to CUDA's own headers or to conda's libstdc++.
set -euo pipefail
conda=$1 venv=$2
from=$(echo "$conda"/lib/python3.13/site-packages) site=$(echo "$venv"/lib/python3.13/site-packages)

for entry in "$from"/*; do
  case ${entry##*/} in
    pip* | triton* | __pycache__ | conda-site.pth) ;;
    *) cp -rsn "$entry" "$site" ;;
  esac
done
ln -sf /bin/false "$site/torch/bin/torch_shm_manager" # PyTorch only looks that it is there, and conda's is in its bin
for library in "$conda"/lib/lib*.so.* "$conda"/lib/lib{torch,c10,shm,caffe2,mkl,omp,iomp,magma,fmt,sleef,cpuinfo}*.so; do
  case ${library##*/} in
    libstdc++* | libgcc_s* | libpython* | *'*'*) ;;
    *) ln -sf "$library" "$site/torch/lib/"; ln -sf "$library" "$venv/lib/" ;;
  esac
done
for folder in ATen c10 caffe2 torch pybind11 fmt; do
  cp -rsf "$conda/include/$folder" "$site/torch/include"
done
for library in cublas cusparse cusolver; do
  mkdir -p "$site/nvidia/$library/include"
  ln -s "$conda"/targets/*/include/$library*.h "$site/nvidia/$library/include"
done
