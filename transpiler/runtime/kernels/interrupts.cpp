#include "kernels/interrupts.h"

#include <link.h>
#include <semaphore.h>
#include <signal.h>
#include <unistd.h>

#include "kernels/faults.h"
#include "queue/context.h"

namespace unwarp {
namespace {

// A launch that ends within the grace keeps its results, for a program that stops gently on Ctrl-C.
constexpr useconds_t kTick = 20000, kGrace = 200000, kRetry = 1000;
constexpr uint64_t kRunning = 1, kWatched = 2, kNextLaunch = 4;

uint64_t state;  // the number of the last launch, and the two flags
const void* code;
bool has_watcher, is_watcher_asleep;
sem_t bell;
Mutex mutex;  // for the handler's coming and going
struct sigaction pythons;
volatile sig_atomic_t is_interrupted;

uint64_t present_state() { return __atomic_load_n(&state, __ATOMIC_SEQ_CST); }

void on_interrupt(int number, siginfo_t* information, void* context) {
  is_interrupted = true;
  if (pythons.sa_flags & SA_SIGINFO) pythons.sa_sigaction(number, information, context);
  else pythons.sa_handler(number);
}

bool start_watching(uint64_t launch) {
  Lock lock(mutex);
  struct sigaction present;
  sigaction(SIGINT, nullptr, &present);
  if (present.sa_handler == SIG_DFL || present.sa_handler == SIG_IGN) return false;
  if (!__atomic_compare_exchange_n(&state, &launch, launch | kWatched, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST)) return false;
  is_interrupted = false;
  if (present.sa_sigaction == on_interrupt) return true;
  pythons = present;
  present.sa_sigaction = on_interrupt;
  present.sa_flags |= SA_SIGINFO;
  return !sigaction(SIGINT, &present, nullptr);
}

void stop_watching() {
  Lock lock(mutex);
  struct sigaction present;
  sigaction(SIGINT, nullptr, &present);
  if (present.sa_sigaction == on_interrupt) sigaction(SIGINT, &pythons, nullptr);
}

// Threads in other libraries, such as the C library, may hold locks. They get another signal soon.
int interrupt_within(dl_phdr_info* library, size_t, void* address) {
  for (const ElfW(Phdr)* segment = library->dlpi_phdr; segment != library->dlpi_phdr + library->dlpi_phnum; segment++) {
    const uintptr_t start = library->dlpi_addr + segment->p_vaddr;
    if (segment->p_type != PT_LOAD || uintptr_t(address) - start >= segment->p_memsz) continue;
    interrupt_threads(start, start + segment->p_memsz);
    return 1;
  }
  return 0;
}

void watch(uint64_t launch) {
  while (present_state() == launch && !is_interrupted) usleep(kTick);
  for (useconds_t waited = 0; present_state() == launch && waited < kGrace; waited += kTick) usleep(kTick);
  for (; present_state() == launch; usleep(kRetry)) dl_iterate_phdr(interrupt_within, const_cast<void*>(code));
}

void* keep_watch(void*) {
  for (;;) {
    const uint64_t seen = present_state();
    usleep(kTick);
    if (present_state() != seen) continue;
    if (seen & kRunning) {
      if (start_watching(seen)) watch(seen | kWatched);
      continue;
    }
    __atomic_store_n(&is_watcher_asleep, true, __ATOMIC_SEQ_CST);
    if (present_state() == seen) sem_wait(&bell);
  }
}

void start_watcher() {
  [[maybe_unused]] static const int watches_forks =
      pthread_atfork(nullptr, nullptr, [] { has_watcher = is_watcher_asleep = false, mutex = {}; });
  has_watcher = true;
  sem_init(&bell, 0, 0);
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  if (pthread_t thread; !pthread_create(&thread, nullptr, keep_watch, nullptr)) pthread_detach(thread);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

}  // namespace

// Launches take turns, so only the watcher changes the state meanwhile.
Interruptible::Interruptible(const void* kernel_code) {
  if (!serves_python()) return;
  if (!has_watcher) start_watcher();
  code = kernel_code;
  number_ = present_state() / kNextLaunch + 1;
  __atomic_store_n(&state, number_ * kNextLaunch | kRunning, __ATOMIC_SEQ_CST);
  if (!__atomic_load_n(&is_watcher_asleep, __ATOMIC_SEQ_CST)) return;
  __atomic_store_n(&is_watcher_asleep, false, __ATOMIC_RELAXED);
  sem_post(&bell);
}

Interruptible::~Interruptible() {
  if (!number_ || present_state() / kNextLaunch != number_) return;
  if (__atomic_exchange_n(&state, number_ * kNextLaunch, __ATOMIC_SEQ_CST) & kWatched) stop_watching();
}

}  // namespace unwarp
