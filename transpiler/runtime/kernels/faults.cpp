#include "kernels/faults.h"

#include <cxxabi.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <ucontext.h>

#include "base/errors.h"
#include "base/system.h"
#include "fibers/fiber_block.h"
#include "kernels/interrupts.h"
#include "queue/context.h"

extern "C" int omp_in_parallel();

namespace unwarp {
namespace {

constexpr uint64_t kNoBlock = ~uint64_t(0);
constexpr size_t kSignalStackBytes = 128 << 10;
// Nothing else happens where no handler is set for it.
constexpr int kInterruption = SIGURG;

// A system thread that has run a kernel.
struct Worker {
  jmp_buf chunk;
  jmp_buf* launch;  // on the launching thread, for the code that comes before the blocks
  uint64_t block;
  bool is_known;
  volatile bool is_in_chunk;
  FILE* volatile printing;
  pthread_t thread;
  void* signal_stack;
  Worker* next;
};

// Kernels in lanes take turns.
struct {
  const char* name;
  const Launch* launch;
  bool is_abandoned;
} in_lanes;

__thread Worker self;
Mutex mutex;
Worker* workers;
struct sigaction earlier_handlers[NSIG];
uintptr_t interruptible[2];

struct Position {
  uintptr_t instruction, stack;
};

Position position_in(void* context) {
  const mcontext_t& machine = static_cast<ucontext_t*>(context)->uc_mcontext;
#ifdef __x86_64__
  return {uintptr_t(machine.gregs[REG_RIP]), uintptr_t(machine.gregs[REG_RSP])};
#else
  return {machine.pc, machine.sp};
#endif
}

// It may have overflowed its stack.
bool is_in_fiber(Position position) {
  const Fiber* fiber = current_block ? current_block->running : nullptr;
  return fiber && fiber->stack && uintptr_t(fiber->stack) - position.stack < 2 * kFiberStackBytes;
}

// With no address, the kernel was interrupted.
void describe(const char* name, const uint32_t* block, const void* const* address) {
  char* plain = abi::__cxa_demangle(name, nullptr, nullptr, nullptr);
  FILE* stream = fault_stream();
  fprintf(stream, "unwarp: error: kernel %s ", plain && *name == '_' ? plain : name);
  if (address) fprintf(stream, "touched the invalid address %#lx", uintptr_t(*address));
  else fputs("was interrupted", stream);
  if (block) fprintf(stream, " while it ran block [%u,%u,%u]", block[0], block[1], block[2]);
  const char* checker =
      serves_python() ? "compile it with --check, as `unwarp check` does," : "run `unwarp check`";
  if (address) fprintf(stream, "\n  %s to find the line", checker);
  fputc('\n', stream);
  free(plain);
}

void end_fiber(const void* const* address) {
  {
    ApiLock lock;
    if (!sticky_error()) describe(current_block->grid.kernel_name, current_block->index, address);
    set_sticky_error(address ? cudaErrorIllegalAddress : cudaErrorLaunchFailure);
  }
  current_block->suspend(Wait::Exit);
}

void abandon_lanes(const void* const* address) {
  if (__atomic_exchange_n(&in_lanes.is_abandoned, true, __ATOMIC_RELAXED)) return;
  const uint32_t* grid = in_lanes.launch->grid;
  const uint64_t row = self.block / grid[0];
  const uint32_t block[3] = {uint32_t(self.block % grid[0]), uint32_t(row % grid[1]),
                             uint32_t(row / grid[1])};
  // What comes before a chunk's first block is the same for all of them.
  const uint32_t first[3] = {};
  describe(in_lanes.name, self.is_in_chunk && self.block != kNoBlock ? block : first, address);
  set_sticky_error(address ? cudaErrorIllegalAddress : cudaErrorLaunchFailure);
}

[[noreturn]] void leave_chunk() {
  self.is_in_chunk = false;
  _longjmp(self.chunk, 1);
}

void stop_printing() {
  if (self.printing) funlockfile(self.printing);
  self.printing = nullptr;
}

void pass_on(int number, siginfo_t* information, void* context) {
  const struct sigaction& earlier = earlier_handlers[number];
  if (earlier.sa_flags & SA_SIGINFO) return earlier.sa_sigaction(number, information, context);
  if (earlier.sa_handler != SIG_DFL && earlier.sa_handler != SIG_IGN) return earlier.sa_handler(number);
  if (number == kInterruption) return;
  // A fault happens again, where a debugger or a core dump shows it.
  sigaction(number, &earlier, nullptr);
  if (information->si_code <= 0) raise(number);
}

void on_fault(int number, siginfo_t* information, void* context) {
  const void* const address = information->si_addr;
  if (information->si_code <= 0) return pass_on(number, information, context);
  stop_printing();
  if (is_in_fiber(position_in(context))) end_fiber(&address);
  if (!self.is_in_chunk && !self.launch) return pass_on(number, information, context);
  // Code from an earlier release has no landings, and its team cannot go on without this thread.
  const bool is_fatal = !self.is_in_chunk && omp_in_parallel();
  if (is_fatal) device_faults = nullptr;
  abandon_lanes(&address);
  if (is_fatal) return pass_on(number, information, context);
  if (self.is_in_chunk) leave_chunk();
  __unwarp_leave_grid();
  _longjmp(*self.launch, 1);
}

void on_interruption(int number, siginfo_t* information, void* context) {
  if (information->si_code != SI_TKILL) return pass_on(number, information, context);
  const Position position = position_in(context);
  if (position.instruction < interruptible[0] || position.instruction >= interruptible[1]) return;
  if (self.printing || ApiLock::is_held()) return;
  if (is_in_fiber(position)) end_fiber(nullptr);
  if (!self.is_in_chunk) return;
  abandon_lanes(nullptr);
  leave_chunk();
}

// The handlers never return to where the signal came, so it must not stay blocked.
void handle(int number, void (*handler)(int, siginfo_t*, void*)) {
  struct sigaction action = {};
  action.sa_sigaction = handler;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER | SA_RESTART;
  sigaction(number, &action, &earlier_handlers[number]);
}

UNWARP_AT_UNLOAD void restore_handlers() {
  for (int number : (const int[]){SIGSEGV, SIGBUS, kInterruption}) {
    struct sigaction present;
    sigaction(number, nullptr, &present);
    if (present.sa_sigaction == on_fault || present.sa_sigaction == on_interruption)
      sigaction(number, &earlier_handlers[number], nullptr);
  }
}

void forget() {
  Lock lock(mutex);
  Worker** link = &workers;
  while (*link && *link != &self) link = &(*link)->next;
  if (*link) *link = self.next;
  const stack_t none = {nullptr, SS_DISABLE, 0};
  if (self.signal_stack) sigaltstack(&none, nullptr);
  free(self.signal_stack);
  self = {};
}

void forget_other_threads() {
  mutex = {};
  self.next = nullptr;
  workers = self.is_known ? &self : nullptr;
}

void enlist() {
  [[maybe_unused]] static const bool is_installed = [] {
    handle(SIGSEGV, on_fault), handle(SIGBUS, on_fault);
    return !pthread_atfork(nullptr, nullptr, forget_other_threads);
  }();
  stack_t stack;
  if (!sigaltstack(nullptr, &stack) && stack.ss_flags & SS_DISABLE &&
      (self.signal_stack = malloc(kSignalStackBytes))) {
    stack = {self.signal_stack, 0, kSignalStackBytes};
    sigaltstack(&stack, nullptr);
  }
  at_thread_exit(forget);
  Lock lock(mutex);
  self.is_known = true, self.thread = pthread_self(), self.next = workers;
  workers = &self;
}

}  // namespace

void guard_this_thread() {
  if (!self.is_known) enlist();
}

void run_guarded(const Kernel& kernel, const KernelVersion& version, const Launch& launch,
                 void (*run)(const Kernel&, const KernelVersion&, const Launch&)) {
  const Interruptible watch(reinterpret_cast<const void*>(version.entry));
  if (version.kind == EntryKind::Thread) return run(kernel, version, launch);
  guard_this_thread();
  in_lanes = {kernel.name, &launch, false};
  jmp_buf landing;
  self.launch = &landing;
  if (!_setjmp(landing)) run(kernel, version, launch);
  self.launch = nullptr;
}

Printing::Printing(FILE* stream) { flockfile(self.printing = stream); }
Printing::~Printing() { stop_printing(); }

void interrupt_threads(uintptr_t code_start, uintptr_t code_end) {
  Lock lock(mutex);
  [[maybe_unused]] static const bool is_installed = (handle(kInterruption, on_interruption), true);
  interruptible[0] = code_start, interruptible[1] = code_end;
  for (Worker* worker = workers; worker; worker = worker->next) pthread_kill(worker->thread, kInterruption);
}

}  // namespace unwarp

using namespace unwarp;

void* __unwarp_landing() {
  guard_this_thread();
  return self.chunk;
}

uint64_t* __unwarp_enter_chunk() {
  Worker& worker = self;
  worker.block = kNoBlock;
  if (__atomic_load_n(&in_lanes.is_abandoned, __ATOMIC_RELAXED)) leave_chunk();
  worker.is_in_chunk = true;
  return &worker.block;
}

void __unwarp_leave_chunk() { self.is_in_chunk = false; }

int __unwarp_goes_on() { return !__atomic_load_n(&in_lanes.is_abandoned, __ATOMIC_RELAXED); }
