// NVTX's C++ interface. Nothing is recorded, so every object takes any description and keeps none.
#pragma once
#pragma GCC system_header

#include <string>

#include "../nvToolsExt.h"

#define NVTX3_CPP_DEFINITIONS_V1_0

namespace nvtx3 {
inline namespace v1 {

struct domain {
  struct global {};
  template <class Domain = global> static const domain& get() noexcept {
    static const domain only{};
    return only;
  }
  operator nvtxDomainHandle_t() const noexcept { return nullptr; }
};

struct rgb {
  using component_type = uint8_t;
  constexpr rgb(uint8_t r, uint8_t g, uint8_t b) noexcept : red(r), green(g), blue(b) {}
  uint8_t red, green, blue;
};

struct argb : rgb {
  constexpr argb(uint8_t a, uint8_t r, uint8_t g, uint8_t b) noexcept : rgb(r, g, b), alpha(a) {}
  uint8_t alpha;
};

class color {
 public:
  using value_type = uint32_t;
  constexpr color(uint32_t code) noexcept : code_(code) {}
  constexpr color(argb c) noexcept : code_(uint32_t(c.alpha) << 24 | c.red << 16 | c.green << 8 | c.blue) {}
  constexpr color(rgb c) noexcept : color(argb(255, c.red, c.green, c.blue)) {}
  constexpr uint32_t get_value() const noexcept { return code_; }

 private:
  uint32_t code_;
};

class category {
 public:
  using id_type = uint32_t;
  constexpr explicit category(uint32_t id) noexcept : id_(id) {}
  constexpr uint32_t get_id() const noexcept { return id_; }

 private:
  uint32_t id_;
};

template <class Domain = domain::global> struct named_category_in : category {
  template <class Text> named_category_in(uint32_t id, const Text&) noexcept : category(id) {}
  template <class Named> static const named_category_in& get() noexcept {
    static const named_category_in only(Named::id, "");
    return only;
  }
};

template <class Domain = domain::global> struct registered_string_in {
  template <class Text> explicit registered_string_in(const Text&) noexcept {}
  template <class Named> static const registered_string_in& get() noexcept {
    static const registered_string_in only("");
    return only;
  }
  nvtxStringHandle_t get_handle() const noexcept { return nullptr; }
};

struct message {
  template <class... Text> constexpr message(const Text&...) noexcept {}
};

struct payload {
  template <class Number> constexpr explicit payload(Number) noexcept {}
};

class event_attributes {
 public:
  using value_type = nvtxEventAttributes_t;
  template <class... Parts> event_attributes(const Parts&...) noexcept {}
  const value_type* get() const noexcept { return &event_; }

 private:
  value_type event_ = {NVTX_VERSION, NVTX_EVENT_ATTRIB_STRUCT_SIZE};
};

template <class Domain = domain::global> struct [[gnu::unused]] scoped_range_in {
  template <class... Parts> explicit scoped_range_in(const Parts&...) noexcept {}
};

template <class Domain = domain::global> struct [[gnu::unused]] unique_range_in {
  template <class... Parts> explicit unique_range_in(const Parts&...) noexcept {}
};

struct range_handle {
  using value_type = nvtxRangeId_t;
  constexpr range_handle(decltype(nullptr) = nullptr) noexcept {}
  constexpr explicit range_handle(nvtxRangeId_t) noexcept {}
  constexpr explicit operator bool() const noexcept { return false; }
  constexpr nvtxRangeId_t get_value() const noexcept { return 0; }
  constexpr bool operator==(range_handle) const noexcept { return true; }
  constexpr bool operator!=(range_handle) const noexcept { return false; }
};

using named_category = named_category_in<>;
using registered_string = registered_string_in<>;
using scoped_range = scoped_range_in<>;
using unique_range = unique_range_in<>;

template <class Domain = domain::global, class... Parts> void mark_in(const Parts&...) noexcept {}
template <class... Parts> void mark(const Parts&...) noexcept {}
template <class Domain = domain::global, class... Parts>
range_handle start_range_in(const Parts&...) noexcept {
  return {};
}
template <class... Parts> range_handle start_range(const Parts&...) noexcept { return {}; }
template <class Domain = domain::global> void end_range_in(range_handle) noexcept {}
inline void end_range(range_handle) noexcept {}

}  // namespace v1
}  // namespace nvtx3

#define NVTX3_FUNC_RANGE() (void)0
#define NVTX3_FUNC_RANGE_IN(Domain) (void)0
#define NVTX3_FUNC_RANGE_IF(condition) (void)(condition)
#define NVTX3_FUNC_RANGE_IF_IN(Domain, condition) (void)(condition)
#define NVTX3_V1_FUNC_RANGE NVTX3_FUNC_RANGE
#define NVTX3_V1_FUNC_RANGE_IN NVTX3_FUNC_RANGE_IN
#define NVTX3_V1_FUNC_RANGE_IF NVTX3_FUNC_RANGE_IF
#define NVTX3_V1_FUNC_RANGE_IF_IN NVTX3_FUNC_RANGE_IF_IN
