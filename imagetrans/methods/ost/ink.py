"""Shapes as ink: one channel, with the background at 0 and the subject peaking at 1.

Ink is (N, 1, H, W). A pose is (N, 6): zoom, stretch, slant, turn and two shifts, each about
[-1, 1]. Every range is symmetric, so none favours one source domain.
"""

import torch
from torch import Tensor

from imagetrans.data.augment import coordinates, resample

POSE_RANGE = (0.4, 0.6, 0.3, 0.15, 0.12, 0.12)


def middle(like: Tensor) -> Tensor:
    """A soft window on the middle of a picture, where the subject is: (1, 1, H, W)."""
    x, y = coordinates(like)
    return torch.exp(-((x / 0.5) ** 4 + (y / 0.9) ** 8).clamp(max=20))


def to_ink(pictures: Tensor) -> Tensor:
    """From colour pictures, dark on light or light on dark."""
    centred = pictures - background(pictures)
    x, y = coordinates(pictures)
    window = torch.exp(-((x / 0.45) ** 2) - (y / 0.8) ** 2)
    # The colour axis along which the middle stands out most, which need not be brightness.
    strength = centred.square().sum(1, keepdim=True) * window
    moments = (centred * strength).flatten(2) @ centred.flatten(2).mT  # (N, C, C)
    axis = (moments @ (centred * strength).sum((2, 3))[..., None])[..., None]  # (N, C, 1, 1)
    ink = (centred * axis / (axis.abs().amax(1, keepdim=True) + 1e-20)).sum(1, keepdim=True)
    return levelled(ink)


def background(pictures: Tensor) -> Tensor:
    return pictures[..., ::2, ::2].flatten(2).median(2).values[..., None, None]


def levelled(ink: Tensor) -> Tensor:
    """Put the background at 0 and the middle's peak at 1, keeping the sign."""
    ink, margin = ink - background(ink), ink.shape[3] // 4
    peak = ink[..., margin:-margin].abs().amax((2, 3), keepdim=True)
    return (ink / (peak + 1e-3)).clamp(-1, 1)


def move(ink: Tensor, pose: Tensor, bend: Tensor | None = None) -> Tensor:
    """Give ink a pose, and bend it by a (N, 2, H, W) field."""
    width, height, slant, turn, dx, dy = pose_parts(pose)
    x, y = coordinates(ink)
    u, v = width * (x + (slant + turn) * y + dx), height * (y - turn * x + dy)
    return resample(ink, u, v) if bend is None else resample(ink, u + bend[:, :1], v + bend[:, 1:])


def move_back(ink: Tensor, pose: Tensor) -> Tensor:
    """The inverse of `move`."""
    width, height, slant, turn, dx, dy = pose_parts(pose)
    x, y = coordinates(ink)
    u, v, determinant = x / width - dx, y / height - dy, 1 + turn * (slant + turn)
    return resample(ink, (u - (slant + turn) * v) / determinant, (v + turn * u) / determinant)


def pose_parts(pose: Tensor) -> tuple[Tensor, ...]:
    scaled = pose.float().clamp(-2, 2) * torch.tensor(POSE_RANGE, device=pose.device)
    zoom, stretch, *rest = scaled[..., None, None].split(1, 1)
    return (zoom + stretch).exp(), zoom.exp(), *rest


def outline(ink: Tensor) -> Tensor:
    """The middle as a unit vector, so that a dot product says how alike two shapes are: (N, D)."""
    flat = ((ink - ink.mean((2, 3), keepdim=True)) * middle(ink)).flatten(1)
    return flat / (flat.square().sum(1, keepdim=True) + 1e-8).sqrt()


def paint(ink: Tensor, exemplar: Tensor) -> Tensor:
    """Colour ink by histogram matching: its k-th strongest pixel takes the exemplar's k-th.

    The result has the exemplar's colours and contrast, and its left and right margins.
    """
    order = to_ink(exemplar).flatten(2).argsort(dim=2, stable=True)
    rank = ink.flatten(2).argsort(dim=2, stable=True).argsort(2)
    painted = (
        exemplar.flatten(2).gather(2, order.gather(2, rank).expand(-1, 3, -1)).view(exemplar.shape)
    )
    x, _ = coordinates(ink)
    # The margins come from the exemplar, except where the subject reaches into them.
    empty = torch.sigmoid(12 * (x.abs() - 0.6)) * torch.sigmoid(12 * (0.5 - ink))
    return torch.lerp(painted, exemplar, empty)
