// Builds an engine for relu(input * weights), runs it on the GPU, and compares the numbers. For TensorRT 8.5 and newer.
#include <NvInfer.h>
#include <NvInferPlugin.h>
#include <NvOnnxParser.h>

#include <memory>
#include <mutex>
#include <string>

#include "check.h"

using namespace nvinfer1;

enum { SIDE = 32, CELLS = SIDE * SIDE };
static float input[CELLS], weights[CELLS], wanted[CELLS], result[CELLS];

// A call that fails returns null or false, and tells only the logger why. The first error is the cause of the rest.
static struct : ILogger {
  std::mutex mutex;
  std::string firstError;
  bool isOutOfMemory = false;

  void log(Severity severity, const char *message) noexcept override {
    if (severity > Severity::kERROR) return;
    std::lock_guard<std::mutex> lock(mutex);
    if (firstError.empty()) firstError.assign(message, strcspn(message, "\n"));
    if (strstr(message, "out of memory") || strstr(message, "OutOfMemory")) isOutOfMemory = true;
  }
} logger;

template <typename Result>
static Result need(Result value, const char *call) {
  if (value) return value;
  if (logger.isOutOfMemory) fail("busy", 0, "out of memory");
  failInLibrary(0, (logger.firstError.empty() ? std::string(call) + " failed" : logger.firstError).c_str());
  return value;
}

template <typename Object>
static std::unique_ptr<Object> own(Object *object, const char *call) {
  return std::unique_ptr<Object>(need(object, call));
}

static void reportVersions() {
  reportVersion("header", NV_TENSORRT_MAJOR, NV_TENSORRT_MINOR, NV_TENSORRT_PATCH);
  // 8.6.1 is 8601, and 10.9.0 is 100900.
  const int version = getInferLibVersion(), scale = version < 10000 ? 1000 : 10000;
  reportVersion("library", version / scale, version % scale / 100, version % 100);
}

// Small whole numbers: the product is exact in any order of summing, and with TF32.
static void computeOnCpu() {
  for (int i = 0; i < CELLS; i++) {
    input[i] = i * 7 % 13 - 6;
    weights[i] = i * 5 % 11 - 5;
    // No cell of a right result is negative, so an engine that does nothing cannot pass.
    result[i] = -0.5f;
  }
  for (int row = 0; row < SIDE; row++)
    for (int column = 0; column < SIDE; column++) {
      float sum = 0;
      for (int i = 0; i < SIDE; i++) sum += input[row * SIDE + i] * weights[i * SIDE + column];
      wanted[row * SIDE + column] = sum > 0 ? sum : 0;
    }
}

static void define(INetworkDefinition &network) {
  const Dims2 shape(SIDE, SIDE);
  ITensor *left = need(network.addInput("input", DataType::kFLOAT, shape), "addInput");
  ITensor *right = need(network.addConstant(shape, Weights{DataType::kFLOAT, weights, CELLS}), "addConstant")->getOutput(0);
  ILayer *product = need(network.addMatrixMultiply(*left, MatrixOperation::kNONE, *right, MatrixOperation::kNONE),
                         "addMatrixMultiply");
  ILayer *relu = need(network.addActivation(*product->getOutput(0), ActivationType::kRELU), "addActivation");
  relu->getOutput(0)->setName("output");
  network.markOutput(*relu->getOutput(0));
}

int main() {
  reportVersions();
  openGpu();
  computeOnCpu();

#if NV_TENSORRT_MAJOR < 10
  const unsigned flags = 1u << static_cast<unsigned>(NetworkDefinitionCreationFlag::kEXPLICIT_BATCH);
#else
  const unsigned flags = 0;
#endif
  auto builder = own(createInferBuilder(logger), "createInferBuilder");
  auto network = own(builder->createNetworkV2(flags), "createNetworkV2");
  // The plugins and the ONNX parser are only started.
  need(initLibNvInferPlugins(static_cast<ILogger *>(&logger), ""), "initLibNvInferPlugins");
  auto parser = own(nvonnxparser::createParser(*network, logger), "createParser");
  define(*network);
  auto config = own(builder->createBuilderConfig(), "createBuilderConfig");
  // By default the builder may take all of the GPU's memory, and jobs may be running there.
  config->setMemoryPoolLimit(MemoryPoolType::kWORKSPACE, 64u << 20);
  auto plan = own(builder->buildSerializedNetwork(*network, *config), "buildSerializedNetwork");

  auto runtime = own(createInferRuntime(logger), "createInferRuntime");
  auto engine = own(runtime->deserializeCudaEngine(plan->data(), plan->size()), "deserializeCudaEngine");
  auto context = own(engine->createExecutionContext(), "createExecutionContext");
  void *output = upload(result, sizeof result);
  need(context->setTensorAddress("input", upload(input, sizeof input)), "setTensorAddress");
  need(context->setTensorAddress("output", output), "setTensorAddress");
  need(context->enqueueV3(nullptr), "enqueueV3");
  compare(output, result, wanted, CELLS);
}
