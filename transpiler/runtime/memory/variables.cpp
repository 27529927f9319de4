#include "memory/variables.h"

#include <link.h>

#include "base/address_map.h"
#include "base/list.h"

namespace unwarp {
namespace {

constexpr int kUnused = -1, kStale = -2;

enum class Segment { Data, Zeros, ReadOnly };

// Finds large arrays of zeros without touching their pages.
Segment segment_of(const void* address) {
  struct Search {
    uintptr_t address;
    Segment found;
  } search{uintptr_t(address), Segment::Data};
  auto visit = [](dl_phdr_info* library, size_t, void* context) {
    Search& search = *static_cast<Search*>(context);
    for (auto* part = library->dlpi_phdr; part != library->dlpi_phdr + library->dlpi_phnum; part++) {
      const uintptr_t offset = search.address - library->dlpi_addr - part->p_vaddr;
      if (offset >= part->p_memsz || (part->p_type != PT_LOAD && part->p_type != PT_GNU_RELRO)) continue;
      if (part->p_type == PT_GNU_RELRO || !(part->p_flags & PF_W)) search.found = Segment::ReadOnly;
      else if (offset >= part->p_filesz) search.found = Segment::Zeros;
    }
    return 0;
  };
  dl_iterate_phdr(visit, &search);
  return search.found;
}

struct Values {
  Variable variable;
  bool is_fixed;            // all devices share its one value
  int modules = 0;          // that list it
  int owner = kUnused;      // the device whose value is in place
  char* initial = nullptr;  // null for zeros
  List<char*> saved;        // for each device; null while it has the initial value

  void write_initial(void* to) const {
    if (initial) memcpy(to, initial, variable.bytes);
    else memset(to, 0, variable.bytes);
  }

  char* allocate() const {
    auto* copy = static_cast<char*>(malloc(variable.bytes));
    return copy ? copy : (abort(), nullptr);
  }

  char* saved_for(int device) {
    while (saved.size() <= size_t(device)) saved.add(nullptr);
    if (!saved[device]) write_initial(saved[device] = allocate());
    return saved[device];
  }

  void note_initial() {
    const Segment segment = segment_of(variable.address);
    is_fixed = segment == Segment::ReadOnly;
    // The runtime itself sets the variable of a texture reference, which starts as zero.
    if (segment == Segment::Data || variable.bytes == sizeof(void*))
      memcpy(initial = allocate(), variable.address, variable.bytes);
  }

  void bring_in(int device) {
    if (is_fixed || owner == device) return;
    if (owner >= 0) memcpy(saved_for(owner), variable.address, variable.bytes);
    if (owner == kUnused) note_initial();
    else if (size_t(device) >= saved.size() || !saved[device]) write_initial(variable.address);
    else memcpy(variable.address, saved[device], variable.bytes);
    owner = device;
  }

  void reset(int device) {
    if (owner == device) owner = kStale;
    if (size_t(device) >= saved.size()) return;
    free(saved[device]);
    saved[device] = nullptr;
  }
};

AddressMap<Values> variables;
int owner_of_all = kUnused;
int count;

}  // namespace

void add_variables(const Module& module, bool is_on_every_device) {
  for (const Variable* each = module.variables; each != module.variables + module.variable_count; each++) {
    if (!each->bytes) continue;
    variables.insert(each->address, each->bytes, {*each, each->managed || !is_on_every_device});
    if (Values* values = variables.find(each->address)) values->modules++;
    owner_of_all = kUnused;
    count++;
  }
}

void remove_variables(const Module& module) {
  for (const Variable* each = module.variables; each != module.variables + module.variable_count; each++) {
    Values* values = each->bytes ? variables.find(each->address) : nullptr;
    if (!values || --values->modules) continue;
    free(values->initial);
    for (char* copy : values->saved) free(copy);
    variables.erase(each->address);
  }
}

const Variable* variable_containing(const void* address) {
  const Values* values = variables.find(address);
  return values ? &values->variable : nullptr;
}

bool variables_belong_to(int device) { return !count || owner_of_all == device; }

void bring_in_variables(int device) {
  variables.for_each([=](Values& values) { values.bring_in(device); });
  owner_of_all = device;
}

void reset_variables(int device) {
  variables.for_each([=](Values& values) { values.reset(device); });
  owner_of_all = kUnused;
}

char* address_on(int device, char* address) {
  Values* values = variables.find(address);
  if (!values || values->is_fixed || values->owner == device) return address;
  return values->saved_for(device) + (address - static_cast<char*>(values->variable.address));
}

}  // namespace unwarp
