# check_visibility_row <VALUE> DEVICES: checks one row of data/visible-devices.tsv against the GPU
# $UUID.
check_visibility_row() {
  local value=${1:1:-1} uuid_without_prefix=${UUID#GPU-}
  value=${value//\{uuid\}/$UUID}
  value=${value//\{uuid8\}/${UUID:0:8}}
  value=${value//\{upper\}/${UUID^^}}
  value=${value//\{lower\}/${UUID,,}}
  value=${value//\{bare\}/$uuid_without_prefix}
  value=${value//\{nodash\}/${uuid_without_prefix//-/}}
  CUDA_VISIBLE_DEVICES=$value run_command gpuarch detect
  COMMAND="CUDA_VISIBLE_DEVICES=$1 $COMMAND"
  expect_exit_status $((1 - $2))
}
