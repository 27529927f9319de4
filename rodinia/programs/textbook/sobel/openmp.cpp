// A SIMD loop a row, with the two edge columns peeled.
#include "problem.h"

static void find_in_row(const uint8_t* north, const uint8_t* row, const uint8_t* south,
                        uint8_t* __restrict edges, int width) {
  edges[0] = edge(north, row, south, 0, 0, 1);
  for (int x = 1; x < width - 1; ++x) edges[x] = edge(north, row, south, x - 1, x, x + 1);
  edges[width - 1] = edge(north, row, south, width - 2, width - 1, width - 1);
}

int main(int argc, char** argv) {
  Run run(argc, argv);
  Problem p(run);
  const int width = p.width, height = p.height;
  Array<uint8_t> edges(p.image.size());

  run.start();
  for (int repeat = 0; repeat < p.repeats; ++repeat) {
#pragma omp parallel for schedule(static)
    for (int y = 0; y < height; ++y)
      find_in_row(p.image + greater(y - 1, 0) * width, p.image + y * width,
                  p.image + lesser(y + 1, height - 1) * width, edges + y * width, width);
  }
  run.stop();
  run.result("edges", p.widened(edges));
}
