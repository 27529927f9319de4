struct Pair { int low, high; };

__global__ void elsewhere(int* log, char digit, Pair pair) { *log = *log * 10 + digit + pair.low + pair.high; }
