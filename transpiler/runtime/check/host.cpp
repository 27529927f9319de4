#include "host.h"

#include <algorithm>
#include <utility>

#include "arena.h"
#include "queue/queue.h"
#include "races.h"
#include "settings.h"
#include "values.h"

namespace unwarp::check {
namespace {

struct Dropped {
  const Site* call;
  cudaError_t error;
  pthread_t thread;
};

Mutex host_mutex;
std::vector<Dropped>* dropped;
thread_local bool is_explained, has_dropped;

void report_access(Kind kind, const Site& site, const Buffer* buffer, const std::string& message,
                   const char* cure) {
  if (!is_on(kAddresses)) return;
  report(kind, site, site, 1, [&] {
    Finding finding{{{&site, message}}, "", cure};
    if (buffer) add_history(finding, *buffer);
    return finding;
  });
  print_findings();
}

const char* verb_of(const Site& site) { return site.flags & kWrites ? "writes" : "reads"; }

void report_unreachable(const Site& site, const Buffer& buffer, uintptr_t address) {
  const std::string access = format("the host %s %s", verb_of(site), title_of(buffer, site).c_str());
  if (buffer.space >= Space::Device)
    report_access(Kind::DeviceMemoryOnHost, site, &buffer, access,
                  "only kernels can reach it: copy it with cudaMemcpy, or use cudaMallocManaged");
  else if (buffer.freed_at)
    report_access(Kind::UseAfterFree, site, &buffer, "use after free: " + access,
                  "free memory only after its last use");
  else
    report_access(Kind::OutOfBounds, site, &buffer,
                  format("out of bounds: %s at byte %zd, and it has %zu", access.c_str(),
                         address - buffer.start, buffer.bytes),
                  "keep the index within the allocation, whose size is given in bytes");
}

void report_invalid_free(const Site& site, uintptr_t address) {
  const Buffer* buffer = is_in_arena(address) ? buffer_at(address) : nullptr;
  const std::string problem = !buffer            ? "a pointer that CUDA did not allocate"
                              : buffer->freed_at ? "memory that is free already"
                              : buffer->start != address
                                  ? "a pointer into the middle of an allocation"
                                  : format("%s, which is for %s to free", title_of(*buffer, kNowhere).c_str(),
                                           freeing_call(buffer->space));
  report_access(Kind::InvalidFree, site, buffer, format("%s is given %s", site.name, problem.c_str()),
                "free each allocation once, by the pointer that it gave and with the call that suits it");
}

const char* cure_for(cudaError_t error) {
  return error == cudaErrorInvalidConfiguration
             ? "a block has at most 1024 threads, and no extent may be 0; call cudaGetLastError() after each "
               "launch"
             : "test what each CUDA call returns, and call cudaGetLastError() after each launch";
}

}  // namespace

void explain_failure() { is_explained = true; }

void report_dropped_errors() {
  Lock lock(host_mutex);
  if (!dropped) return;
  for (const Dropped& each : *dropped)
    report(Kind::IgnoredError, *each.call, *each.call, 1, [&] {
      const std::string what = *each.call->name ? each.call->name : "this launch";
      return Finding{
          {{each.call, format("%s fails with %s (%s), which the program never looks at", what.c_str(),
                              cudaGetErrorName(each.error), cudaGetErrorString(each.error))}},
          "",
          cure_for(each.error)};
    });
}

}  // namespace unwarp::check

using namespace unwarp;
using namespace unwarp::check;

void __unwarp_check_host_access(const Site& given, const void* pointer, size_t bytes) {
  static thread_local Buffer* last;
  if (given.flags & kForCaller && !(current_call->flags & kHandsOver)) return;
  const Site& site = given.flags & kForCaller ? variant_of(*current_call, given.flags) : given;
  const uintptr_t address = uintptr_t(pointer);
  // Our libraries run a program's functors on the host, for the device.
  if (!bytes || (running && !is_in_host_function())) return;
  if (!last || !last->holds(address, bytes)) last = buffer_near(address) ?: buffer_at(address);
  if (!last) return;
  if (last->space >= Space::Device || !last->holds(address, bytes)) report_unreachable(site, *last, address);
  if (!last->holds(address, bytes)) return;
  if (last->cells && !has_host_waited_for_all() && last->space < Space::Device)
    check_host_access(site, *last, address, bytes);
  if (!last->marks) return;
  if (site.flags & kWrites) mark_written(*last, address, bytes);
  else if (bytes > 8 || may_be_undefined(*last, address))
    zero_poison(*last, address, bytes, reinterpret_cast<char*>(address));
}

void __unwarp_check_host_range(const Site& site, const void* first) {
  const Buffer* buffer = buffer_at(uintptr_t(first));
  if (!buffer || buffer->space < Space::Device) return;
  report_access(Kind::DeviceMemoryOnHost, site, buffer,
                "this algorithm runs on the host, but is given device memory",
                "pass thrust::device first, or wrap the pointers in thrust::device_ptr");
}

void __unwarp_check_device_variable(const Site& site) {
  report_access(
      Kind::DeviceMemoryOnHost, site, nullptr,
      format("the host %s device variable '%s', and reaches only a stand-in", verb_of(site), site.name),
      "use cudaMemcpyToSymbol and cudaMemcpyFromSymbol, or declare it __managed__");
}

void __unwarp_check_call(const Site& site) { current_call = &site, is_explained = false; }

void __unwarp_check_freed(const void* pointer, int error) {
  if (error != cudaErrorInvalidValue || !is_on(kAddresses)) return;
  report_invalid_free(*current_call, uintptr_t(pointer));
  explain_failure();
}

void* __unwarp_check_host_free(const Site& site, const void* pointer) {
  report_invalid_free(site, uintptr_t(pointer));
  return nullptr;
}

void __unwarp_check_dropped(int code) {
  const auto error = cudaError_t(code);
  if (!error || error == cudaErrorNotReady || is_explained || !is_on(kCalls)) return;
  Lock lock(host_mutex);
  dropped = dropped ?: new std::vector<Dropped>;
  // Every call after a kernel's fault fails for the same reason.
  const bool is_sticky = error == sticky_error();
  auto is_same = [&](const Dropped& each) {
    return each.error == error && (is_sticky || each.call == current_call);
  };
  if (std::none_of(dropped->begin(), dropped->end(), is_same))
    dropped->push_back({current_call, error, pthread_self()});
  has_dropped = true;
}

// A kernel's fault comes back from every later call.
void __unwarp_check_read(int error) {
  if (error && has_dropped && error == sticky_error()) __unwarp_check_fetched();
}

void __unwarp_check_fetched() {
  if (!std::exchange(has_dropped, false)) return;
  Lock lock(host_mutex);
  std::erase_if(*dropped, [](const Dropped& each) { return pthread_equal(each.thread, pthread_self()); });
}
