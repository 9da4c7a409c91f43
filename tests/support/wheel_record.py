"""Usage: wheel_record.py write DIRECTORY | verify WHEEL_OR_DIRECTORY

Writes or verifies the RECORD of the package demo, independently of GPUArch.
"""

import base64
import csv
import hashlib
import sys
import zipfile
from pathlib import Path

RECORD = "demo-1.0.dist-info/RECORD"


def describe_content(content):
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=")
    return [f"sha256={digest.decode()}", str(len(content))]


command, path = sys.argv[1:]
root = Path(path) if Path(path).is_dir() else zipfile.Path(path)
if command == "write":
    files = sorted(file for file in root.rglob("*") if file.is_file() and file.name != "RECORD")
    rows = [[file.relative_to(root), *describe_content(file.read_bytes())] for file in files]
    with open(root / RECORD, "w", newline="") as record:
        csv.writer(record).writerows([*rows, [RECORD, "", ""]])
else:
    rows = list(csv.reader((root / RECORD).read_text().splitlines()))
    assert len(rows) > 2 and [RECORD, "", ""] in rows, rows
    for name, *description in filter(lambda row: row[1], rows):
        assert description == describe_content((root / name).read_bytes()), name
