// NVTX annotations. As on a GPU with no profiler attached, they do nothing.
#pragma once
#pragma GCC system_header

#include <stddef.h>
#include <stdint.h>

#define NVTX_VERSION 3
#define NVTX_API
#define NVTX_SUCCESS 0
#define NVTX_FAIL 1
#define NVTX_NO_PUSH_POP_TRACKING (-2)
#define NVTX_EVENT_ATTRIB_STRUCT_SIZE ((uint16_t)sizeof(nvtxEventAttributes_t))
#define NVTX_RESOURCE_ATTRIB_STRUCT_SIZE ((uint16_t)sizeof(nvtxResourceAttributes_t))
#define NVTX_RESOURCE_MAKE_TYPE(family, index) (NVTX_RESOURCE_CLASS_##family << 16 | (index))
#define NVTX_RESOURCE_CLASS_GENERIC 1

typedef enum nvtxColorType_t { NVTX_COLOR_UNKNOWN, NVTX_COLOR_ARGB } nvtxColorType_t;

typedef enum nvtxMessageType_t {
  NVTX_MESSAGE_UNKNOWN,
  NVTX_MESSAGE_TYPE_ASCII,
  NVTX_MESSAGE_TYPE_UNICODE,
  NVTX_MESSAGE_TYPE_REGISTERED
} nvtxMessageType_t;

typedef enum nvtxPayloadType_t {
  NVTX_PAYLOAD_UNKNOWN,
  NVTX_PAYLOAD_TYPE_UNSIGNED_INT64,
  NVTX_PAYLOAD_TYPE_INT64,
  NVTX_PAYLOAD_TYPE_DOUBLE,
  NVTX_PAYLOAD_TYPE_UNSIGNED_INT32,
  NVTX_PAYLOAD_TYPE_INT32,
  NVTX_PAYLOAD_TYPE_FLOAT
} nvtxPayloadType_t;

typedef enum nvtxResourceGenericType_t {
  NVTX_RESOURCE_TYPE_UNKNOWN,
  NVTX_RESOURCE_TYPE_GENERIC_POINTER = NVTX_RESOURCE_MAKE_TYPE(GENERIC, 1),
  NVTX_RESOURCE_TYPE_GENERIC_HANDLE,
  NVTX_RESOURCE_TYPE_GENERIC_THREAD_NATIVE,
  NVTX_RESOURCE_TYPE_GENERIC_THREAD_POSIX
} nvtxResourceGenericType_t;

typedef uint64_t nvtxRangeId_t;
typedef struct nvtxDomainRegistration_st* nvtxDomainHandle_t;
typedef struct nvtxStringRegistration_st* nvtxStringHandle_t;
typedef struct nvtxResourceHandle* nvtxResourceHandle_t;

typedef union nvtxMessageValue_t {
  const char* ascii;
  const wchar_t* unicode;
  nvtxStringHandle_t registered;
} nvtxMessageValue_t;

typedef struct nvtxEventAttributes_v2 {
  uint16_t version, size;
  uint32_t category;
  int32_t colorType;
  uint32_t color;
  int32_t payloadType, reserved0;
  union payload_t {
    uint64_t ullValue;
    int64_t llValue;
    double dValue;
    uint32_t uiValue;
    int32_t iValue;
    float fValue;
  } payload;
  int32_t messageType;
  nvtxMessageValue_t message;
} nvtxEventAttributes_v2, nvtxEventAttributes_t;

typedef struct nvtxResourceAttributes_v0 {
  uint16_t version, size;
  int32_t identifierType;
  union identifier_t {
    const void* pValue;
    uint64_t ullValue;
  } identifier;
  int32_t messageType;
  nvtxMessageValue_t message;
} nvtxResourceAttributes_v0, nvtxResourceAttributes_t;

#define __UNWARP_NVTX(name, ...) \
  static __inline__ void name(__VA_ARGS__) {}
#define __UNWARP_NVTX_GIVING(type, result, name, ...) \
  static __inline__ type name(__VA_ARGS__) { return result; }
// nameA and nameW, for narrow and wide text.
#define __UNWARP_NVTX_NAMING(name, ...)                 \
  __UNWARP_NVTX(name##A, __VA_ARGS__, const char* text) \
  __UNWARP_NVTX(name##W, __VA_ARGS__, const wchar_t* text)
#define __UNWARP_NVTX_NESTING(...) __UNWARP_NVTX_GIVING(int, NVTX_NO_PUSH_POP_TRACKING, __VA_ARGS__)

#define __UNWARP_NVTX_WITH_TEXT(width, Char)                                                           \
  __UNWARP_NVTX(nvtxMark##width, const Char* text)                                                     \
  __UNWARP_NVTX_NESTING(nvtxRangePush##width, const Char* text)                                        \
  __UNWARP_NVTX_GIVING(nvtxRangeId_t, 0, nvtxRangeStart##width, const Char* text)                      \
  __UNWARP_NVTX_GIVING(nvtxDomainHandle_t, 0, nvtxDomainCreate##width, const Char* text)               \
  __UNWARP_NVTX_GIVING(nvtxStringHandle_t, 0, nvtxDomainRegisterString##width, nvtxDomainHandle_t domain, \
                       const Char* text)
__UNWARP_NVTX_WITH_TEXT(A, char)
__UNWARP_NVTX_WITH_TEXT(W, wchar_t)
#undef __UNWARP_NVTX_WITH_TEXT

__UNWARP_NVTX(nvtxInitialize, const void* reserved)
__UNWARP_NVTX(nvtxMarkEx, const nvtxEventAttributes_t* event)
__UNWARP_NVTX_NESTING(nvtxRangePushEx, const nvtxEventAttributes_t* event)
__UNWARP_NVTX_NESTING(nvtxRangePop, void)
__UNWARP_NVTX_GIVING(nvtxRangeId_t, 0, nvtxRangeStartEx, const nvtxEventAttributes_t* event)
__UNWARP_NVTX(nvtxRangeEnd, nvtxRangeId_t range)
__UNWARP_NVTX_NAMING(nvtxNameCategory, uint32_t category)
__UNWARP_NVTX_NAMING(nvtxNameOsThread, uint32_t thread)

__UNWARP_NVTX(nvtxDomainMarkEx, nvtxDomainHandle_t domain, const nvtxEventAttributes_t* event)
__UNWARP_NVTX_NESTING(nvtxDomainRangePushEx, nvtxDomainHandle_t domain, const nvtxEventAttributes_t* event)
__UNWARP_NVTX_NESTING(nvtxDomainRangePop, nvtxDomainHandle_t domain)
__UNWARP_NVTX_GIVING(nvtxRangeId_t, 0, nvtxDomainRangeStartEx, nvtxDomainHandle_t domain,
                     const nvtxEventAttributes_t* event)
__UNWARP_NVTX(nvtxDomainRangeEnd, nvtxDomainHandle_t domain, nvtxRangeId_t range)
__UNWARP_NVTX_NAMING(nvtxDomainNameCategory, nvtxDomainHandle_t domain, uint32_t category)
__UNWARP_NVTX_GIVING(nvtxResourceHandle_t, 0, nvtxDomainResourceCreate, nvtxDomainHandle_t domain,
                     nvtxResourceAttributes_t* attributes)
__UNWARP_NVTX(nvtxDomainResourceDestroy, nvtxResourceHandle_t resource)
__UNWARP_NVTX(nvtxDomainDestroy, nvtxDomainHandle_t domain)

#define nvtxMark nvtxMarkA
#define nvtxRangePush nvtxRangePushA
#define nvtxRangeStart nvtxRangeStartA
#define nvtxNameCategory nvtxNameCategoryA
#define nvtxNameOsThread nvtxNameOsThreadA
#define nvtxDomainCreate nvtxDomainCreateA
#define nvtxDomainRegisterString nvtxDomainRegisterStringA
#define nvtxDomainNameCategory nvtxDomainNameCategoryA
