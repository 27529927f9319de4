// Hands the runtime the table NEW, whose kernels take the place of some in the table OLD. OLD is missing if
// the final link has left its object in an archive.
extern const char NEW[];
extern const char OLD[] __attribute__((weak, visibility("hidden")));

void __unwarp_replace_kernels(const void* old_table, const void* new_table);

__attribute__((constructor(101))) static void replace(void) { __unwarp_replace_kernels(OLD, NEW); }
