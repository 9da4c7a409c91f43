# Build tools whose caches `gpuarch run` must separate by GPU architecture.
install_conda caches sccache uv
install_once setuptools "${tools:?}/python/bin/pip" install -q --target "$tools/setuptools" setuptools
