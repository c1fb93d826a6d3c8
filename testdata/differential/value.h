#if __CUDA_ARCH__ == 750
#define VALUE 3333
#else
#define VALUE 55
#endif

#define PLAIN 5555

#ifndef WRAPPED
#define WRAPPED 0
#endif
