/* The queries of NVIDIA's management library. They describe the runtime's devices, which have no sensors. */
#pragma once
#define __nvml_nvml_h__

#define NVML_API_VERSION 12
#define NVML_DEVICE_NAME_BUFFER_SIZE 64
#define NVML_DEVICE_NAME_V2_BUFFER_SIZE 96
#define NVML_DEVICE_PCI_BUS_ID_BUFFER_SIZE 32
#define NVML_SYSTEM_DRIVER_VERSION_BUFFER_SIZE 80

#define nvmlInit nvmlInit_v2
#define nvmlDeviceGetCount nvmlDeviceGetCount_v2
#define nvmlDeviceGetHandleByIndex nvmlDeviceGetHandleByIndex_v2
#define nvmlDeviceGetHandleByPciBusId nvmlDeviceGetHandleByPciBusId_v2

#define nvmlClocksThrottleReasonNone 0x0ll
#define nvmlClocksThrottleReasonGpuIdle 0x1ll
#define nvmlClocksThrottleReasonApplicationsClocksSetting 0x2ll
#define nvmlClocksThrottleReasonSwPowerCap 0x4ll
#define nvmlClocksThrottleReasonHwSlowdown 0x8ll
#define nvmlClocksThrottleReasonSyncBoost 0x10ll
#define nvmlClocksThrottleReasonSwThermalSlowdown 0x20ll
#define nvmlClocksThrottleReasonHwThermalSlowdown 0x40ll
#define nvmlClocksThrottleReasonHwPowerBrakeSlowdown 0x80ll
#define nvmlClocksThrottleReasonDisplayClockSetting 0x100ll
#define nvmlClocksThrottleReasonAll 0x1ffll

typedef enum nvmlReturn_enum {
  NVML_SUCCESS, NVML_ERROR_UNINITIALIZED, NVML_ERROR_INVALID_ARGUMENT, NVML_ERROR_NOT_SUPPORTED,
  NVML_ERROR_NO_PERMISSION, NVML_ERROR_ALREADY_INITIALIZED, NVML_ERROR_NOT_FOUND,
  NVML_ERROR_INSUFFICIENT_SIZE, NVML_ERROR_UNKNOWN = 999
} nvmlReturn_t;
typedef enum nvmlClockType_enum { NVML_CLOCK_GRAPHICS, NVML_CLOCK_SM, NVML_CLOCK_MEM } nvmlClockType_t;
typedef enum nvmlTemperatureSensors_enum { NVML_TEMPERATURE_GPU } nvmlTemperatureSensors_t;
typedef enum nvmlTemperatureThresholds_enum {
  NVML_TEMPERATURE_THRESHOLD_SHUTDOWN, NVML_TEMPERATURE_THRESHOLD_SLOWDOWN
} nvmlTemperatureThresholds_t;
typedef enum nvmlSamplingType_enum {
  NVML_TOTAL_POWER_SAMPLES, NVML_GPU_UTILIZATION_SAMPLES, NVML_MEMORY_UTILIZATION_SAMPLES
} nvmlSamplingType_t;
typedef enum nvmlValueType_enum { NVML_VALUE_TYPE_DOUBLE, NVML_VALUE_TYPE_UNSIGNED_INT } nvmlValueType_t;

typedef struct nvmlDevice_st* nvmlDevice_t;
typedef struct nvmlMemory_st { unsigned long long total, free, used; } nvmlMemory_t;
typedef struct nvmlUtilization_st { unsigned gpu, memory; } nvmlUtilization_t;
typedef union nvmlValue_st {
  double dVal;
  unsigned uiVal;
  unsigned long ulVal;
  unsigned long long ullVal;
} nvmlValue_t;
typedef struct nvmlSample_st {
  unsigned long long timeStamp;
  nvmlValue_t sampleValue;
} nvmlSample_t;

/* Each gives NVML_ERROR_NOT_SUPPORTED, as on a GPU that lacks the sensor. */
#define __UNWARP_NVML_SENSORS(X)                                                                      \
  X(PowerUsage, unsigned* milliwatts)                                                                 \
  X(PowerManagementLimit, unsigned* milliwatts)                                                       \
  X(TotalEnergyConsumption, unsigned long long* millijoules)                                          \
  X(Temperature, nvmlTemperatureSensors_t sensor, unsigned* degrees)                                  \
  X(TemperatureThreshold, nvmlTemperatureThresholds_t threshold, unsigned* degrees)                   \
  X(FanSpeed, unsigned* percent)                                                                      \
  X(UtilizationRates, nvmlUtilization_t* rates)                                                       \
  X(CurrentClocksThrottleReasons, unsigned long long* reasons)                                        \
  X(Samples, nvmlSamplingType_t kind, unsigned long long since, nvmlValueType_t* type, unsigned* count, \
    nvmlSample_t* samples)

#ifdef __cplusplus
extern "C" {
#endif

nvmlReturn_t nvmlInit(void);
nvmlReturn_t nvmlShutdown(void);
const char* nvmlErrorString(nvmlReturn_t result);
nvmlReturn_t nvmlSystemGetDriverVersion(char* text, unsigned size);
nvmlReturn_t nvmlDeviceGetCount(unsigned* count);
nvmlReturn_t nvmlDeviceGetHandleByIndex(unsigned index, nvmlDevice_t* device);
nvmlReturn_t nvmlDeviceGetHandleByPciBusId(const char* text, nvmlDevice_t* device);
nvmlReturn_t nvmlDeviceGetName(nvmlDevice_t device, char* text, unsigned size);
nvmlReturn_t nvmlDeviceGetCudaComputeCapability(nvmlDevice_t device, int* major, int* minor);
nvmlReturn_t nvmlDeviceGetClockInfo(nvmlDevice_t device, nvmlClockType_t type, unsigned* megahertz);
nvmlReturn_t nvmlDeviceGetMaxClockInfo(nvmlDevice_t device, nvmlClockType_t type, unsigned* megahertz);
nvmlReturn_t nvmlDeviceGetMemoryInfo(nvmlDevice_t device, nvmlMemory_t* memory);
#define __UNWARP_SENSOR(Name, ...) nvmlReturn_t nvmlDeviceGet##Name(nvmlDevice_t device, __VA_ARGS__);
__UNWARP_NVML_SENSORS(__UNWARP_SENSOR)
#undef __UNWARP_SENSOR

#ifdef __cplusplus
}
#endif
