// A thread a particle, with an atomic addition in global memory.
#include "../../device.h"
#include "problem.h"

constexpr int BLOCK = 256;

__global__ void deposit(const float* positions, const float* charges, int n, float* cells) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) atomicAdd(&cells[int(positions[i] * CELLS)], charges[i]);
}

int main(int argc, char** argv) {
  Run run(argc, argv);
  Problem p(run);
  DeviceArray<float> positions(p.positions), charges(p.charges), cells(CELLS);

  run.start();
  for (int repeat = 0; repeat < p.repeats; ++repeat)
    deposit<<<ceil_div(p.n, BLOCK), BLOCK>>>(positions, charges, p.n, cells);
  synchronize();
  run.stop();
  run.result("cells", cells.download(), 0);
}
