"""A pretend GPU: tensors that say they are on `cuda`, with real values in the CPU's memory.

torch's own fake tensors have no values, and a search branches on its scores at every step.
"""

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves, tree_map

CUDA = torch.device("cuda", 0)
PROPERTIES = {"device": CUDA, "is_cuda": True, "is_cpu": False}
CPU_LIBRARIES = ("mkldnn.", "onednn.", "quantized.")
CPU_ONLY = ("numpy", "__array__")
MAY_MIX = ("copy_", "_has_compatible_shallow_copy_type")


def on_gpu(value):
    return getattr(value, "_on_gpu", False)


def _is_cuda(value):
    return isinstance(value, torch.device | str) and str(value).partition(":")[0] == "cuda"


def _placed(result, gpu):
    for each in tree_leaves(result):
        if isinstance(each, Tensor):
            each._on_gpu = gpu
    return result


class FakeCuda(TorchFunctionMode):
    """Raises as CUDA does where tensors of both devices meet, or a CPU's library gets a GPU's."""

    def __torch_function__(self, func, types, args=(), kwargs=None):
        kwargs, name = kwargs or {}, getattr(func, "__name__", "")
        if name == "_parse_to":
            return func(*args, **kwargs)
        if name == "__get__" and on_gpu(args[0]) and func.__self__.__name__ in PROPERTIES:
            return PROPERTIES[func.__self__.__name__]
        if name == "__set__":  # as when a module moves its parameters
            if func.__self__.__name__ == "data":
                _placed(args[0], on_gpu(args[1]))
            return func(*args)
        given = tree_leaves((args, kwargs))
        tensors = [each for each in given if isinstance(each, Tensor)]
        gpu = any(map(on_gpu, tensors))
        if name in ("to", "cpu", "cuda") or kwargs.get("device"):
            return self._moved(func, name, args, kwargs, given)
        if gpu and (name in CPU_ONLY or str(func).startswith(CPU_LIBRARIES)):
            raise RuntimeError(f"{func} cannot take a tensor on cuda")
        # A CPU's scalars go with any tensor, and its indices may index a GPU's.
        if name in ("__getitem__", "__setitem__") and on_gpu(args[0]):
            tensors = [each for each in args[2:] if isinstance(each, Tensor)]
        if gpu and name not in MAY_MIX and any(x.dim() and not on_gpu(x) for x in tensors):
            raise RuntimeError(f"{name}: found at least two devices, cuda:0 and cpu")
        result = func(*args, **kwargs)
        return _placed(result, True) if gpu and name not in MAY_MIX else result

    def _moved(self, func, name, args, kwargs, given):
        first = args[0] if args else None
        places = [x for x in given if isinstance(x, torch.device | str)]
        if name in ("cpu", "cuda"):
            return _placed(first.clone(), name == "cuda")
        if places:
            gpu = any(map(_is_cuda, places))
        else:
            gpu = on_gpu(args[1] if args[1:] and isinstance(args[1], Tensor) else first)
        args, kwargs = tree_map(lambda x: "cpu" if _is_cuda(x) else x, (args, kwargs))
        result = func(*args, **kwargs)
        return _placed(result.clone() if result is first and gpu != on_gpu(first) else result, gpu)
