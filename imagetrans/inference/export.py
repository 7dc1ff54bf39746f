"""Exporting a run: to a small folder that translates as the run does, or to ONNX."""

import json
import logging
from pathlib import Path

import torch
from torch import Tensor, nn

from imagetrans import runs
from imagetrans.data.pictures import StrPath
from imagetrans.errors import ImagetransError
from imagetrans.methods.base import Method
from imagetrans.output.ownership import Writer, locked


def export(run: StrPath, out: StrPath, *, overwrite: bool = False) -> Path:
    """Write what translating needs to the folder `out`, or to one file if it ends in .onnx."""
    folder, out, writer = runs.locate(run), Path(out), Writer("export", overwrite)
    stored, method = runs.load_method(folder)
    if out.suffix.lower() == ".onnx":
        writer.check([out])
        writer.write(out, to_onnx(method))
        return out
    if out.resolve() == folder.resolve():
        raise ImagetransError(f"{out} is the run to export; choose another --out")
    files = {out / name: content for name, content in runs.export_files(stored, method).items()}
    writer.check(files, lambda path: is_export(out))
    with locked(out):
        for path, content in files.items():
            writer.write(path, content)
    return out


def is_export(folder: Path) -> bool:
    """Whether a folder holds an earlier export. A snapshot looks the same, but is a run's."""
    run = runs.run_in(folder)
    return bool(run and run.exported) and folder.resolve().parent.name != runs.SNAPSHOTS


class Graph(nn.Module):
    """Pictures (1, 3, H, W) in [0, 1] and the domains' shares (1, domains) -> pictures."""

    def __init__(self, method: Method) -> None:
        super().__init__()
        self.method = method

    def forward(self, pictures: Tensor, weights: Tensor) -> Tensor:
        padded, stride = 2 * pictures - 1, self.method.stride
        for axis in (2, 3):  # repeat the last row and column up to a multiple of the stride
            side = pictures.shape[axis]
            places = torch.arange((side + stride - 1) // stride * stride).clamp(max=side - 1)
            padded = padded.index_select(axis, places)
        output = self.method.translate(padded, weights)
        for axis in (2, 3):
            output = output.index_select(axis, torch.arange(pictures.shape[axis]))
        return (output.clamp(-1, 1) + 1) / 2


def to_onnx(method: Method) -> bytes:
    if not method.local:
        raise ImagetransError("a redraw run cannot be exported to ONNX; export it to a folder")
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    side = 8 * method.stride
    example = torch.rand(1, 3, side - 3, 2 * side - 1), torch.eye(len(method.domains))[:1]
    free = torch.export.Dim.DYNAMIC
    program = torch.onnx.export(
        Graph(method.to(memory_format=torch.contiguous_format)).eval(),  # type: ignore[call-overload]
        example,
        input_names=["pictures", "weights"],
        output_names=["translations"],
        dynamic_shapes=({2: free, 3: free}, None),
        dynamo=True,
        verbose=False,
    )
    assert program is not None
    model = program.model_proto
    for node in model.graph.node:
        node.ClearField("metadata_props")  # stack traces, with this machine's paths
    about = {"domains": json.dumps(method.domains), "stride": str(method.stride)}
    for key, value in about.items():
        model.metadata_props.add(key=key, value=value)
    return model.SerializeToString()
