// A stand-in for the CUDA runtime's registration. It appends each container, as it lies in memory, to the file that
// REGISTERED names. Preloaded, it then calls the real runtime; built with -DALONE, it is all the runtime that there is.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

struct wrapper {
  int32_t magic, version;
  const uint64_t* container;
  const uint64_t* const* objects;  // in version 2, those of the device link
};

static void dump(const uint64_t* container) {
  FILE* out = fopen(getenv("REGISTERED"), "ab");
  if (!out || fwrite(container, 16 + container[1], 1, out) != 1 || fclose(out)) abort();
}

void** __cudaRegisterFatBinary(struct wrapper* w) {
  dump(w->container);
  for (int i = 0; w->version == 2 && w->objects[i]; i++) dump(w->objects[i]);
#ifdef ALONE
  return NULL;
#else
  // A library that Python loads keeps its runtime to itself.
  void** (*real)(struct wrapper*) = dlsym(dlopen("libcudart.so.12", RTLD_LAZY), "__cudaRegisterFatBinary");
  return real(w);
#endif
}

#ifdef ALONE
void __cudaRegisterFatBinaryEnd(void) {}
void __cudaUnregisterFatBinary(void) {}
void __cudaRegisterFunction(void) {}
void __cudaInitModule(void) {}
int __cudaPushCallConfiguration(void) { return 1; }
int __cudaPopCallConfiguration(void) { return 1; }
int cudaLaunchKernel(void) { return 1; }
#endif
