// The threads of a block, numbered in a row, fill a tile of 18 x 18 pixels together.
#include "../../device.h"
#include "problem.h"

constexpr int TILE = 16, SIDE = TILE + 2;

__global__ void find_edges(const uint8_t* image, uint8_t* edges, int width, int height) {
  __shared__ uint8_t tile[SIDE][SIDE];
  int tx = threadIdx.x, ty = threadIdx.y, left = blockIdx.x * TILE, top = blockIdx.y * TILE;
  for (int k = ty * TILE + tx; k < SIDE * SIDE; k += TILE * TILE) {
    int x = min(max(left + k % SIDE - 1, 0), width - 1), y = min(max(top + k / SIDE - 1, 0), height - 1);
    tile[k / SIDE][k % SIDE] = image[y * width + x];
  }
  __syncthreads();
  if (left + tx < width && top + ty < height)
    edges[(top + ty) * width + left + tx] = edge(tile[ty], tile[ty + 1], tile[ty + 2], tx, tx + 1, tx + 2);
}

int main(int argc, char** argv) {
  Run run(argc, argv);
  Problem p(run);
  DeviceArray<uint8_t> image(p.image), edges(p.image.size());
  dim3 grid(ceil_div(p.width, TILE), ceil_div(p.height, TILE)), block(TILE, TILE);

  run.start();
  for (int repeat = 0; repeat < p.repeats; ++repeat)
    find_edges<<<grid, block>>>(image, edges, p.width, p.height);
  synchronize();
  run.stop();
  run.result("edges", p.widened(edges.download()));
}
