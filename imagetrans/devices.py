import torch

from imagetrans.errors import ImagetransError


def choose_device(name: str) -> torch.device:
    """`auto` is CUDA where there is one."""
    available = torch.cuda.is_available()
    if name == "cuda" and not available:
        raise ImagetransError("--device cuda: torch finds no CUDA device")
    return torch.device("cuda" if available and name != "cpu" else "cpu")
