// The driver API and NVRTC, from plain C++. Its argument is an image of image_kernels.cu.
#include <cuda.h>
#include <cuda_runtime.h>
#include <nvrtc.h>
#include <sys/resource.h>

#include <fstream>
#include <iterator>
#include <string>

#include "gate.h"

#define OK(call) CHECK(call, 0)

void modules_have_their_own_variables(const char* path, const std::string& image) {
  CUmodule first, second;
  CUfunction reverse, missing, parent;
  CUdeviceptr data, scale, calls;
  float values[50], two = 2;
  int count;
  for (int i = 0; i < 50; i++) values[i] = i;
  OK(cuModuleLoad(&first, path));
  OK(cuLibraryLoadData(&second, image.c_str(), nullptr, nullptr, 0, nullptr, nullptr, 0));
  OK(cuModuleGetFunction(&reverse, first, "reverse"));
  CHECK(cuModuleGetFunction(&missing, first, "missing"), CUDA_ERROR_NOT_FOUND);
  OK(cuModuleGetGlobal(&scale, nullptr, first, "scale"));
  OK(cuMemcpyHtoD(scale, &two, 4));
  OK(cuMemAlloc(&data, sizeof values));
  OK(cuMemcpyHtoD(data, values, sizeof values));

  struct { CUdeviceptr data; char offset; int pair[2]; } packed = {data, 1, {10, 12}};
  size_t bytes = sizeof packed;
  void* arguments[] = {&packed.data, &packed.offset, packed.pair};
  void* extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &packed, CU_LAUNCH_PARAM_BUFFER_SIZE, &bytes, nullptr};
  OK(cuLaunchKernel(reverse, 1, 1, 1, 50, 1, 1, 200, 0, arguments, nullptr));
  OK(cuLaunchKernel(reverse, 1, 1, 1, 50, 1, 1, 200, 0, nullptr, extra));
  CHECK(cuLaunchKernel(reverse, 1, 1, 1, 5000, 1, 1, 0, 0, arguments, nullptr), CUDA_ERROR_INVALID_VALUE);
  OK(cuFuncSetBlockShape(reverse, 1, 1, 1) || cuFuncSetSharedSize(reverse, 4));
  OK(cuParamSetv(reverse, 0, &packed, sizeof packed) || cuLaunchGrid(reverse, 1, 1));
  OK(cuMemcpyDtoH(values, data, sizeof values));
  for (int i = 0; i < 50; i++) expect("reversed twice", i, values[i], i ? 4 * i + 9 : 21);
  OK(cuModuleGetFunction(&parent, first, "call_child") || cuLaunchKernel(parent, 1, 1, 1, 1, 1, 1, 0, 0, 0, 0));
  for (CUmodule module : {first, second}) {
    OK(cuModuleGetGlobal(&calls, nullptr, module, "calls"));
    OK(cuMemcpyDtoH(&count, calls, 4));
    CHECK(count, module == first ? 7 : 3);
    OK(cuModuleUnload(module));
  }
  CHECK(cuModuleUnload(first), CUDA_ERROR_INVALID_HANDLE);
  CHECK(cuLaunchKernel(reverse, 1, 1, 1, 50, 1, 1, 200, 0, arguments, nullptr), CUDA_ERROR_INVALID_HANDLE);
}

void foreign_and_damaged_images_are_refused(std::string image) {
  CUmodule module;
  CHECK(cuModuleLoadData(&module, ".version 7.8\n.target sm_75\n"), CUDA_ERROR_INVALID_PTX);
  CHECK(cuModuleLoadData(&module, "\177ELF"), CUDA_ERROR_NO_BINARY_FOR_GPU);
  CHECK(cuModuleLoadData(&module, image.substr(0, image.size() / 2).c_str()), CUDA_ERROR_INVALID_IMAGE);
  CHECK(cuModuleLoad(&module, "no such file"), CUDA_ERROR_FILE_NOT_FOUND);
  for (size_t at = 0; (at = image.find('\n', at)) != image.npos; at += 2) image.insert(at, "\r");
  OK(cuModuleLoadData(&module, image.c_str()));
}

void nvrtc_gives_names_and_logs() {
  const char *header = "#define TWICE(x) (2 * (x))", *name = "parts/twice.h", *lowered;
  const char* options[] = {"-DTERMS=1,2", "--gpu-architecture=sm_80", "-default-device", "--std=c++17"};
  const char* source = R"(#include <parts/twice.h>
    typedef unsigned long long uint64_t;
    using int8_t = char;
    uint64_t add(uint64_t a, int8_t b) { return a + b + __LINE__; }
    namespace inner { __device__ int unused; }
    template <class T> __global__ void fill(T* out) { *out = TWICE(add(TERMS)) + __CUDA_ARCH__; })";
  nvrtcProgram program;
  size_t bytes;
  OK(nvrtcCreateProgram(&program, source, "fill.cu", 1, &header, &name));
  OK(nvrtcAddNameExpression(program, "fill<long>"));
  OK(nvrtcAddNameExpression(program, "&inner::unused"));
  OK(nvrtcCompileProgram(program, 4, options));
  OK(nvrtcGetPTXSize(program, &bytes));
  std::string text(bytes, 0);
  OK(nvrtcGetPTX(program, &text[0]));

  CUlinkState link;
  CUmodule module;
  CUfunction fill;
  void* linked;
  long* out = managed<long>(1);
  void* arguments[] = {&out};
  OK(cuLinkCreate(0, nullptr, nullptr, &link));
  OK(cuLinkAddData(link, CU_JIT_INPUT_PTX, &text[0], bytes, "fill", 0, nullptr, nullptr));
  OK(cuLinkComplete(link, &linked, nullptr));
  OK(cuModuleLoadData(&module, linked));
  OK(nvrtcGetLoweredName(program, "&inner::unused", &lowered));
  OK(cuModuleGetGlobal(nullptr, &bytes, module, lowered));
  OK(nvrtcGetLoweredName(program, "fill<long>", &lowered));
  OK(cuModuleGetFunction(&fill, module, lowered));
  OK(cuLaunchKernel(fill, 1, 1, 1, 1, 1, 1, 0, 0, arguments, nullptr));
  OK(cuCtxSynchronize());
  CHECK(*out, 814);

  const char* unknown = "--no-such-option";
  OK(nvrtcCreateProgram(&program, "\n__global__ void broken() { oops; }", "broken.cu", 0, nullptr, nullptr));
  CHECK(nvrtcCompileProgram(program, 1, &unknown), NVRTC_ERROR_INVALID_OPTION);
  CHECK(nvrtcCompileProgram(program, 0, nullptr), NVRTC_ERROR_COMPILATION);
  OK(nvrtcGetProgramLog(program, &text[0]));
  CHECK(text.find("broken.cu:2:"), 0);
}

void two_addresses_show_one_memory() {
  const CUmemAllocationProp properties = {CU_MEM_ALLOCATION_TYPE_PINNED, CU_MEM_HANDLE_TYPE_NONE, {CU_MEM_LOCATION_TYPE_DEVICE}};
  const CUmemAccessDesc access = {properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  CUmemGenericAllocationHandle memory, same, many[300];
  CUdeviceptr start;
  size_t bytes;
  unsigned value;
  OK(cuMemGetAllocationGranularity(&bytes, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
  OK(cuMemAddressReserve(&start, 2 * bytes, 0, 0, 0));
  OK(cuMemCreate(&memory, bytes, &properties, 0));
  OK(cuMemMap(start, bytes, 0, memory, 0));
  CHECK(cuMemMap(start, bytes, 0, memory, 0), CUDA_ERROR_INVALID_VALUE);
  OK(cuMemMap(start + bytes, bytes, 0, memory, 0));
  OK(cuMemRelease(memory));
  CHECK(cuMemsetD16(start, 0x1234, 2), CUDA_ERROR_INVALID_VALUE);
  OK(cuMemSetAccess(start, 2 * bytes, &access, 1));
  CHECK(cuMemsetD8(start + bytes, 0, bytes + 1), CUDA_ERROR_INVALID_VALUE);
  OK(cuMemRetainAllocationHandle(&same, (char*)start + 5));
  CHECK(same == memory && !cuMemRelease(same), true);
  CHECK(cuMemRelease(same), CUDA_ERROR_INVALID_VALUE);
  OK(cuMemsetD16(start, 0x1234, 2));
  OK(cuMemcpyDtoH(&value, start + bytes, 4));
  CHECK(value, 0x12341234);
  CHECK(cuMemAddressFree(start, 2 * bytes), CUDA_ERROR_INVALID_VALUE);
  OK(cuMemUnmap(start, 2 * bytes));

  const rlimit few_files = {256, 256};
  size_t before, after;
  setrlimit(RLIMIT_NOFILE, &few_files);
  OK(cuMemGetInfo(&before, nullptr));
  for (auto& each : many) OK(cuMemCreate(&each, bytes, &properties, 0));
  OK(cuMemGetInfo(&after, nullptr));
  CHECK(before - after, 300 * bytes);
  OK(cuMemMap(start, bytes, 0, many[0], 0) || cuMemMap(start + bytes, bytes, 0, many[1], 0));
  OK(cuMemSetAccess(start, 2 * bytes, &access, 1) || cuMemsetD32(start, 1, 1) || cuMemsetD32(start + bytes, 2, 1));
  for (auto each : many) OK(cuMemRelease(each));
  OK(cuMemcpyDtoH(&value, start, 4));
  CHECK(value, 1);
  OK(cuMemUnmap(start, 2 * bytes) || cuMemAddressFree(start, 2 * bytes) || cuMemGetInfo(&after, nullptr));
  CHECK(after, before);
}

void graphs_and_pools_have_the_drivers_types(const char* path, CUcontext context) {
  cudaLibrary_t library;
  CUkernel reverse;
  CUmemoryPool pool;
  CUdeviceptr data;
  const CUmemPoolProps properties = {CU_MEM_ALLOCATION_TYPE_PINNED, CU_MEM_HANDLE_TYPE_NONE, {CU_MEM_LOCATION_TYPE_DEVICE}};
  OK(cudaLibraryLoadFromFile(&library, path, nullptr, nullptr, 0, nullptr, nullptr, 0));
  OK(cudaLibraryGetKernel(&reverse, library, "reverse"));
  OK(cuMemPoolCreate(&pool, &properties) || cuMemAllocFromPoolAsync(&data, 8, pool, 0));

  float result[2];
  char offset = 1;
  int pair[2] = {10, 12};
  void* arguments[] = {&data, &offset, pair};
  const CUDA_MEMSET_NODE_PARAMS fill = {data, 0, 0x40e00000, 4, 2, 1};
  CUDA_KERNEL_NODE_PARAMS launch = {reverse, 1, 1, 1, 1, 1, 1, 4, arguments};
  CUDA_MEMCPY3D copy = {};
  copy.srcMemoryType = CU_MEMORYTYPE_DEVICE, copy.srcDevice = data;
  copy.dstMemoryType = CU_MEMORYTYPE_HOST, copy.dstHost = result;
  copy.WidthInBytes = 8, copy.Height = copy.Depth = 1;
  CUgraph graph;
  CUgraphExec exec;
  CUgraphNode nodes[3];
  OK(cuGraphCreate(&graph, 0) || cuGraphAddMemcpyNode(nodes + 2, graph, nullptr, 0, &copy, context));
  OK(cuGraphAddMemsetNode(nodes, graph, nullptr, 0, &fill, context));
  OK(cuGraphAddKernelNode(nodes + 1, graph, nodes, 1, &launch));
  OK(cuGraphAddDependencies(graph, nodes + 1, nodes + 2, 1) || cuGraphInstantiate(&exec, graph, 0));
  OK(cuGraphKernelNodeGetParams(nodes[1], &launch));
  *(char*)launch.kernelParams[1] = 2;
  OK(cuGraphExecKernelNodeSetParams(exec, nodes[1], &launch) || cuGraphLaunch(exec, 0) || cuStreamSynchronize(0));
  CHECK(result[0] * 10 + result[1], 47);
  OK(cuGraphDestroy(graph));
  CHECK(cuGraphDestroy(graph), CUDA_ERROR_INVALID_VALUE);

  CUlaunchAttribute cluster = {CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION};
  const CUlaunchConfig config = {1, 1, 1, 1, 1, 1, 4, 0, &cluster, 1};
  cluster.value.clusterDim = {2, 1, 1};
  CHECK(cuLaunchKernelEx(&config, reverse, arguments, nullptr), CUDA_ERROR_NOT_SUPPORTED);
  cluster.value.clusterDim.x = 1;
  OK(cuLaunchKernelEx(&config, reverse, arguments, nullptr) || cuMemcpyDtoH(result, data, 4));
  CHECK(result[0], 3);

  unsigned answers[2] = {9, 9};
  CUpointer_attribute questions[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED};
  void* places[] = {answers, answers + 1};
  OK(cuPointerGetAttributes(2, questions, places, CUdeviceptr(result)) || answers[0] || answers[1]);
  answers[1] = ~0u;
  OK(cuPointerGetAttributes(2, questions, places, data) || answers[1]);
  CHECK(answers[0], CU_MEMORYTYPE_DEVICE);
}

void a_stream_waits_for_a_word() {
  unsigned* words = managed<unsigned>(2);
  decltype(&cuStreamWriteValue32) write;
  CUstream stream = new_stream(cudaStreamNonBlocking);
  OK(cuGetProcAddress("cuStreamWriteValue32", (void**)&write, CUDA_VERSION, 0, nullptr));
  OK(cuStreamWaitValue32(stream, CUdeviceptr(words), 2, CU_STREAM_WAIT_VALUE_GEQ));
  OK(write(stream, CUdeviceptr(words + 1), 5, 0));
  CHECK(cuStreamQuery(stream), CUDA_ERROR_NOT_READY);
  OK(write(0, CUdeviceptr(words), 3, 0));
  OK(cuStreamSynchronize(stream));
  CHECK(words[1], 5);
}

void a_fault_ends_with_its_context(const char* path, CUcontext context) {
  CUmodule module;
  CUfunction wait_for;
  CUdeviceptr memory;
  int* flag = managed<int>(1);
  void* arguments[] = {&flag};
  OK(cuModuleLoad(&module, path));
  OK(cuModuleGetFunction(&wait_for, module, "wait_for"));
  OK(cuLaunchKernel(wait_for, 1, 1, 1, 1, 1, 1, 4, 0, arguments, nullptr));
  *flag = 2;
  CHECK(cuCtxSynchronize(), CUDA_ERROR_ASSERT);
  OK(cuCtxDestroy(context));
  CHECK(cuMemAlloc(&memory, 4), CUDA_ERROR_INVALID_CONTEXT);
  CHECK(cuCtxPushCurrent(context), CUDA_ERROR_INVALID_CONTEXT);
  OK(cuCtxCreate(&context, 0, 0));
  CHECK(cuMemAlloc(&memory, size_t(1) << 50), CUDA_ERROR_OUT_OF_MEMORY);
  OK(cuMemAlloc(&memory, 4));
  OK(cudaGetLastError());
}

int main(int, char** words) {
  std::ifstream file(words[1]);
  const std::string image(std::istreambuf_iterator<char>(file), {});
  CUcontext context;
  const char* name;
  OK(cuGetErrorName(CUDA_ERROR_INVALID_VALUE, &name));
  OK(strcmp(name, "CUDA_ERROR_INVALID_VALUE"));
  OK(cuInit(0));
  OK(cuCtxCreate(&context, 0, 0));
  modules_have_their_own_variables(words[1], image);
  foreign_and_damaged_images_are_refused(image);
  nvrtc_gives_names_and_logs();
  two_addresses_show_one_memory();
  graphs_and_pools_have_the_drivers_types(words[1], context);
  a_stream_waits_for_a_word();
  a_fault_ends_with_its_context(words[1], context);
  return pass();
}
