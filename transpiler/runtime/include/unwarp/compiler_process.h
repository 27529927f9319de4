// Runs a command of unwarp's for a program that compiles while it runs.
#pragma once

#include <errno.h>
#include <spawn.h>
#include <sys/wait.h>

#include "shared_file.h"

namespace unwarp {

// `python` is that of the unwarp which built the program. If it is gone, the unwarp on PATH serves. `streams` are
// the command's standard ones. Returns an error number. A program that ignores SIGCHLD is given no `status`.
inline int run_compiler(const char* python, const char* command, const int (&streams)[3], int& status) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int number = 0; number < 3; number++) posix_spawn_file_actions_adddup2(&actions, streams[number], number);
  const char *own[] = {python, "-P", "-m", "unwarp", command, nullptr}, *other[] = {"unwarp", command, nullptr};
  const char** words = access(python, X_OK) == 0 ? own : other;
  pid_t process;
  const int error = posix_spawnp(&process, words[0], &actions, nullptr, const_cast<char**>(words), environ);
  posix_spawn_file_actions_destroy(&actions);
  while (!error && waitpid(process, &status, 0) < 0 && errno == EINTR) {}
  return error;
}

}  // namespace unwarp
