/* TensorRT's libraries, on the CPU. A macro chooses which one this is. With none it is the builder's resource. */
#if defined(LAB_PLUGIN)
#include "NvInferPlugin.h"
bool initLibNvInferPlugins(void *, char const *) { return getInferLibVersion() == NV_TENSORRT_VERSION; }

#elif defined(LAB_PARSER)
#include "NvOnnxParser.h"
void *createNvOnnxParser_INTERNAL(void *, void *, int) noexcept { return new nvonnxparser::IParser; }

#elif defined(LAB_RESOURCE_NAME)
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#include "NvInfer.h"
extern "C" {
#include "runtime.h"
}
using namespace nvinfer1;

namespace {
/* A layer and its one output. None is ever freed, so a plan can be the address of its last layer. */
struct Node : ILayer, ITensor {
  enum Kind { INPUT, CONSTANT, PRODUCT, RELU } kind;
  Dims shape;
  Node *left, *right;
  char name[64] = "";
  float *values = nullptr;

  Node(Kind kind, Dims shape, Node *left = nullptr, Node *right = nullptr)
      : kind(kind), shape(shape), left(left), right(right) {}
  ITensor *getOutput(int32_t) const noexcept override { return const_cast<Node *>(this); }
  void setName(char const *to) noexcept override { snprintf(name, sizeof name, "%s", to); }

  Node *named(char const *wanted) {
    if (!strcmp(name, wanted)) return this;
    Node *found = left ? left->named(wanted) : nullptr;
    return found || !right ? found : right->named(wanted);
  }

  float at(int64_t row, int64_t column) const {
    if (kind == INPUT || kind == CONSTANT) return values[row * shape.d[1] + column];
    float value = kind == RELU ? left->at(row, column) : 0;
    if (kind == RELU) return value > 0 ? value : 0;
    for (int64_t i = 0; i < left->shape.d[1]; i++) value += left->at(row, i) * right->at(i, column);
    return value;
  }
};

struct Network : INetworkDefinition {
  Node *output = nullptr;
  ITensor *addInput(char const *name, DataType, Dims const &shape) noexcept override {
    Node *node = new Node(Node::INPUT, shape);
    node->setName(name);
    return node;
  }
  ILayer *addConstant(Dims const &shape, Weights weights) noexcept override {
    if (weights.count != shape.d[0] * shape.d[1]) return nullptr;
    Node *node = new Node(Node::CONSTANT, shape);
    node->values = (float *)weights.values;
    return node;
  }
  ILayer *addMatrixMultiply(ITensor &a, MatrixOperation, ITensor &b, MatrixOperation) noexcept override {
    Node *left = static_cast<Node *>(&a), *right = static_cast<Node *>(&b);
    return new Node(Node::PRODUCT, Dims2(left->shape.d[0], right->shape.d[1]), left, right);
  }
  ILayer *addActivation(ITensor &tensor, ActivationType type) noexcept override {
    Node *input = static_cast<Node *>(&tensor);
    return type == ActivationType::kRELU ? new Node(Node::RELU, input->shape, input) : nullptr;
  }
  void markOutput(ITensor &tensor) noexcept override { output = static_cast<Node *>(&tensor); }
};

struct Plan : IHostMemory {
  Node *output;
  explicit Plan(Node *output) : output(output) {}
  void *data() const noexcept override { return output; }
  std::size_t size() const noexcept override { return sizeof *output; }
};

struct Builder : IBuilder {
  ILogger *logger;
  explicit Builder(ILogger *logger) : logger(logger) {}
  INetworkDefinition *createNetworkV2(uint32_t) noexcept override { return new Network; }
  IBuilderConfig *createBuilderConfig() noexcept override { return new IBuilderConfig; }
  IHostMemory *buildSerializedNetwork(INetworkDefinition &network, IBuilderConfig &) noexcept override {
    if (labHasFault && labHasFault("full-for-tensorrt")) {
      logger->log(ILogger::Severity::kERROR, "Error Code 1: Cuda Runtime (out of memory)");
      return nullptr;
    }
    Node *output = static_cast<Network &>(network).output;
    return output ? new Plan(output) : nullptr;
  }
};

struct Context : IExecutionContext {
  Node *output;
  explicit Context(Node *output) : output(output) {}
  bool setTensorAddress(char const *name, void *data) noexcept override {
    Node *node = output->named(name);
    if (node) node->values = (float *)data;
    return node;
  }
  bool enqueueV3(cudaStream_t) noexcept override {
    if (!output->values || (labOpenContext && labOpenContext())) return false;
    if (labHasFault && labHasFault("idle-tensorrt")) return true;
    const int64_t columns = output->shape.d[1];
    for (int64_t i = 0; i < output->shape.d[0] * columns; i++) output->values[i] = output->at(i / columns, i % columns);
    return true;
  }
};

struct Engine : ICudaEngine {
  Node *output;
  explicit Engine(Node *output) : output(output) {}
  IExecutionContext *createExecutionContext() noexcept override { return new Context(output); }
};

struct Runtime : IRuntime {
  ICudaEngine *deserializeCudaEngine(void const *blob, std::size_t) noexcept override { return new Engine((Node *)blob); }
};
}  // namespace

int32_t getInferLibVersion() noexcept { return NV_TENSORRT_VERSION; }

void *createInferRuntime_INTERNAL(void *, int32_t) noexcept { return static_cast<IRuntime *>(new Runtime); }

/* The real one also opens its resource by the file's name, and has no RUNPATH to find it by. */
void *createInferBuilder_INTERNAL(void *logger, int32_t) noexcept {
  if (dlopen(LAB_RESOURCE_NAME, RTLD_NOW)) return static_cast<IBuilder *>(new Builder((ILogger *)logger));
  ((ILogger *)logger)->log(ILogger::Severity::kERROR, "Unable to load library: " LAB_RESOURCE_NAME);
  return nullptr;
}
#endif
