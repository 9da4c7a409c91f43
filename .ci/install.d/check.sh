# shellcheck shell=bash disable=SC2154
# Test dependencies of `gpuarch check`: the NVRTC and nvJitLink releases whose
# architecture limits the tests verify.
install_once runtime-compilers-12.1 "$tools/python/bin/pip" install -q --target "$tools/runtime-compilers-12.1" \
  nvidia-cuda-nvrtc-cu12==12.1.105 nvidia-nvjitlink-cu12==12.1.105
install_once runtime-compilers-12.8 "$tools/python/bin/pip" install -q --target "$tools/runtime-compilers-12.8" \
  nvidia-cuda-nvrtc-cu12==12.8.93 nvidia-nvjitlink-cu12==12.8.93
install_once runtime-compilers-13.0 "$tools/python/bin/pip" install -q --target "$tools/runtime-compilers-13.0" \
  nvidia-cuda-nvrtc==13.0.88 nvidia-nvjitlink==13.0.88
