# Bash completion for gpuarch. Commands and options come from `gpuarch --help`.
# shellcheck shell=bash

_gpuarch() {
  local word=${COMP_WORDS[COMP_CWORD]} option=${COMP_WORDS[COMP_CWORD - 1]} command=select
  local requests="auto native portable all all-major slurm condor"
  local help commands usage choices="" i
  help=$("$1" --help 2>/dev/null) || return
  commands=$(sed -nE 's/^  gpuarch \[?([a-z]+).*/\1/p' <<<"$help")

  for ((i = 1; i < COMP_CWORD; i++)); do
    if [[ ${COMP_WORDS[i]} == -- ]]; then
      if [[ $command == run ]] && declare -F _command_offset >/dev/null; then _command_offset $((i + 1)); fi
      return
    elif [[ $command == select ]] && grep -qxF -e "${COMP_WORDS[i]}" <<<"$commands"; then
      command=${COMP_WORDS[i]}
    fi
  done
  # Bash splits --option=value into three words.
  if [[ $word == = ]]; then
    word=
  elif [[ $option == = ]]; then
    option=${COMP_WORDS[COMP_CWORD - 2]}
  fi

  # Extract the usage lines of $command and the global options.
  usage=$(awk -v command="$command" '/^  gpuarch / { own = $2 == command || $2 == "[" command "]" }
                                     /^$/ { own = 0 } own || /^  --/' <<<"$help")
  if [[ $option =~ ^--(gpus|default|fallback)$ ]]; then
    choices=$requests
  elif [[ $option == --format ]]; then
    choices="cmake numbers capabilities lowest nvcc clang nvhpc torch bazel rules-cuda spack kokkos env json"
  elif [[ $option == --* && $usage =~ "$option "([a-z|-]+|[A-Z]) ]]; then
    [[ ${BASH_REMATCH[1]} == [[:upper:]] ]] || choices=${BASH_REMATCH[1]//|/ }
  elif [[ $word == -* ]]; then
    choices="$(grep -oE -e '--[a-z][a-z-]*' <<<"$usage") --help"
  elif [[ $usage == *"[REQUEST...]"* ]]; then
    choices=$requests
    ((COMP_CWORD > 1)) || choices+=" $commands"
  fi
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word" | sort -u)
}

# With -o default, Bash completes file names if COMPREPLY is empty.
complete -o default -F _gpuarch gpuarch
