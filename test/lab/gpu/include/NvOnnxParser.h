/* The lab's stand-in for TensorRT's ONNX parser. */
#include "NvInfer.h"

extern "C" void *createNvOnnxParser_INTERNAL(void *network, void *logger, int version) noexcept;

namespace nvonnxparser {
struct IParser {
  virtual ~IParser() = default;
};
inline IParser *createParser(nvinfer1::INetworkDefinition &network, nvinfer1::ILogger &logger) noexcept {
  return static_cast<IParser *>(createNvOnnxParser_INTERNAL(&network, &logger, 100));
}
}  // namespace nvonnxparser
