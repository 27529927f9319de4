#include "findings.h"

#include <cxxabi.h>
#include <stdarg.h>
#include <string.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "base/address_map.h"
#include "queue/context.h"
#include "rendering.h"
#include "settings.h"

namespace unwarp::check {

using Line = std::pair<std::string, uint32_t>;

struct Tally : Record {
  Line lines[2];
  uint64_t rank = UINT64_MAX;
  bool is_shown = false;
};

namespace {

constexpr unsigned kSecondsToWait = 2;

struct Ledger {
  std::map<std::tuple<Kind, Line, Line>, Tally> tallies;
  std::vector<Tally*> pending, shown;
  bool has_timer = false;
};

Mutex findings_mutex;
Ledger& ledger() {
  static Ledger& made = *new Ledger;
  return made;
}

struct Recent {
  Kind kind;
  const Site *first, *second;
  Tally* tally;
};
thread_local Recent recent[32];
thread_local std::string kept[2];

Tally& tally_of(Kind kind, const Site& first, const Site& second) {
  Recent& entry = recent[(uintptr_t(&first) / 8 * 5 + uintptr_t(&second) / 8 + unsigned(kind)) % 32];
  if (entry.tally && entry.kind == kind && entry.first == &first && entry.second == &second)
    return *entry.tally;
  const Line one{first.file, first.line}, other{second.file, second.line};
  Lock lock(findings_mutex);
  Tally& tally = ledger().tallies[{kind, std::min(one, other), std::max(one, other)}];
  if (tally.lines[0].first.empty()) tally.kind = kind, tally.lines[0] = one, tally.lines[1] = other;
  entry = {kind, &first, &second, &tally};
  return tally;
}

bool involves(const Tally& tally, const Line& line) {
  return tally.lines[0] == line || tally.lines[1] == line;
}

// A missing barrier also makes reads come before writes, and a race may write equal values by chance.
bool is_symptom(const Tally& tally) {
  for (const auto& [key, cause] : ledger().tallies) {
    const bool is_race = cause.kind == Kind::Race || cause.kind == Kind::StreamRace;
    if (!is_race || !cause.count || !involves(cause, tally.lines[0])) continue;
    if (tally.kind == Kind::Uninitialized) return true;
    if (!is_error(tally.kind) && involves(cause, tally.lines[1])) return true;
  }
  return false;
}

void write_json_file() {
  if (!settings.json_path) return;
  std::string path = settings.json_path;
  if (const size_t at = path.find("%p"); at != path.npos) path.replace(at, 2, std::to_string(getpid()));
  std::vector<Record> records;
  for (const Tally* tally : ledger().shown)
    records.push_back({tally->kind, tally->finding, std::max<uint64_t>(tally->count, 1)});
  FILE* file = fopen(path.c_str(), "we");
  const bool is_written = file && fputs(as_json(records).c_str(), file) >= 0;
  if ((file && fclose(file)) || !is_written)
    fprintf(stderr, "%s: error: cannot write the findings: %s\n", path.c_str(), strerror(errno));
}

std::vector<Record> take_pending() {
  std::vector<Record> fresh;
  for (Tally* tally : std::exchange(ledger().pending, {})) {
    tally->rank = 0;
    if (is_symptom(*tally)) continue;
    fresh.push_back(*tally);
    if (!std::exchange(tally->is_shown, true)) ledger().shown.push_back(tally);
  }
  write_json_file();
  return fresh;
}

// Neither an endless kernel nor the user's Ctrl-C should keep back what was found.
void start_timer() {
  auto wait = [](void*) -> void* {
    sleep(kSecondsToWait);
    {
      Lock lock(findings_mutex);
      ledger().has_timer = false;
    }
    print_findings();
    return nullptr;
  };
  pthread_t thread;
  if (ledger().has_timer || serves_python() || pthread_create(&thread, nullptr, wait, nullptr)) return;
  pthread_detach(thread);
  ledger().has_timer = true;
}

}  // namespace

std::string format(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char* text;
  if (vasprintf(&text, format, arguments) < 0) abort();
  va_end(arguments);
  std::string result = text;
  free(text);
  return result;
}

std::string demangled(const char* name) {
  if (std::string_view(name).starts_with("_ZN8__unwarp10algorithms")) return "a kernel of Thrust or CUB";
  char* text = strncmp(name, "_Z", 2) ? nullptr : abi::__cxa_demangle(name, nullptr, nullptr, nullptr);
  if (!text) return name;
  std::string title = text + (strncmp(text, "void ", 5) ? 0 : 5);
  free(text);
  int depth = 0;
  for (size_t at = title.rfind(')'); at != title.npos; at--)
    if (!(depth += (title[at] == ')') - (title[at] == '('))) return title.substr(0, at);
  return title;
}

Tally* count(Kind kind, const Site& first, const Site& second, uint64_t rank) {
  Tally& tally = tally_of(kind, first, second);
  __atomic_fetch_add(&tally.count, 1, __ATOMIC_RELAXED);
  return rank < __atomic_load_n(&tally.rank, __ATOMIC_RELAXED) ? &tally : nullptr;
}

void describe(Tally& tally, uint64_t rank, Finding finding) {
  Lock lock(findings_mutex);
  if (rank >= tally.rank) return;
  if (tally.rank == UINT64_MAX) ledger().pending.push_back(&tally);
  tally.rank = rank;
  tally.finding = std::move(finding);
  if (tally.finding.kernel.size()) start_timer();
}

void print_findings() {
  Lock lock(findings_mutex);
  if (ledger().pending.empty()) return;
  const std::vector<Record> fresh = take_pending();
  fflush(stdout);
  for (const Record& record : fresh) fputs(as_text(record).c_str(), fault_stream());
}

bool keep_errors() {
  Lock lock(findings_mutex);
  const std::vector<Tally*> pending = ledger().pending;
  if (std::none_of(pending.begin(), pending.end(), [](Tally* each) { return is_error(each->kind); }))
    return false;
  const std::vector<Record> fresh = take_pending();
  kept[false].clear();
  for (const Record& record : fresh) kept[false] += as_text(record);
  kept[true] = as_json(fresh);
  // Each launch with an error fails, however often it is repeated.
  for (Tally* tally : pending) tally->rank = UINT64_MAX, tally->count = 0;
  return true;
}

void save_findings() {
  Lock lock(findings_mutex);
  write_json_file();
}

bool conclude() {
  print_findings();
  save_findings();
  Lock lock(findings_mutex);
  if (serves_python()) return false;
  size_t errors = 0;
  for (const Tally* tally : ledger().shown) errors += is_error(tally->kind);
  const size_t warnings = ledger().shown.size() - errors;
  auto counted = [](size_t count, const char* noun) {
    return count ? format(" %zu %s%s", count, noun, count == 1 ? "" : "s") : "";
  };
  const std::string text =
      counted(errors, "error") + (errors && warnings ? " and" : "") + counted(warnings, "warning");
  if (text.size() || isatty(STDERR_FILENO))
    fprintf(stderr, "unwarp check:%s\n", text.size() ? text.c_str() : " nothing found");
  return errors;
}

}  // namespace unwarp::check

const char* __unwarp_check_take_errors(int as_json) {
  static thread_local std::string taken;
  taken = std::exchange(unwarp::check::kept[as_json != 0], {});
  return taken.c_str();
}
