#!/bin/sh
# `npm run generate` writes this from the recipes in index.ts.
# shellcheck disable=SC2034

# A regular expression for the start of their files' names, without "lib". It finds their packages too.
library_prefixes='cudnn|nccl|nvinfer|nvinfer_plugin|nvonnxparser|NvInfer|NvOnnx'
# A pattern that matches at least the libraries of these, of CUDA and of OpenBLAS.
library_glob='lib[con][upcv][deci]*.so*'
# Three words for each: its name, the header that has its version, and the macros there.
library_headers='nccl nccl.h NCCL_(MAJOR|MINOR|PATCH) tensorrt NvInferVersion.h TRT_(MAJOR|MINOR|PATCH)_ENTERPRISE|NV_TENSORRT_(MAJOR|MINOR|PATCH)'
# The start of the names, without "lib", of the files that they open by name and the loader's cache cannot find.
library_opened_by_name='nvinfer_builder_resource'
# The libraries, without "lib", that an app may load from the node where the generation has none.
library_nodes_copies='nvinfer nvinfer_plugin nvonnxparser'

# library_of FILE_NAME: sets $library_name to the recipe whose main library that is, or fails.
library_of() {
  case $1 in
    libcudnn.so*) library_name=cudnn ;;
    libnccl.so*) library_name=nccl ;;
    libnvinfer.so*) library_name=tensorrt ;;
    *) return 1 ;;
  esac
}
