#include "driver/rebind.h"

#include <string.h>

namespace {

ElfW(Addr) dynamic_value(const link_map& library, ElfW(Sxword) tag) {
  for (const ElfW(Dyn)* entry = library.l_ld; entry->d_tag != DT_NULL; entry++)
    if (entry->d_tag == tag) return entry->d_un.d_val;
  return 0;
}

// Whether the dynamic linker has added the library's base to these entries depends on the system.
template <class T> const T* dynamic_table(const link_map& library, ElfW(Sxword) tag) {
  ElfW(Addr) address = dynamic_value(library, tag);
  return reinterpret_cast<const T*>(address < library.l_addr ? address + library.l_addr : address);
}

// Of data and of calls: the tag of each table of relocations, and that of its size.
constexpr ElfW(Sxword) kTables[2][2] = {{DT_RELA, DT_RELASZ}, {DT_JMPREL, DT_PLTRELSZ}};

}  // namespace

void unwarp::rebind(const link_map& library, const void* (*find)(void*, const char*, bool), void* context) {
  auto* symbols = dynamic_table<ElfW(Sym)>(library, DT_SYMTAB);
  auto* names = dynamic_table<char>(library, DT_STRTAB);
  for (const auto [table, size] : kTables) {
    auto* first = dynamic_table<ElfW(Rela)>(library, table);
    for (auto* each = first; each != first + dynamic_value(library, size) / sizeof *first; each++) {
      const ElfW(Sym) & symbol = symbols[ELF64_R_SYM(each->r_info)];
      const void* target = find(context, names + symbol.st_name, symbol.st_shndx != SHN_UNDEF);
      if (!target) continue;
      const char* address = static_cast<const char*>(target) + each->r_addend;
      memcpy(reinterpret_cast<void*>(library.l_addr + each->r_offset), &address, sizeof address);
    }
  }
}
