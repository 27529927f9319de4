// The C++ overloads for graphs: typed symbols, and the signatures of CUDA 11 and 13.
#pragma once

#include "graph_api.h"

inline cudaError_t cudaGraphInstantiate(cudaGraphExec_t* exec, cudaGraph_t graph, cudaGraphNode_t* at_fault,
                                        char* log, size_t log_bytes) {
  if (at_fault) *at_fault = 0;
  if (log && log_bytes) *log = 0;
  return cudaGraphInstantiateWithFlags(exec, graph, 0);
}

inline cudaError_t cudaGraphExecUpdate(cudaGraphExec_t exec, cudaGraph_t graph, cudaGraphNode_t* at_fault,
                                       cudaGraphExecUpdateResult* result) {
  cudaGraphExecUpdateResultInfo info = {cudaGraphExecUpdateError, 0, 0};
  cudaError_t error = cudaGraphExecUpdate(exec, graph, &info);
  if (at_fault) *at_fault = info.errorNode;
  if (result) *result = info.result;
  return error;
}

template <class T>
cudaError_t cudaUserObjectCreate(cudaUserObject_t* object, T* owned, unsigned count, unsigned flags) {
  struct Owner {
    static void destroy(void* data) { delete static_cast<T*>(data); }
  };
  return cudaUserObjectCreate(object, owned, Owner::destroy, count, flags);
}

// CUDA 13 describes each edge.

namespace __unwarp {
inline void describe_edges(cudaGraphEdgeData* edges, const size_t* count) {
  if (edges && count) __builtin_memset(edges, 0, *count * sizeof *edges);
}
}  // namespace __unwarp

inline cudaError_t cudaGraphAddNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                    const cudaGraphEdgeData*, size_t count, cudaGraphNodeParams* parameters) {
  return cudaGraphAddNode(node, graph, after, count, parameters);
}
inline cudaError_t cudaGraphAddDependencies(cudaGraph_t graph, const cudaGraphNode_t* from,
                                            const cudaGraphNode_t* to, const cudaGraphEdgeData*,
                                            size_t count) {
  return cudaGraphAddDependencies(graph, from, to, count);
}
inline cudaError_t cudaGraphRemoveDependencies(cudaGraph_t graph, const cudaGraphNode_t* from,
                                               const cudaGraphNode_t* to, const cudaGraphEdgeData*,
                                               size_t count) {
  return cudaGraphRemoveDependencies(graph, from, to, count);
}
inline cudaError_t cudaGraphGetEdges(cudaGraph_t graph, cudaGraphNode_t* from, cudaGraphNode_t* to,
                                     cudaGraphEdgeData* edges, size_t* count) {
  __unwarp::describe_edges(edges, count);
  return cudaGraphGetEdges(graph, from, to, count);
}
inline cudaError_t cudaGraphNodeGetDependencies(cudaGraphNode_t node, cudaGraphNode_t* nodes,
                                                cudaGraphEdgeData* edges, size_t* count) {
  __unwarp::describe_edges(edges, count);
  return cudaGraphNodeGetDependencies(node, nodes, count);
}
inline cudaError_t cudaGraphNodeGetDependentNodes(cudaGraphNode_t node, cudaGraphNode_t* nodes,
                                                  cudaGraphEdgeData* edges, size_t* count) {
  __unwarp::describe_edges(edges, count);
  return cudaGraphNodeGetDependentNodes(node, nodes, count);
}
inline cudaError_t cudaStreamGetCaptureInfo(cudaStream_t stream, cudaStreamCaptureStatus* status,
                                            unsigned long long* id, cudaGraph_t* graph,
                                            const cudaGraphNode_t** after, const cudaGraphEdgeData** edges,
                                            size_t* count) {
  if (edges) *edges = 0;
  return cudaStreamGetCaptureInfo(stream, status, id, graph, after, count);
}
inline cudaError_t cudaStreamUpdateCaptureDependencies(cudaStream_t stream, cudaGraphNode_t* after,
                                                       const cudaGraphEdgeData*, size_t count,
                                                       unsigned flags) {
  return cudaStreamUpdateCaptureDependencies(stream, after, count, flags);
}

// Symbols

#define __UNWARP_SYMBOL_NODES(prefix, parameters, ...)                                                   \
  template <class T>                                                                                     \
  cudaError_t prefix##ToSymbol(parameters, const T& symbol, const void* from, size_t bytes,              \
                               size_t offset, cudaMemcpyKind kind) {                                     \
    return prefix##ToSymbol(__VA_ARGS__, (const void*)&symbol, from, bytes, offset, kind);               \
  }                                                                                                      \
  template <class T>                                                                                     \
  cudaError_t prefix##FromSymbol(parameters, void* to, const T& symbol, size_t bytes, size_t offset,     \
                                 cudaMemcpyKind kind) {                                                  \
    return prefix##FromSymbol(__VA_ARGS__, to, (const void*)&symbol, bytes, offset, kind);               \
  }
#define __UNWARP_NEW_NODE cudaGraphNode_t *node, cudaGraph_t graph, const cudaGraphNode_t *after, size_t count
#define __UNWARP_EXEC_NODE cudaGraphExec_t exec, cudaGraphNode_t node
__UNWARP_SYMBOL_NODES(cudaGraphAddMemcpyNode, __UNWARP_NEW_NODE, node, graph, after, count)
__UNWARP_SYMBOL_NODES(cudaGraphMemcpyNodeSetParams, cudaGraphNode_t node, node)
__UNWARP_SYMBOL_NODES(cudaGraphExecMemcpyNodeSetParams, __UNWARP_EXEC_NODE, exec, node)
#undef __UNWARP_SYMBOL_NODES
#undef __UNWARP_NEW_NODE
#undef __UNWARP_EXEC_NODE
