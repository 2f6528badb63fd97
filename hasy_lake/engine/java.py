"""The Java that Apache Spark needs."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from hasy_lake.errors import LakeError

_FIX = (
    "Install Java 17, 21 or 25 (`apt install default-jre-headless`, `brew install openjdk@17`), or set JAVA_HOME. "
    "With no --master and no MASTER, the embedded engine runs without it."
)


def require_java() -> None:
    """Fail with advice unless Java 17 or newer is in JAVA_HOME, or else on the PATH."""
    home = os.environ.get("JAVA_HOME")
    java = shutil.which(str(Path(home, "bin", "java")) if home else "java")
    if java is None:
        raise LakeError(f"Apache Spark needs Java, and there is none {f'in {home}' if home else 'on PATH'}", _FIX)
    banner = subprocess.run([java, "-version"], capture_output=True, text=True).stderr
    version = re.search(r'version "(?:1\.)?(\d+)', banner)
    if version is None or int(version[1]) < 17:
        raise LakeError(f"Apache Spark needs Java 17, 21 or 25, and {java} is not that", _FIX)
