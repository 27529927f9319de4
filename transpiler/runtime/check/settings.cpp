#include "settings.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

namespace unwarp::check {

Settings settings;

namespace {

constexpr struct {
  const char* name;
  uint32_t checks;
} kNames[] = {{"addresses", kAddresses}, {"uninitialized", kInitialization},
              {"races", kRaces},         {"barriers", kMeetings},
              {"errors", kCalls},        {"leaks", kLeaks},
              {"all", kLeaks - 1}};

uint32_t checks_named(const char* name, size_t length) {
  for (const auto& each : kNames)
    if (strlen(each.name) == length && strncmp(each.name, name, length) == 0) return each.checks;
  fprintf(stderr, "unwarp: error: UNWARP_CHECKS has no check '%.*s'; choose from", int(length), name);
  for (const auto& each : kNames) fprintf(stderr, " %s", each.name);
  fputc('\n', stderr);
  _exit(2);
}

const char* variable(const char* name) {
  const char* value = getenv(name);
  return value && *value ? value : nullptr;
}

}  // namespace

void read_environment() {
  for (const char* list = variable("UNWARP_CHECKS"); list && *list; list += *list == ',') {
    const size_t length = strcspn(list, ",");
    if (length) settings.checks |= checks_named(list, length);
    list += length;
  }
  settings.are_checks_fixed = settings.checks & ~kLeaks;
  if (const char* path = variable("UNWARP_CHECK_JSON")) {
    // The program may change its directory.
    char *directory = *path == '/' ? nullptr : getcwd(nullptr, 0), *whole;
    if (asprintf(&whole, "%s%s%s", directory ?: "", directory ? "/" : "", path) > 0)
      settings.json_path = whole;
    free(directory);
  }
  if (const char* status = variable("UNWARP_CHECK_STATUS")) settings.exit_status = atoi(status);
}

}  // namespace unwarp::check
