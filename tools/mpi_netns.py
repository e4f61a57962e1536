#!/usr/bin/env python3
"""Runs a command on the first of several network namespaces, which `mpirun` then takes for hosts.

The ranks talk over TCP, and every IP packet between two hosts is held back for `--delay`. This
process does that itself, through TUN devices, since not every kernel has netem. It needs root.

    tools/mpi_netns.py --hosts 2 --delay 0.5 tools/mpi_bench.py fixtures/levels/spill.xsb -- --plain
"""

import argparse
import contextlib
import fcntl
import os
import select
import socket
import struct
import subprocess
import sys
import tempfile
import time
from collections import deque
from pathlib import Path

from solver import PATIENCE

TUNSETIFF, IFF_TUN, IFF_NO_PI = 0x400454CA, 0x0001, 0x1000
NETWORK = "192.0.2"
"""Reserved for examples. The namespaces have no other route."""

AGENT = """#!/bin/sh
host=$1
shift
exec ip netns exec "{prefix}$host" unshare --uts sh -c "hostname host${{host##*.}}; $*"
"""
"""It stands in for ssh."""


def ip(words: str) -> None:
    subprocess.run(["ip", *words.split()], check=True, timeout=60)


def add_host(stack: contextlib.ExitStack, space: str, address: str) -> int:
    """Makes a namespace that lasts as long as `stack`, and returns the far end of its device."""
    ip(f"netns add {space}")
    stack.callback(ip, f"netns del {space}")
    device, name = os.open("/dev/net/tun", os.O_RDWR), f"sk{os.getpid()}"
    stack.callback(os.close, device)
    fcntl.ioctl(device, TUNSETIFF, struct.pack("16sH", name.encode(), IFF_TUN | IFF_NO_PI))
    ip(f"link set {name} netns {space} name wire mtu 9000 txqueuelen 10000")
    ip(f"-n {space} address add {address}/24 dev wire")
    for link in ("lo", "wire"):
        ip(f"-n {space} link set {link} up")
    return device


def relay(devices: dict[bytes, int], delay: float, child: subprocess.Popen[bytes]) -> int:
    """Passes IPv4 packets on until the child ends, and returns their bytes."""
    held: deque[tuple[float, bytes]] = deque()
    total, deadline = 0, time.monotonic() + PATIENCE
    while child.poll() is None:
        if time.monotonic() > deadline:
            child.kill()
        wait = max(held[0][0] - time.monotonic(), 0) if held else 0.1
        for device in select.select(list(devices.values()), [], [], wait)[0]:
            packet = os.read(device, 1 << 16)
            if packet[0] >> 4 == 4 and packet[16:20] in devices:
                held.append((time.monotonic() + delay, packet))
        while held and held[0][0] <= time.monotonic():
            packet = held.popleft()[1]
            total += os.write(devices[packet[16:20]], packet)
    return total


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.add_argument("--hosts", type=int, default=2, help="default: 2")
    parser.add_argument("--delay", type=float, default=0.5, help="one way, in ms (default: 0.5)")
    parser.add_argument("command", nargs=argparse.REMAINDER)
    arguments = parser.parse_args()
    hosts = [f"{NETWORK}.{number + 1}" for number in range(arguments.hosts)]
    prefix = f"sokolean-{os.getpid()}-"
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        devices = {socket.inet_aton(host): add_host(stack, prefix + host, host) for host in hosts}
        (folder / "hosts").write_text("".join(f"{host} slots=1\n" for host in hosts))
        (folder / "agent").write_text(AGENT.format(prefix=prefix))
        (folder / "agent").chmod(0o755)
        settings = {
            "OMPI_MCA_plm_rsh_agent": str(folder / "agent"),
            "OMPI_MCA_orte_default_hostfile": str(folder / "hosts"),
            "OMPI_MCA_btl": "self,tcp",
            "OMPI_MCA_btl_tcp_if_include": "wire",
            "OMPI_MCA_oob_tcp_if_include": "wire",
            "OMPI_MCA_rtc": "^hwloc",
        }
        command = ["ip", "netns", "exec", prefix + hosts[0], *arguments.command]
        with subprocess.Popen(command, env=os.environ | settings) as child:
            total = relay(devices, arguments.delay / 1000, child)
    print(f"{total:,} bytes went between the hosts")
    return child.returncode


if __name__ == "__main__":
    sys.exit(main())
