"""What a program prints. Its start and its end are kept, however much lies between."""

import os
import threading
from contextlib import nullcontext
from typing import IO

from ...execution.live_log import LiveLog

HEAD_BYTES = 16 * 2**10
TAIL_BYTES = 48 * 2**10


class Log:
    def __init__(self, pipe: IO[bytes], live: LiveLog | None) -> None:
        self.live = live
        self.kept = bytearray()
        self.dropped = 0
        self.reader = threading.Thread(target=self.drain, args=(pipe,), daemon=True)
        self.reader.start()

    def drain(self, pipe: IO[bytes]) -> None:
        with pipe, self.live.file if self.live else nullcontext():
            while chunk := os.read(pipe.fileno(), 2**16):
                if self.live:
                    self.live.write(chunk)
                self.kept += chunk
                excess = max(0, len(self.kept) - HEAD_BYTES - TAIL_BYTES)
                del self.kept[HEAD_BYTES : HEAD_BYTES + excess]
                self.dropped += excess

    def text(self) -> str:
        self.reader.join(2)  # a process that has escaped us may hold the pipe for ever
        head, tail = self.kept[:HEAD_BYTES], self.kept[HEAD_BYTES:]
        if self.dropped:
            # Whole lines only: half of a path would not be recognised as one, and hidden.
            head, tail = head.rpartition(b"\n")[0], tail.split(b"\n", 1)[-1]
            left_out = self.dropped + len(self.kept) - len(head) - len(tail)
            head += f"\n[{left_out:,} bytes left out]\n".encode()
        return (head + tail).decode(errors="replace")
