"""Checks GPUArch's PCI ranges and product names against the chip codes in pci.ids."""

import json
import re
import subprocess
import sys
from pathlib import Path

CHIPS = {
    "GK10": 30, "GK11": 35, "GK18": 35, "GK20": 35, "GK21": 37, "GM10": 50, "GM20": 52,
    "GP100": 60, "GP10": 61, "GV10": 70, "TU1": 75, "GA100": 80, "GA10": 86, "AD10": 89,
    "GH10": 90, "GB100": 100, "GB110": 103, "GB202": 120, "GB203": 120, "GB205": 120,
    "GB206": 120, "GB207": 120, "GB10B": 110,
}  # fmt: skip
# Product names that pci.ids also lists under a chip of a different generation.
REBADGED = {"GeForce GT 1030", "GeForce GTX 750 Ti", "GeForce GTX 750 v2"}

program, database = sys.argv[1:]
vendor = re.search(r"^10de .*?\n(?=[0-9a-f])", Path(database).read_text("utf-8"), re.M | re.S)
assert vendor
name_count = known_name_count = id_count = 0
mismatches = []
for device, chip, name in re.findall(r"^\t(\w{4})  (\w+) \[(.*)\]$", vendor[0], re.M):
    expected = next((cc for code, cc in CHIPS.items() if chip.startswith(code)), None)
    if not expected or "NVSwitch" in name:
        continue
    Path("root/sys/bus/pci/devices/0000:10:00.0/device").write_text(f"0x{device}\n")
    result = subprocess.run(
        [program, "detect", "--json", "--probes=kernel"], capture_output=True, text=True
    )
    for gpu in json.loads(result.stdout)["gpus"]:
        id_count += 1
        if gpu["capability"] != f"{expected / 10:.1f}":
            mismatches.append(f"{device} {chip}: {gpu['capability']}")
    options = ["--cuda-toolkit-root-dir=every", "--ptx=all", "--probes=none"]
    result = subprocess.run([program, name.split("/")[0], *options], capture_output=True, text=True)
    name_count += 1
    known_name_count += result.returncode == 0
    if result.returncode == 0 and str(expected) not in result.stdout.strip().split(";"):
        mismatches += [] if name in REBADGED else [f"{name} ({chip}): {result.stdout}"]
    elif result.returncode:
        print("not known:", name)
print(f"{id_count} of {name_count} ids and {known_name_count} names known", *mismatches, sep="\n")
sys.exit(bool(mismatches) or id_count < 0.95 * name_count or known_name_count < 0.85 * name_count)
