"""Curves for TensorBoard.

torch's SummaryWriter writes from a thread, which dies with a traceback when the disk is full.
"""

import io
import time
from pathlib import Path
from typing import Any

from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.summary.writer.record_writer import RecordWriter

from imagetrans.files import append


class Curves:
    """One TensorBoard event file."""

    def __init__(self, folder: Path, step: int) -> None:
        """TensorBoard drops what earlier starts wrote after `step`."""
        self.path = folder / f"events.out.tfevents.{time.time_ns()}.imagetrans"
        self.write(file_version="brain.Event:2")
        self.write(step=step + 1, session_log={"status": SessionLog.START})

    def add(self, step: int, values: dict[str, float]) -> None:
        scalars = [{"tag": name, "simple_value": value} for name, value in values.items()]
        self.write(step=step, summary={"value": scalars})

    def write(self, **fields: Any) -> None:
        record = io.BytesIO()
        RecordWriter(record).write(Event(wall_time=time.time(), **fields).SerializeToString())
        append(self.path, record.getvalue())
