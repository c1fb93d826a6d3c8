# Writes a build.ninja as PyTorch does: with the path of the toolkit in each command.
toolkit=${CUDA_HOME:?}
mkdir -p out
cat >out/build.ninja <<END
nvcc = $toolkit/bin/nvcc -I$toolkit/include -ccbin $HOST -gencode arch=compute_80,code=sm_80 $(cat flags)
rule compile
  command = $FRONT \$nvcc -MD -MF \$out.d -c \$in -o \$out
  depfile = \$out.d
  deps = gcc
rule cxx
  command = $FRONT $CXX $(cat flags) -MD -MF \$out.d -c \$in -o \$out
  depfile = \$out.d
  deps = gcc
rule link
  command = \$nvcc \$in -o \$out
build a.o: compile ../a.cu
build b.o: compile ../b.cu
build c.o: cxx ../c.cpp
build app: link a.o b.o c.o
END
