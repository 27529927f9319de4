struct Pair { int low, high; };

__global__ void elsewhere(int* log, char digit, Pair pair) { *log = *log * 10 + digit + pair.low + pair.high; }

static __global__ void own(int* log) { *log = *log * 10 + 2; }
__global__ void calls_its_own(int* log) { own<<<1, 1>>>(log); }
