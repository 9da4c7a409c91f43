"""`python -m gpuarch` runs the program. `check` with no path checks the current environment."""

import os
import signal
import subprocess
import sys

from ._program import PROGRAM, build_environment

command = [PROGRAM, *sys.argv[1:]]
if sys.platform == "win32":  # Windows has no exec that preserves the exit status.
    sys.exit(subprocess.call(command, env=build_environment(command)))
signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # exec would inherit Python's SIG_IGN.
os.execve(PROGRAM, command, build_environment(command))
