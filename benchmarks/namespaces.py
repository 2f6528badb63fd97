"""Several hosts on one Linux machine: network namespaces on a bridge with no route out, each with a disk of its own."""

import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

DISKS = Path("/run/disks")
"""The folder that holds each host's disk. It is in memory, and only the isolated program sees it."""
_SUBNET = "10.77.0"
# A host sees its own disk as /tmp, and none of the others.
_ENTER = f"""
set -e
hostname "$0"
mount --bind {DISKS}/hosts /etc/hosts
mount --bind {DISKS}/"$0" /tmp
mount -t tmpfs tmpfs {DISKS}
cd /tmp
exec "$@"
"""


def isolate() -> None:
    """Start this program again, with a network, mounts and processes of its own, and exit with its status.

    In that second program, this function returns. It is the first process of its namespace, so the kernel ends every
    other process when it ends, and the namespaces and disks go with them. That holds after SIGKILL too.
    """
    if os.getpid() == 1 and "HASY_LAKE_ISOLATED" in os.environ:
        _run("mount", "-t", "tmpfs", "tmpfs", "/run")  # `ip netns` keeps its names there too.
        DISKS.mkdir()
        return
    unshare = ["unshare", "--net", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"]
    command = ["setpriv", "--pdeathsig", "KILL", *unshare, sys.executable, *sys.orig_argv[1:]]
    sys.exit(subprocess.run(command, env=os.environ | {"HASY_LAKE_ISOLATED": "1"}).returncode)


@dataclass(frozen=True)
class Host:
    """A machine on the bridge, whose programs get `environment` and no other variables."""

    name: str
    address: str
    environment: dict[str, str]

    @property
    def disk(self) -> Path:
        """The folder that this host sees as /tmp."""
        return DISKS / self.name

    def start(self, log: str, *command: object, **variables: str) -> subprocess.Popen[bytes]:
        """Start a program on this host. Its output goes to the file `log` on the host's disk."""
        enter = ["ip", "netns", "exec", self.name, "unshare", "--mount", "--uts", "sh", "-c", _ENTER, self.name]
        with (self.disk / log).open("wb") as output:
            streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
            return subprocess.Popen([*enter, *map(str, command)], env=self.environment | variables, **streams)

    def set_link(self, state: str) -> None:
        """Set the host's port of the bridge `down`, as if its cable were pulled, or `up`."""
        _run("ip", "link", "set", "dev", self.name, state)


def network(names: list[str], environment: dict[str, str]) -> dict[str, Host]:
    """Make hosts of these names, which know each other by name. The isolated program can reach them too."""
    addresses = {name: f"{_SUBNET}.{number}" for number, name in enumerate(names, 2)}
    lines = [f"{address} {name}\n" for name, address in ({"localhost": "127.0.0.1"} | addresses).items()]
    (DISKS / "hosts").write_text("".join(lines))
    _run("mount", "--bind", DISKS / "hosts", "/etc/hosts")
    _run("ip", "link", "add", "name", "switch", "up", "type", "bridge")
    _run("ip", "address", "add", f"{_SUBNET}.1/24", "dev", "switch")
    for name, address in addresses.items():
        (DISKS / name).mkdir()
        _run("ip", "netns", "add", name)
        _run("ip", "link", "add", "name", name, "type", "veth", "peer", "name", "eth0", "netns", name)
        _run("ip", "link", "set", "dev", name, "master", "switch", "up")
        _run("ip", "-n", name, "address", "add", f"{address}/24", "dev", "eth0")
        for device in ("lo", "eth0"):
            _run("ip", "-n", name, "link", "set", "dev", device, "up")
    return {name: Host(name, address, environment) for name, address in addresses.items()}


def _run(*command: object) -> None:
    subprocess.run(list(map(str, command)), check=True)
