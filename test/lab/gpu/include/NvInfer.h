/* The lab's stand-in for a small part of TensorRT 10. As there, objects come from a few C functions. */
#ifndef LAB_NV_INFER_H
#define LAB_NV_INFER_H
#include <cstddef>
#include <cstdint>

#include "NvInferVersion.h"
#include "cuda_runtime_api.h"

#define NV_TENSORRT_VERSION (NV_TENSORRT_MAJOR * 10000L + NV_TENSORRT_MINOR * 100L + NV_TENSORRT_PATCH)

extern "C" int32_t getInferLibVersion() noexcept;
extern "C" void *createInferBuilder_INTERNAL(void *logger, int32_t version) noexcept;
extern "C" void *createInferRuntime_INTERNAL(void *logger, int32_t version) noexcept;

namespace nvinfer1 {
enum class DataType : int32_t { kFLOAT, kHALF };
enum class ActivationType : int32_t { kRELU, kSIGMOID };
enum class MatrixOperation : int32_t { kNONE, kTRANSPOSE };
enum class MemoryPoolType : int32_t { kWORKSPACE };
enum class NetworkDefinitionCreationFlag : int32_t { kEXPLICIT_BATCH, kSTRONGLY_TYPED };

struct Dims {
  int32_t nbDims;
  int64_t d[8];
};
struct Dims2 : Dims {
  Dims2(int64_t rows, int64_t columns) : Dims{2, {rows, columns}} {}
};
struct Weights {
  DataType type;
  void const *values;
  int64_t count;
};

struct ILogger {
  enum class Severity : int32_t { kINTERNAL_ERROR, kERROR, kWARNING, kINFO, kVERBOSE };
  virtual void log(Severity severity, char const *message) noexcept = 0;
  virtual ~ILogger() = default;
};

struct INoCopy {
  virtual ~INoCopy() = default;
};
struct ITensor : INoCopy {
  virtual void setName(char const *name) noexcept = 0;
};
struct ILayer : INoCopy {
  virtual ITensor *getOutput(int32_t index) const noexcept = 0;
};
struct INetworkDefinition : INoCopy {
  virtual ITensor *addInput(char const *name, DataType type, Dims const &dimensions) noexcept = 0;
  virtual ILayer *addConstant(Dims const &dimensions, Weights weights) noexcept = 0;
  virtual ILayer *addMatrixMultiply(ITensor &left, MatrixOperation, ITensor &right, MatrixOperation) noexcept = 0;
  virtual ILayer *addActivation(ITensor &input, ActivationType type) noexcept = 0;
  virtual void markOutput(ITensor &tensor) noexcept = 0;
};
struct IBuilderConfig : INoCopy {
  void setMemoryPoolLimit(MemoryPoolType, std::size_t) noexcept {}
};
struct IHostMemory : INoCopy {
  virtual void *data() const noexcept = 0;
  virtual std::size_t size() const noexcept = 0;
};
struct IBuilder : INoCopy {
  virtual INetworkDefinition *createNetworkV2(uint32_t flags) noexcept = 0;
  virtual IBuilderConfig *createBuilderConfig() noexcept = 0;
  virtual IHostMemory *buildSerializedNetwork(INetworkDefinition &network, IBuilderConfig &config) noexcept = 0;
};
struct IExecutionContext : INoCopy {
  virtual bool setTensorAddress(char const *name, void *data) noexcept = 0;
  virtual bool enqueueV3(cudaStream_t stream) noexcept = 0;
};
struct ICudaEngine : INoCopy {
  virtual IExecutionContext *createExecutionContext() noexcept = 0;
};
struct IRuntime : INoCopy {
  virtual ICudaEngine *deserializeCudaEngine(void const *blob, std::size_t size) noexcept = 0;
};

inline IBuilder *createInferBuilder(ILogger &logger) noexcept {
  return static_cast<IBuilder *>(createInferBuilder_INTERNAL(&logger, NV_TENSORRT_VERSION));
}
inline IRuntime *createInferRuntime(ILogger &logger) noexcept {
  return static_cast<IRuntime *>(createInferRuntime_INTERNAL(&logger, NV_TENSORRT_VERSION));
}
}  // namespace nvinfer1
#endif
