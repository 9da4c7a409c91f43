/* Runs a Linux program from Wine, which can spawn one but cannot wait for it. FAKE_BRIDGE names a
 * script that receives a marker path and argv, and creates the marker file when it finishes. */
#include <process.h>
#include <stdio.h>
#include <stdlib.h>
#include <windows.h>

int main(int argc, char **argv) {
  char marker_path[64];
  const char *arguments[256] = {getenv("FAKE_BRIDGE"), marker_path};
  snprintf(marker_path, sizeof marker_path, "done-%lu", GetCurrentProcessId());
  for (int i = 1; i < argc && i < 250; i++)
    arguments[i + 1] = argv[i];
  _spawnv(_P_NOWAIT, arguments[0], arguments);
  for (int attempt = 0; attempt < 6000; attempt++, Sleep(20))
    if (DeleteFileA(marker_path))
      return 0;
  return 1;
}
