NVCC ?= nvcc
FLAGS = -ccbin $(HOST) -gencode arch=compute_80,code=sm_80 $(shell cat flags)

out/app: out/a.o out/b.o out/c.o
	$(NVCC) $(FLAGS) $^ -o $@

out/%.o: %.cu flags
	mkdir -p out
	$(FRONT) $(NVCC) $(FLAGS) -MMD -MF $@.d -c $< -o $@

out/%.o: %.cpp flags
	mkdir -p out
	$(FRONT) $(CXX) $(shell cat flags) -MMD -MF $@.d -c $< -o $@

-include out/*.d
