/* The lab's stand-in for TensorRT's plugins. */
#include "NvInfer.h"

extern "C" bool initLibNvInferPlugins(void *logger, char const *libNamespace);
