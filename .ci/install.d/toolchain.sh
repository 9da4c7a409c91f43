# shellcheck shell=bash disable=SC2154
# CUDA 13.0 from pip, whose nvcc.profile names a library directory that does not exist.
install_once pip-cuda-13.0 "$tools/python/bin/pip" install -q --target "$tools/pip-cuda-13.0" \
  nvidia-{cuda-nvcc,cuda-crt,cuda-runtime,cuda-cccl,nvvm}'==13.0.*'
