// Launches and barriers. Blocks run one after another. Their threads take turns, each until it has to wait.
#pragma once

struct dim3 { unsigned x, y, z; };
inline dim3 threadIdx, blockIdx, blockDim, gridDim;

namespace oracle {

enum State { ready, at_barrier, in_collective, exited };
enum { most_threads = 1024, stack_bytes = 64 << 10 };

struct Thread {
  State state;
  int site;  // Which barrier, or which kind of collective.
  unsigned members;
  unsigned long long offer, offers[32];
  unsigned partners;
  jmp_buf place;
};

inline const bool backwards = getenv("BACKWARDS");
inline Thread threads[most_threads];
inline int thread_count, current, votes;
inline jmp_buf scheduler;
inline std::function<void()> kernel;

inline unsigned junk() { return backwards ? 0x5a5a5a5b : 0xdeadbee0; }

inline void require(bool holds, const char* rule) {
  if (!holds) fprintf(stderr, "%s\n", rule), exit(4);
}

inline void pause(State state) {
  threads[current].state = state;
  if (!_setjmp(threads[current].place)) _longjmp(scheduler, 1);
}

inline void serve_kernels() {
  for (;;) pause(exited), kernel();
}

// Only the first entry to a stack goes through ucontext, which makes a system call.
inline void create_threads() {
  static ucontext_t context;
  for (current = 0; current < most_threads; current++) {
    getcontext(&context);
    context.uc_stack.ss_sp = malloc(context.uc_stack.ss_size = stack_bytes);
    makecontext(&context, serve_kernels, 0);
    if (!_setjmp(scheduler)) setcontext(&context);
  }
}

inline dim3 coordinates(unsigned linear, dim3 extents) {
  return {linear % extents.x, linear / extents.x % extents.y, linear / extents.x / extents.y};
}

inline bool run_ready_threads() {
  bool any = false;
  for (int turn = 0; turn < thread_count; turn++) {
    current = backwards ? thread_count - 1 - turn : turn;
    if (threads[current].state != ready) continue;
    any = true;
    threadIdx = coordinates(current, blockDim);
    if (!_setjmp(scheduler)) _longjmp(threads[current].place, 1);
  }
  return any;
}

// Threads that have exited count as having arrived.
inline bool open_barrier() {
  votes = 0;
  int site = -1;
  for (Thread* each = threads; each < threads + thread_count; each++) {
    if (each->state == exited) continue;
    require(each->state == at_barrier, "a collective waits for a lane that never comes");
    require(site < 0 || site == each->site, "threads wait at different barriers");
    site = each->site, votes += each->offer, each->state = ready;
  }
  return site >= 0;
}

bool complete_collectives();

inline void launch(dim3 grid, dim3 block, std::function<void()> body) {
  if (!kernel) create_threads();
  kernel = body, gridDim = grid, blockDim = block, thread_count = block.x * block.y * block.z;
  require(thread_count <= most_threads, "the block is too large");
  const int blocks = grid.x * grid.y * grid.z;
  for (int turn = 0; turn < blocks; turn++) {
    blockIdx = coordinates(backwards ? blocks - 1 - turn : turn, grid);
    for (int each = 0; each < thread_count; each++) threads[each].state = ready;
    while (run_ready_threads() | complete_collectives() || open_barrier()) {}
  }
}

inline int barrier(int site, bool vote) {
  threads[current].site = site, threads[current].offer = vote;
  pause(at_barrier);
  return votes;
}

}  // namespace oracle

#define LAUNCH(kernel, grid, block, ...) oracle::launch(grid, block, [&] { kernel(__VA_ARGS__); })
#define __syncthreads() (void)oracle::barrier(__COUNTER__, false)
#define __syncthreads_count(vote) oracle::barrier(__COUNTER__, vote)
#define __syncthreads_or(vote) (__syncthreads_count(vote) != 0)
#define __syncthreads_and(vote) (__syncthreads_count(!(vote)) == 0)
