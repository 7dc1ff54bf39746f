"""A small classifier that says which class or domain a picture belongs to."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

BATCH = 64
WIDTHS = (16, 32, 64, 96)


class Judge(nn.Module):
    """Takes (N, 3, H, W) pictures in [-1, 1]."""

    def __init__(self, classes: int) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        for before, after in zip((3, *WIDTHS), WIDTHS, strict=False):
            stride = 1 if before == 3 else 2
            layers += [nn.Conv2d(before, after, 3, stride, 1), nn.BatchNorm2d(after), nn.ReLU()]
        last = WIDTHS[-1]
        layers += [nn.Conv2d(last, last, 3, 1, 1), nn.BatchNorm2d(last), nn.ReLU()]
        self.layers = nn.Sequential(
            *layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(last, classes)
        )

    def forward(self, pictures: Tensor) -> Tensor:
        return self.layers(pictures.contiguous(memory_format=torch.channels_last))

    @torch.no_grad()
    def predict(self, pictures: Tensor) -> Tensor:
        """The most likely class of each picture: (N,)."""
        return torch.cat([self(chunk).argmax(1) for chunk in pictures.split(BATCH)])


def train_judge(
    pictures: Tensor, labels: Tensor, steps: int = 800, flip: bool = False, seed: int = 0
) -> Judge:
    """Fit a judge to real pictures, with every class drawn equally often.

    `flip` adds mirrored pictures, which suits scenes and not digits.
    """
    size = pictures.shape[3]
    margin = max(1, size // 16)
    weights = 1 / labels.bincount()[labels].double()
    with torch.random.fork_rng(devices=[]), torch.enable_grad():
        torch.manual_seed(seed)
        judge = Judge(int(labels.max()) + 1)
        optimiser = torch.optim.AdamW(judge.parameters(), weight_decay=0.05)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 4e-3, total_steps=steps)
        for step in range(steps):
            rows = torch.multinomial(weights, BATCH if size <= 32 else BATCH // 2, True)
            top, left = torch.randint(2 * margin + 1, (2,)).tolist()
            batch = F.pad(pictures[rows], (margin,) * 4, mode="reflect")
            batch = batch[..., top : top + pictures.shape[2], left : left + size]
            batch = batch.flip(3) if flip and step % 2 else batch
            optimiser.zero_grad()
            F.cross_entropy(judge(batch), labels[rows], label_smoothing=0.1).backward()
            optimiser.step()
            schedule.step()
    return judge.eval()
