"""Starting the processes of a run, or joining those that torchrun started."""

import logging
import os
from dataclasses import replace

from lightning_fabric import Fabric
from lightning_fabric.plugins.environments import LightningEnvironment, TorchElasticEnvironment

from imagetrans.devices import choose_device
from imagetrans.errors import ImagetransError
from imagetrans.settings import Runtime


def under_torchrun() -> bool:
    return {"RANK", "WORLD_SIZE", "LOCAL_RANK"} <= os.environ.keys()


def with_launcher(runtime: Runtime) -> Runtime:
    """`runtime` with the counts of processes that torchrun set, if it started this one."""
    if not under_torchrun():
        if int(os.environ.get("SLURM_PROCID", 0)) and "LOCAL_RANK" not in os.environ:
            raise ImagetransError(
                "srun started several copies of this command; start one task with --devices, "
                "or let srun start torchrun"
            )
        return runtime
    world = int(os.environ["WORLD_SIZE"])
    devices = int(os.environ.get("LOCAL_WORLD_SIZE", world))
    nodes = world // devices
    if runtime.devices not in (1, devices) or runtime.nodes not in (1, nodes):
        raise ImagetransError(
            f"torchrun started {devices} processes on each of {nodes} machines; "
            "drop --devices and --nodes"
        )
    return replace(runtime, devices=devices, nodes=nodes)


def is_first_process() -> bool:
    """Whether this process is the one that writes. Known before `launch`."""
    return not any(int(os.environ.get(name, 0)) for name in ("RANK", "LOCAL_RANK", "NODE_RANK"))


def launch(runtime: Runtime, bf16: bool) -> Fabric:
    logging.getLogger("lightning_fabric").setLevel(logging.WARNING)
    fabric = Fabric(
        accelerator=choose_device(runtime.device).type,
        devices=runtime.devices,
        num_nodes=runtime.nodes,
        strategy="ddp" if runtime.devices * runtime.nodes > 1 else "auto",
        precision="bf16-mixed" if bf16 else "32-true",
        # Named, because inside a SLURM job Fabric would expect srun to have started the others.
        plugins=TorchElasticEnvironment() if under_torchrun() else LightningEnvironment(),
    )
    fabric.launch()
    return fabric
