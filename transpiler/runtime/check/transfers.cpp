#include "transfers.h"

#include "arena.h"
#include "host.h"
#include "memory/allocation.h"
#include "races.h"
#include "settings.h"
#include "values.h"

namespace unwarp::check {
namespace {

size_t span_of(const Strided& box, cudaExtent extent) {
  return box.row(extent.height - 1, extent.depth - 1) + extent.width - box.start;
}

void report_at_call(Kind kind, const std::string& message, const Buffer* buffer, const char* cure) {
  report(kind, *current_call, *current_call, 1, [&] {
    Finding finding{{{current_call, message}}, "", cure};
    if (buffer) add_history(finding, *buffer);
    return finding;
  });
  print_findings();
  explain_failure();
}

// False after a report.
bool check_side(const Strided& box, cudaExtent extent, const char* verb) {
  const Buffer* buffer = buffer_at(uintptr_t(box.start));
  const size_t bytes = span_of(box, extent);
  // Registered memory and variables may have neighbours that the copy is meant to reach.
  if (!buffer || !is_in_arena(buffer->start) || buffer->holds(uintptr_t(box.start), bytes)) return true;
  const std::string title = title_of(*buffer, kNowhere);
  if (buffer->freed_at)
    report_at_call(Kind::UseAfterFree, format("use after free: this call %s %s", verb, title.c_str()), buffer,
                   "free memory only after its last use");
  else
    report_at_call(Kind::OutOfBounds,
                   format("out of bounds: this call %s %zu bytes from byte %zu of %s, which has %zu", verb,
                          bytes, uintptr_t(box.start) - buffer->start, title.c_str(), buffer->bytes),
                   buffer, "give the allocation and this call the same size, in bytes");
  return false;
}

void check_direction(const Strided& to, const Strided& from, cudaMemcpyKind kind) {
  if (unsigned(kind) >= cudaMemcpyDefault) return;
  constexpr const char* kNames[] = {"HostToHost", "HostToDevice", "DeviceToHost", "DeviceToDevice"};
  const Memory target = memory_at(to.start), source = memory_at(from.start);
  auto contradicts = [](Memory memory, bool says_device, Memory wrong) {
    return memory == wrong && says_device == (wrong == Memory::Pageable);
  };
  auto either = [&](Memory wrong) {
    return contradicts(target, kind & 1, wrong) || contradicts(source, kind & 2, wrong);
  };
  // CUDA refuses pageable memory on the device's side. It copes with the reverse, though it does not promise
  // to.
  const bool is_refused = either(Memory::Pageable) && !serves_python();
  if (!is_refused && !either(Memory::Device)) return;
  auto side = [](Memory memory) {
    return memory == Memory::Device ? "device" : memory == Memory::Managed ? "managed" : "host";
  };
  report_at_call(
      is_refused ? Kind::WrongDirection : Kind::DoubtfulDirection,
      format("this copy says cudaMemcpy%s, but goes from %s memory to %s memory", kNames[kind], side(source),
             side(target)),
      nullptr, "the destination comes first: swap the pointers or the direction, or pass cudaMemcpyDefault");
}

void check_fill(const Strided& to) {
  if (memory_at(to.start) != Memory::Pageable || serves_python()) return;
  report_at_call(Kind::InvalidPointer, "this call fills the host's memory, which a GPU refuses", nullptr,
                 "give it a pointer from cudaMalloc, or use memset");
}

// Makes the accesses of a copy or a fill, as a block with one thread.
class Transfer {
 public:
  Transfer(const std::shared_ptr<Work>& work, const Strided& to, const Strided* from, cudaExtent extent) {
    learn_variables();
    target = buffer_of(to, extent), source = from ? buffer_of(*from, extent) : nullptr;
    grid_.work = work;
    grid_.step = begin_step(*work, {});
    // Nothing can race with work that follows all else, and that the host waits for.
    is_tracked_ = !work->is_awaited || grid_.step->horizon != grid_.step->first;
    this_block().begin(grid_, 0, 0);
  }
  ~Transfer() { print_findings(); }

  void read(const char* row, size_t bytes) { access(source, 0, row, bytes, nullptr, false); }
  // True if it has stored the value.
  bool write(char* row, size_t bytes, const void* value, bool is_fill) {
    return access(target, kWrites, row, bytes, value, is_fill);
  }

  Buffer *target, *source;

 private:
  static Buffer* buffer_of(const Strided& box, cudaExtent extent) {
    Buffer* buffer = buffer_at(uintptr_t(box.start));
    return buffer && buffer->holds(uintptr_t(box.start), span_of(box, extent)) ? buffer : nullptr;
  }

  bool access(Buffer* buffer, uint32_t flags, const char* row, size_t bytes, const void* value,
              bool is_fill) {
    if (!is_tracked_ || !buffer || !buffer->cells) return false;
    track(this_block().threads[0], variant_of(*grid_.work->site, flags), *buffer, uintptr_t(row), bytes,
          value, is_fill);
    return true;
  }

  Grid grid_;
  bool is_tracked_;
};

template <class Visit> void for_each_row(cudaExtent extent, Visit visit) {
  for (size_t z = 0; z < extent.depth; z++)
    for (size_t y = 0; y < extent.height; y++) visit(y, z);
}

}  // namespace

void check_request(const Strided& to, const Strided* from, cudaExtent extent, cudaMemcpyKind kind) {
  if (!is_on(kAddresses) || !extent.width || !extent.height || !extent.depth) return;
  if (!check_side(to, extent, "writes") || !to.start) return;
  if (!from) return check_fill(to);
  if (check_side(*from, extent, "reads") && from->start) check_direction(to, *from, kind);
}

void copy(const std::shared_ptr<Work>& work, const Strided& to, const Strided& from, cudaExtent extent) {
  Transfer transfer(work, to, &from, extent);
  const Buffer *target = transfer.target, *source = transfer.source;
  const bool keeps_marks = target && target->marks, has_marks = source && source->marks;
  const size_t bytes = extent.width;
  bool is_all_poison = has_marks && !keeps_marks;
  for_each_row(extent, [&](size_t y, size_t z) {
    char* row = to.row(y, z);
    const char* origin = from.row(y, z);
    const bool overlaps = row < origin + bytes && origin < row + bytes;
    is_all_poison = is_all_poison && is_poisoned(*source, uintptr_t(origin), bytes);
    if (keeps_marks)
      copy_marks(*target, uintptr_t(row), overlaps ? nullptr : source, uintptr_t(origin), bytes);
    transfer.read(origin, bytes);
    if (overlaps || !transfer.write(row, bytes, origin, false)) memmove(row, origin, bytes);
    if (has_marks && !keeps_marks) zero_poison(*source, uintptr_t(origin), bytes, row);
  });
  if (!is_all_poison) return;
  report(Kind::UninitializedCopy, *work->site, *work->site, 1, [&] {
    Finding finding{{{work->site, "nothing has written the memory that this copy reads"}},
                    "",
                    "see that the kernel or the copy that should fill it runs first, and on this memory"};
    add_history(finding, *source);
    return finding;
  });
}

void fill(const std::shared_ptr<Work>& work, const Strided& to, uint32_t word, cudaExtent extent) {
  Transfer transfer(work, to, nullptr, extent);
  const size_t bytes = extent.width;
  for_each_row(extent, [&](size_t y, size_t z) {
    char* row = to.row(y, z);
    if (transfer.target && transfer.target->marks) mark_written(*transfer.target, uintptr_t(row), bytes);
    if (transfer.write(row, bytes, &word, true)) return;
    for (size_t at = 0; at < bytes; at += sizeof word)
      memcpy(row + at, &word, std::min(sizeof word, bytes - at));
  });
}

}  // namespace unwarp::check
