struct Shape {
  __device__ virtual int area() const = 0;
};

extern __device__ int weight;
__device__ int block_sum(int value);
__device__ int count_call();
__global__ void make_square(Shape** shape);
int calls_so_far();
