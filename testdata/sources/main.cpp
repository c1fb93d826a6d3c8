void scale(float*);
int main(int argc, char**) {
  if (argc > 1) scale(nullptr);
}
