// Prints "it ran 42".
#include <cstdio>
#include <exception>

void fail(const char* why);
const char* word(int i);

int main(int argc, char**) {
  try {
    fail(word(argc - 1));
  } catch (const std::exception& e) {
    std::puts(e.what());
  }
}
