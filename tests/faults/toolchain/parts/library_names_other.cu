extern __device__ float error;
extern __constant__ int times;
extern "C" __device__ int step(int);
extern "C" __device__ int sync_file_range(int);
__device__ int (*twice)(int) = sync_file_range;

__global__ void accumulate() { error += step(times) + twice(times) + erff(100.f * times); }

void accumulate_elsewhere() { accumulate<<<1, 1>>>(); }
