// Goes into each file's device code for SVE, which would compute wrongly with vectors of another length.
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

// Programs give their own constructors 101 and more.
__attribute__((constructor(99))) static void require_vector_length(void) {
  const int answer = prctl(PR_SVE_GET_VL), bits = answer < 0 ? 0 : 8 * (answer & PR_SVE_VL_LEN_MASK);
  if (bits == UNWARP_SVE_BITS) return;
  fprintf(stderr, "unwarp: error: this code was built with --cpu sve%d, and ", UNWARP_SVE_BITS);
  if (bits) fprintf(stderr, "this CPU's SVE vectors have %d bits\n", bits);
  else fputs("this CPU has no SVE\n", stderr);
  _exit(1);
}
