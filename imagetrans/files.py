"""Writing files so that a crash never leaves half of one."""

import os
from pathlib import Path


def write_atomically(path: Path, content: bytes, durable: bool = True) -> None:
    """Replace `path` in one move. `durable` also guards against a power cut, at a cost in time."""
    path.parent.mkdir(parents=True, exist_ok=True)
    # Short and hidden: a name of 255 bytes must fit, and no reader may pick the file up.
    partial = path.with_name(f".{path.name[-40:]}.part")
    try:
        with partial.open("wb") as file:
            file.write(content)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        partial.unlink(missing_ok=True)
