"""A Python that has done its imports already.

Most of a small run is spent importing Snakemake, torch and scipy, again in every job. So the tests start
most commands as forks of this process. A few `cold` ones check that each also starts by itself.
"""

import gc
import importlib
import json
import os
import runpy
import signal
import socket
import subprocess
import sys
import traceback
from contextlib import contextmanager

MODULES = (
    "snakemake.cli snakemake.report.html_reporter smart_open torch numba scipy.special pandas "
    "pyarrow.dataset matplotlib.figure roadtest.cli roadtest.pipeline.run roadtest.report.console "
    "roadtest.kernels.c.binding roadtest.pipeline.jobs.convert roadtest.pipeline.jobs.evaluate "
    "roadtest.pipeline.jobs.summarise roadtest.pipeline.jobs.tables roadtest.pipeline.jobs.videos"
)

# Stands in for `python`: hands its command line and streams to a fork, and exits as that does.
CLIENT = """#!{python} -IS
import json, os, socket, sys
request = json.dumps([sys.argv, os.getcwd(), os.getpgrp(), dict(os.environ)])
os.chdir(os.path.dirname(__file__))  # a socket's path must be short
server = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
server.connect("socket")
socket.send_fds(server, [request.encode()], [0, 1, 2])
sys.exit(int(server.recv(16)))
"""


@contextmanager
def warm_python(folder):
    """Yields a command that takes `[-P] SCRIPT ...` or `[-P] -m MODULE ...`, as python does."""
    client = folder / "python"
    client.write_text(CLIENT.format(python=sys.executable))
    client.chmod(0o755)
    options = {"cwd": folder, "env": os.environ | {"OMP_NUM_THREADS": "1"}, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-P", __file__], **options) as server:
        assert server.stdout.readline() == b"ready\n"
        yield client
        server.kill()


def fork_for_each_client():
    """Returns only in a fork."""
    server = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    server.bind("socket")
    server.listen()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    print("ready", flush=True)
    while True:
        client = server.accept()[0]
        if not os.fork():
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            return client
        client.close()


def run_for(client):
    request, streams, _, _ = socket.recv_fds(client, 1 << 20, 3)
    (sys.executable, *words), folder, group, environment = json.loads(request)
    os.setpgid(0, group)  # so that a signal to the command's group reaches its jobs too
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    if "PYTHONPATH" in environment:  # it may lead to another roadtest
        sys.path[:0] = environment["PYTHONPATH"].split(":")
        for name in [name for name in sys.modules if name.startswith("roadtest")]:
            del sys.modules[name]
    sys.dont_write_bytecode = "PYTHONDONTWRITEBYTECODE" in environment
    words = words[words[0] == "-P" :]
    sys.argv = words[words[0] == "-m" :]
    try:
        (runpy.run_module if words[0] == "-m" else runpy.run_path)(sys.argv[0], run_name="__main__")
    except SystemExit as stop:
        if not isinstance(stop.code, str):
            return stop.code or 0
        print(stop.code, file=sys.stderr)
        return 1
    except Exception:
        traceback.print_exc()
        return 1
    return 0


if __name__ == "__main__":
    for module in MODULES.split():
        importlib.import_module(module)
    gc.freeze()
    client = fork_for_each_client()
    status = run_for(client)
    sys.stdout.flush()
    sys.stderr.flush()
    client.send(b"%d" % status)
    os._exit(0)
