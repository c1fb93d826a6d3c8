#include <cstdio>

#include "value.h"

__global__ void project_fill(int *x) { x[threadIdx.x] = 1111 * SCALE + VALUE + WRAPPED; }

int project_host();
int project_plain();

int main() { printf("%d %d %d\n", SCALE + VALUE + WRAPPED, project_host(), project_plain()); }
