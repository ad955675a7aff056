"""The parent's end: a Python module that runs as a child process, behind a private socket."""

import contextlib
import os
import signal
import socket
import subprocess
import sys
from collections.abc import Mapping, Sequence
from multiprocessing.connection import Connection
from pathlib import Path
from typing import IO

from refops_conformance.graph import UsageError

# NumPy's BLAS would start a spinning thread per core in every child; nothing here multiplies.
_ONE_BLAS_THREAD = {"OPENBLAS_NUM_THREADS": "1"}
LAUNCHER = Path(__file__).with_name("launch.py")


class Child:
    def __init__(
        self,
        program: Sequence[str],
        log: IO[bytes] | None,
        inherit: Sequence[int] = (),
        python: str = "",
        variables: Mapping[str, str] = {},
    ) -> None:
        """The child's arguments are its socket and the inherited descriptors."""
        if Path(sys.argv[0]) == LAUNCHER:
            raise UsageError(
                "the backend's module starts a check when it is imported; "
                'put that call under `if __name__ == "__main__":`'
            )
        ours, theirs = socket.socketpair()
        with theirs:
            descriptors = [theirs.fileno(), *inherit]
            self.process = subprocess.Popen(
                # -P: a file in the user's folder must not shadow a module of ours.
                [python or sys.executable, "-P", *program, *map(str, descriptors)],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=descriptors,
                env={**_ONE_BLAS_THREAD, **os.environ, **variables},
                process_group=0,  # so that whatever it starts can be killed with it
            )
        self.connection = Connection(ours.detach())

    def kill(self) -> None:
        self.connection.close()
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
