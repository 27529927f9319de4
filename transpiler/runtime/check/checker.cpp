// Puts the checker in the runtime's way when the program starts, and gives its verdict when the program ends.
#include <unistd.h>

#include <algorithm>
#include <map>

#include "arena.h"
#include "base/observer.h"
#include "host.h"
#include "meetings.h"
#include "memory/allocation.h"
#include "memory/pools.h"
#include "queue/streams.h"
#include "queue/turns.h"
#include "races.h"
#include "settings.h"
#include "synchronization.h"
#include "transfers.h"

namespace unwarp::check {
namespace {

struct Note : Counted {
  std::shared_ptr<Work> work = issue();
};

// A task from before the checker was loaded gets its note late.
const std::shared_ptr<Work>& work_of(Task& task) {
  if (!task.note) task.note = new Note;
  return static_cast<Note&>(*task.note).work;
}

class Checker : public Observer {
  void* allocate(size_t bytes) override { return place_allocation(bytes); }
  bool has_allocated(const void* start) override { return is_in_arena(uintptr_t(start)); }

  void created(const Allocation& allocation) override {
    const Memory kind = allocation.kind;
    const Space space = kind == Memory::Managed                                ? Space::Managed
                        : kind == Memory::Pinned || kind == Memory::Registered ? Space::Pinned
                                                                               : Space::Device;
    add_buffer(space, allocation.start, allocation.bytes, *current_call);
  }
  void destroyed(const Allocation& allocation) override { free_buffer(allocation.start, *current_call); }

  void created(Task& task) override { work_of(task)->device = task.device.ordinal; }

  void appended(Task& task, Stream& stream) override {
    if (stream.is_legacy()) close(stream.device, true, [&](Task& last) { return follows(task, last), true; });
    else open_[stream.id] = &stream;
  }

  void follows(Task& later, Task& earlier) override { follow(*work_of(later), work_of(earlier)); }

  // A host function may tell the other threads of the host that it has run.
  void started(Task& task) override {
    if (task.runner == Runner::Callback) host_function_starts(*work_of(task));
  }

  // What runs in the background waits for a word in memory, or for another process.
  void finished(Task& task) override {
    if (task.runner == Runner::Background) follow_all(*work_of(task));
    finish(*work_of(task));
    if (!task.command || task.command->type != cudaGraphNodeTypeMemFree) return;
    if (const Buffer* freed = buffer_at(uintptr_t(task.command->as<MemoryCommand>().allocation->start)))
      check_release(*work_of(task), *freed);
  }

  void awaited(Task& task) override { await(*work_of(task)); }

  void awaited(Stream& stream) override {
    if (stream.last) await_if_done(*stream.last);
    if (stream.is_legacy()) close(stream.device, true, [&](Task& last) { return await_if_done(last); });
  }

  void awaited(Device& device) override {
    awaited(*device.legacy_stream);
    close(device, false, [&](Task& last) { return await_if_done(last); });
  }

  void asked(const Strided& to, const Strided* from, cudaExtent extent, cudaMemcpyKind kind) override {
    check_request(to, from, extent, kind);
  }
  void copy(const Strided& to, const Strided& from, cudaExtent extent) override {
    check::copy(running_work(), to, from, extent);
  }
  void fill(const Strided& to, uint32_t word, cudaExtent extent) override {
    check::fill(running_work(), to, word, extent);
  }

  void began(FiberGrid& fibers) override {
    Step shape{.kernel = fibers.kernel_name};
    std::copy_n(fibers.launch.grid, 3, shape.grid);
    std::copy_n(fibers.launch.block, 3, shape.block);
    auto* grid = new Grid{running_work()};
    grid->step = begin_step(*grid->work, shape);
    grid->number = grid->step->serial_end;
    grid->loans.take();
    fibers.note = grid;
  }

  void ended(FiberGrid& fibers) override {
    if (serves_python() && keep_errors()) set_sticky_error(cudaErrorLaunchFailure);
    print_findings();
    delete static_cast<Grid*>(fibers.note);
  }

  void began(FiberBlock& fibers, uint64_t linear_index) override {
    Block& block = this_block();
    auto& grid = *static_cast<Grid*>(fibers.grid.note);
    if (block.step != grid.step) learn_variables();
    block.begin(grid, linear_index, fibers.grid.launch.dynamic_shared_bytes);
  }

  void passed_barrier(FiberBlock& fibers, bool is_of_grid) override {
    check_barrier(this_block(), fibers, is_of_grid);
    if (is_on(kRaces)) (is_of_grid ? pass_grid_barrier : pass_barrier)(this_block());
  }

  void passed_collective(const Warp& warp, uint32_t lanes) override {
    const Fiber& first = warp.lanes[__builtin_ctz(lanes)];
    check_collective(this_block(), warp, lanes);
    if (!is_on(kRaces)) return;
    // As at a barrier, what a lane did before it returned comes first.
    const uint32_t index = first.linear_index / kWarpSize,
                   ended = first.key & ~warp.live & this_block().lanes_of(index);
    pass_collective(this_block(), index, lanes | ended, first.wait == Wait::SyncWarp);
  }

  void deadlocked(FiberBlock& fibers) override { explain_deadlock(this_block(), fibers); }

  static const std::shared_ptr<Work>& running_work() {
    ApiLock lock;
    return work_of(*running);
  }

  // Another host thread may have given the stream more to do meanwhile.
  bool await_if_done(Task& task) { return task.is_done() && (awaited(task), true); }

  template <class Settle> void close(Device& device, bool only_blocking, Settle settle) {
    std::erase_if(open_, [&](const auto& entry) {
      Stream& stream = *entry.second;
      return &stream.device == &device && (stream.is_blocking() || !only_blocking) && settle(*stream.last);
    });
  }

  // By id, those with work that neither the host nor the legacy stream has waited for. The runtime forgets a
  // stream once it is idle.
  std::map<uint64_t, Ref<Stream>> open_;
};

pid_t first_process;

// Before the modules register, and after the program's own destructors.
__attribute__((constructor(99))) void start() {
  read_environment();
  save_findings();
  first_process = getpid();
  // Python may be running a kernel on another thread.
  ApiLock lock;
  wait_until_no_turn();
  observer = new Checker;
}

__attribute__((destructor(99))) void end() {
  if (getpid() != first_process) return;
  report_dropped_errors();
  if (is_on(kLeaks) && !serves_python()) report_leaks();
  if (!conclude() || !settings.exit_status) return;
  fflush(nullptr);
  _exit(settings.exit_status);
}

}  // namespace

}  // namespace unwarp::check
