#include "rendering.h"

#include <string.h>

namespace unwarp::check {
namespace {

constexpr int kJsonFormat = 1;

// By Kind.
constexpr struct {
  const char* name;
  bool is_error;
} kKinds[] = {
    {"out-of-bounds", true},
    {"use-after-free", true},
    {"invalid-free", true},
    {"misaligned", true},
    {"read-only", true},
    {"invalid-pointer", true},
    {"device-memory-on-host", true},
    {"wrong-direction", true},
    {"doubtful-direction", false},
    {"uninitialized", true},
    {"uninitialized-copy", false},
    {"race", true},
    {"stream-race", true},
    {"host-race", true},
    {"equal-writes", false},
    {"volatile-race", false},
    {"divergent-barrier", true},
    {"wrong-mask", true},
    {"ignored-error", true},
    {"leak", true},
    {"incomplete", false},
};
static_assert(sizeof kKinds / sizeof *kKinds == size_t(Kind::Incomplete) + 1);

const char* severity(Kind kind) { return is_error(kind) ? "error" : "warning"; }

std::string position(const Site& site) {
  return site.line ? format("%s:%u", site.file, site.line) : "unwarp";
}

std::string triple(const uint32_t (&index)[3]) { return format("%u,%u,%u", index[0], index[1], index[2]); }

std::string as_text(const Place& place, const char* label, const std::string& kernel) {
  const Site& site = *place.site;
  std::string text = format("%s: %s: %s\n", position(site).c_str(), label, place.message.c_str());
  if (*site.text) text += format("%5u | %s\n", site.line, site.text);
  if (place.is_in_kernel)
    text += format("      | thread (%s) of block (%s)%s\n", triple(place.coordinates.thread).c_str(),
                   triple(place.coordinates.block).c_str(), kernel.empty() ? "" : (", in " + kernel).c_str());
  for (const Site* caller = site.caller; caller; caller = caller->caller)
    text += format("      | called from %s\n", position(*caller).c_str());
  return text;
}

// The length of the character at `text` if that is well-formed UTF-8, and otherwise 0.
int character_length(const unsigned char* text) {
  if (*text < 0x80) return 1;
  if (*text < 0xc2 || *text > 0xf4) return 0;
  const int length = *text < 0xe0 ? 2 : *text < 0xf0 ? 3 : 4;
  const int lowest = *text == 0xe0 ? 0xa0 : *text == 0xf0 ? 0x90 : 0x80;
  const int highest = *text == 0xed ? 0x9f : *text == 0xf4 ? 0x8f : 0xbf;
  for (int i = 1; i < length; i++)
    if (text[i] < (i == 1 ? lowest : 0x80) || text[i] > (i == 1 ? highest : 0xbf)) return 0;
  return length;
}

std::string quoted(const std::string& text) {
  std::string json = "\"";
  for (const char* at = text.c_str(); *at;) {
    const int length = character_length(reinterpret_cast<const unsigned char*>(at));
    if (!length) json += "\\ufffd";
    else if (uint8_t(*at) < ' ' || strchr("\"\\", *at)) json += format("\\u%04x", *at);
    else json.append(at, length);
    at += length ?: 1;
  }
  return json + '"';
}

template <class Items, class Render> std::string list(const Items& items, const char* gap, Render render) {
  std::string json;
  for (const auto& item : items) json += (json.empty() ? "" : ",") + (gap + render(item));
  return '[' + json + ']';
}

std::string line_fields(const Site& site) {
  return format(R"("file": %s, "line": %u, "text": %s)", quoted(site.file).c_str(), site.line,
                quoted(site.text).c_str());
}

std::string as_json(const Place& place) {
  std::vector<const Site*> callers;
  for (const Site* caller = place.site->caller; caller; caller = caller->caller) callers.push_back(caller);
  auto index = [&](const uint32_t (&value)[3]) {
    return place.is_in_kernel ? '[' + triple(value) + ']' : "null";
  };
  return format(R"({%s, "message": %s, "thread": %s, "block": %s, "callers": %s})",
                line_fields(*place.site).c_str(), quoted(place.message).c_str(),
                index(place.coordinates.thread).c_str(), index(place.coordinates.block).c_str(),
                list(callers, "", [](const Site* site) { return '{' + line_fields(*site) + '}'; }).c_str());
}

std::string as_json(const Record& record) {
  const Finding& finding = record.finding;
  return format(R"({"kind": "%s", "severity": "%s", "kernel": %s, "count": %lu, "cure": %s, "places": %s})",
                kKinds[int(record.kind)].name, severity(record.kind),
                finding.kernel.empty() ? "null" : quoted(finding.kernel).c_str(), record.count,
                quoted(finding.cure).c_str(),
                list(finding.places, "\n  ", [](const Place& place) { return as_json(place); }).c_str());
}

}  // namespace

bool is_error(Kind kind) { return kKinds[int(kind)].is_error; }

std::string as_text(const Record& record) {
  const auto& [places, kernel, cure] = record.finding;
  std::string text = as_text(places[0], severity(record.kind), kernel);
  if (record.count > 1) text += format("      | and %lu more like it\n", record.count - 1);
  for (size_t i = 1; i < places.size(); i++) text += as_text(places[i], "note", "");
  return text + "help: " + cure + "\n\n";
}

std::string as_json(const std::vector<Record>& records) {
  size_t errors = 0;
  for (const Record& record : records) errors += is_error(record.kind);
  return format("{\"format\": %d, \"errors\": %zu, \"warnings\": %zu, \"findings\": %s}\n", kJsonFormat,
                errors, records.size() - errors,
                list(records, "\n ", [](const Record& record) { return as_json(record); }).c_str());
}

}  // namespace unwarp::check
