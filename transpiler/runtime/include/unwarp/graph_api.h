// The runtime API's C functions for graphs and stream capture, with the signatures of CUDA 12.
#pragma once

#include "../driver_types.h"

#define __UNWARP_NEW_NODE cudaGraphNode_t *node, cudaGraph_t graph, const cudaGraphNode_t *after, size_t count
#define __UNWARP_EXEC_NODE cudaGraphExec_t exec, cudaGraphNode_t node
#define __UNWARP_COPY void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind
#define __UNWARP_TO_SYMBOL \
  const void *symbol, const void *from, size_t bytes, size_t offset, enum cudaMemcpyKind kind
#define __UNWARP_FROM_SYMBOL \
  void *to, const void *symbol, size_t bytes, size_t offset, enum cudaMemcpyKind kind

__UNWARP_BEGIN_C

// Capture
cudaError_t cudaStreamBeginCapture(cudaStream_t stream, enum cudaStreamCaptureMode mode);
cudaError_t cudaStreamBeginCaptureToGraph(cudaStream_t stream, cudaGraph_t graph,
                                          const cudaGraphNode_t* after, const cudaGraphEdgeData* edges,
                                          size_t count, enum cudaStreamCaptureMode mode);
cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph);
cudaError_t cudaStreamIsCapturing(cudaStream_t stream, enum cudaStreamCaptureStatus* status);
cudaError_t cudaStreamGetCaptureInfo(cudaStream_t stream, enum cudaStreamCaptureStatus* status,
                                     unsigned long long* id __UNWARP_DEFAULT(0),
                                     cudaGraph_t* graph __UNWARP_DEFAULT(0),
                                     const cudaGraphNode_t** after __UNWARP_DEFAULT(0),
                                     size_t* count __UNWARP_DEFAULT(0));
#define cudaStreamGetCaptureInfo_v2 cudaStreamGetCaptureInfo
cudaError_t cudaStreamUpdateCaptureDependencies(cudaStream_t stream, cudaGraphNode_t* after, size_t count,
                                                unsigned flags __UNWARP_DEFAULT(0));
cudaError_t cudaThreadExchangeStreamCaptureMode(enum cudaStreamCaptureMode* mode);

// Structure
cudaError_t cudaGraphCreate(cudaGraph_t* graph, unsigned flags);
cudaError_t cudaGraphDestroy(cudaGraph_t graph);
cudaError_t cudaGraphClone(cudaGraph_t* clone, cudaGraph_t original);
cudaError_t cudaGraphNodeFindInClone(cudaGraphNode_t* node, cudaGraphNode_t original, cudaGraph_t clone);
cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, size_t* count);
cudaError_t cudaGraphGetRootNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, size_t* count);
cudaError_t cudaGraphGetEdges(cudaGraph_t graph, cudaGraphNode_t* from, cudaGraphNode_t* to, size_t* count);
cudaError_t cudaGraphNodeGetType(cudaGraphNode_t node, enum cudaGraphNodeType* type);
cudaError_t cudaGraphNodeGetDependencies(cudaGraphNode_t node, cudaGraphNode_t* nodes, size_t* count);
cudaError_t cudaGraphNodeGetDependentNodes(cudaGraphNode_t node, cudaGraphNode_t* nodes, size_t* count);
cudaError_t cudaGraphAddDependencies(cudaGraph_t graph, const cudaGraphNode_t* from,
                                     const cudaGraphNode_t* to, size_t count);
cudaError_t cudaGraphRemoveDependencies(cudaGraph_t graph, const cudaGraphNode_t* from,
                                        const cudaGraphNode_t* to, size_t count);
cudaError_t cudaGraphDestroyNode(cudaGraphNode_t node);
cudaError_t cudaGraphDebugDotPrint(cudaGraph_t graph, const char* path, unsigned flags);

// Adding nodes
cudaError_t cudaGraphAddNode(__UNWARP_NEW_NODE, struct cudaGraphNodeParams* parameters);
cudaError_t cudaGraphAddEmptyNode(__UNWARP_NEW_NODE);
cudaError_t cudaGraphAddKernelNode(__UNWARP_NEW_NODE, const struct cudaKernelNodeParams* parameters);
cudaError_t cudaGraphAddMemcpyNode(__UNWARP_NEW_NODE, const struct cudaMemcpy3DParms* parameters);
cudaError_t cudaGraphAddMemcpyNode1D(__UNWARP_NEW_NODE, __UNWARP_COPY);
cudaError_t cudaGraphAddMemcpyNodeToSymbol(__UNWARP_NEW_NODE, __UNWARP_TO_SYMBOL);
cudaError_t cudaGraphAddMemcpyNodeFromSymbol(__UNWARP_NEW_NODE, __UNWARP_FROM_SYMBOL);
cudaError_t cudaGraphAddMemsetNode(__UNWARP_NEW_NODE, const struct cudaMemsetParams* parameters);
cudaError_t cudaGraphAddHostNode(__UNWARP_NEW_NODE, const struct cudaHostNodeParams* parameters);
cudaError_t cudaGraphAddChildGraphNode(__UNWARP_NEW_NODE, cudaGraph_t child);
cudaError_t cudaGraphAddEventRecordNode(__UNWARP_NEW_NODE, cudaEvent_t event);
cudaError_t cudaGraphAddEventWaitNode(__UNWARP_NEW_NODE, cudaEvent_t event);
cudaError_t cudaGraphAddMemAllocNode(__UNWARP_NEW_NODE, struct cudaMemAllocNodeParams* parameters);
cudaError_t cudaGraphAddMemFreeNode(__UNWARP_NEW_NODE, void* pointer);
cudaError_t cudaGraphConditionalHandleCreate(cudaGraphConditionalHandle* handle, cudaGraph_t graph,
                                             unsigned initial __UNWARP_DEFAULT(0),
                                             unsigned flags __UNWARP_DEFAULT(0));

// Reading and changing nodes
cudaError_t cudaGraphKernelNodeGetParams(cudaGraphNode_t node, struct cudaKernelNodeParams* parameters);
cudaError_t cudaGraphMemcpyNodeGetParams(cudaGraphNode_t node, struct cudaMemcpy3DParms* parameters);
cudaError_t cudaGraphMemsetNodeGetParams(cudaGraphNode_t node, struct cudaMemsetParams* parameters);
cudaError_t cudaGraphHostNodeGetParams(cudaGraphNode_t node, struct cudaHostNodeParams* parameters);
cudaError_t cudaGraphChildGraphNodeGetGraph(cudaGraphNode_t node, cudaGraph_t* child);
cudaError_t cudaGraphEventRecordNodeGetEvent(cudaGraphNode_t node, cudaEvent_t* event);
cudaError_t cudaGraphEventWaitNodeGetEvent(cudaGraphNode_t node, cudaEvent_t* event);
cudaError_t cudaGraphMemAllocNodeGetParams(cudaGraphNode_t node, struct cudaMemAllocNodeParams* parameters);
cudaError_t cudaGraphMemFreeNodeGetParams(cudaGraphNode_t node, void* pointer);
cudaError_t cudaGraphNodeSetParams(cudaGraphNode_t node, struct cudaGraphNodeParams* parameters);
cudaError_t cudaGraphKernelNodeSetParams(cudaGraphNode_t node, const struct cudaKernelNodeParams* parameters);
cudaError_t cudaGraphMemcpyNodeSetParams(cudaGraphNode_t node, const struct cudaMemcpy3DParms* parameters);
cudaError_t cudaGraphMemcpyNodeSetParams1D(cudaGraphNode_t node, __UNWARP_COPY);
cudaError_t cudaGraphMemcpyNodeSetParamsToSymbol(cudaGraphNode_t node, __UNWARP_TO_SYMBOL);
cudaError_t cudaGraphMemcpyNodeSetParamsFromSymbol(cudaGraphNode_t node, __UNWARP_FROM_SYMBOL);
cudaError_t cudaGraphMemsetNodeSetParams(cudaGraphNode_t node, const struct cudaMemsetParams* parameters);
cudaError_t cudaGraphHostNodeSetParams(cudaGraphNode_t node, const struct cudaHostNodeParams* parameters);
cudaError_t cudaGraphEventRecordNodeSetEvent(cudaGraphNode_t node, cudaEvent_t event);
cudaError_t cudaGraphEventWaitNodeSetEvent(cudaGraphNode_t node, cudaEvent_t event);
cudaError_t cudaGraphKernelNodeGetAttribute(cudaGraphNode_t node, cudaKernelNodeAttrID id,
                                            cudaKernelNodeAttrValue* value);
cudaError_t cudaGraphKernelNodeSetAttribute(cudaGraphNode_t node, cudaKernelNodeAttrID id,
                                            const cudaKernelNodeAttrValue* value);
cudaError_t cudaGraphKernelNodeCopyAttributes(cudaGraphNode_t to, cudaGraphNode_t from);

// What graphs keep alive
cudaError_t cudaUserObjectCreate(cudaUserObject_t* object, void* data, cudaHostFn_t destroy, unsigned count,
                                 unsigned flags);
cudaError_t cudaUserObjectRetain(cudaUserObject_t object, unsigned count __UNWARP_DEFAULT(1));
cudaError_t cudaUserObjectRelease(cudaUserObject_t object, unsigned count __UNWARP_DEFAULT(1));
cudaError_t cudaGraphRetainUserObject(cudaGraph_t graph, cudaUserObject_t object,
                                      unsigned count __UNWARP_DEFAULT(1), unsigned flags __UNWARP_DEFAULT(0));
cudaError_t cudaGraphReleaseUserObject(cudaGraph_t graph, cudaUserObject_t object,
                                       unsigned count __UNWARP_DEFAULT(1));

// Executable graphs
cudaError_t cudaGraphInstantiateWithParams(cudaGraphExec_t* exec, cudaGraph_t graph,
                                           cudaGraphInstantiateParams* parameters);
cudaError_t cudaGraphInstantiate(cudaGraphExec_t* exec, cudaGraph_t graph,
                                 unsigned long long flags __UNWARP_DEFAULT(0));
cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* exec, cudaGraph_t graph,
                                          unsigned long long flags __UNWARP_DEFAULT(0));
cudaError_t cudaGraphExecGetFlags(cudaGraphExec_t exec, unsigned long long* flags);
cudaError_t cudaGraphExecDestroy(cudaGraphExec_t exec);
cudaError_t cudaGraphUpload(cudaGraphExec_t exec, cudaStream_t stream);
cudaError_t cudaGraphLaunch(cudaGraphExec_t exec, cudaStream_t stream);
cudaError_t cudaGraphExecUpdate(cudaGraphExec_t exec, cudaGraph_t graph, cudaGraphExecUpdateResultInfo* info);
cudaError_t cudaGraphNodeSetEnabled(__UNWARP_EXEC_NODE, unsigned is_enabled);
cudaError_t cudaGraphNodeGetEnabled(__UNWARP_EXEC_NODE, unsigned* is_enabled);
cudaError_t cudaGraphExecNodeSetParams(__UNWARP_EXEC_NODE, struct cudaGraphNodeParams* parameters);
cudaError_t cudaGraphExecKernelNodeSetParams(__UNWARP_EXEC_NODE,
                                             const struct cudaKernelNodeParams* parameters);
cudaError_t cudaGraphExecMemcpyNodeSetParams(__UNWARP_EXEC_NODE, const struct cudaMemcpy3DParms* parameters);
cudaError_t cudaGraphExecMemcpyNodeSetParams1D(__UNWARP_EXEC_NODE, __UNWARP_COPY);
cudaError_t cudaGraphExecMemcpyNodeSetParamsToSymbol(__UNWARP_EXEC_NODE, __UNWARP_TO_SYMBOL);
cudaError_t cudaGraphExecMemcpyNodeSetParamsFromSymbol(__UNWARP_EXEC_NODE, __UNWARP_FROM_SYMBOL);
cudaError_t cudaGraphExecMemsetNodeSetParams(__UNWARP_EXEC_NODE, const struct cudaMemsetParams* parameters);
cudaError_t cudaGraphExecHostNodeSetParams(__UNWARP_EXEC_NODE, const struct cudaHostNodeParams* parameters);
cudaError_t cudaGraphExecChildGraphNodeSetParams(__UNWARP_EXEC_NODE, cudaGraph_t child);
cudaError_t cudaGraphExecEventRecordNodeSetEvent(__UNWARP_EXEC_NODE, cudaEvent_t event);
cudaError_t cudaGraphExecEventWaitNodeSetEvent(__UNWARP_EXEC_NODE, cudaEvent_t event);

// The memory of graphs
cudaError_t cudaDeviceGetGraphMemAttribute(int device, enum cudaGraphMemAttributeType attribute, void* value);
cudaError_t cudaDeviceSetGraphMemAttribute(int device, enum cudaGraphMemAttributeType attribute, void* value);
cudaError_t cudaDeviceGraphMemTrim(int device);

__UNWARP_END_C

#ifdef __CUDA__
// A handle is the address of its value.
static __UNWARP_DEVICE void cudaGraphSetConditional(cudaGraphConditionalHandle handle, unsigned value) {
  *(unsigned*)handle = value;
}
#endif

#undef __UNWARP_NEW_NODE
#undef __UNWARP_EXEC_NODE
#undef __UNWARP_COPY
#undef __UNWARP_TO_SYMBOL
#undef __UNWARP_FROM_SYMBOL
