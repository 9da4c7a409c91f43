# Installs the libraries that packaging/release bundles in the aarch64 and Windows wheels.
# shellcheck disable=SC2154 # .ci/install sets `tools`.

make_aarch64_libs() (
  local prefix=$tools/static-libs-aarch64 package
  mkdir -p "$prefix/apt/lists/partial"
  cd "$prefix/apt" || exit
  # Uses separate apt package lists to avoid adding arm64 to the system's dpkg architectures.
  local apt=(apt-get -qq -oAPT::Architecture=arm64 -oAPT::Architectures=arm64 -oAPT::Sandbox::User=root
    "-oDir::State::Lists=$PWD/lists" "-oDir::Cache=$PWD")
  "${apt[@]}" update
  "${apt[@]}" download libarchive-dev zlib1g-dev libzstd-dev liblz4-dev liblzma-dev libbz2-dev libssl-dev libisal2 \
    libarchive13 zlib1g libzstd1 liblz4-1 liblzma5 libbz2-1.0 libssl3 # The -dev packages symlink to these packages' licence files.
  for package in *.deb; do dpkg -x "$package" "$prefix"; done
)
install_once static-libs-aarch64 make_aarch64_libs

make_windows_libs() {
  CONDA_OVERRIDE_WIN=10 micromamba create -q -y -p "$tools/windows-libs" --platform win-64 -c conda-forge libarchive
  copy_conda_licences "$tools/windows-libs"
}
install_once windows-libs make_windows_libs
