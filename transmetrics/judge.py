"""Classifiers that say which class or domain a picture belongs to.

`Judge` is small, sees colour and needs no download. The grey judge is a `LinearJudge` on
`GreyFeatures`.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

BATCH = 64
WIDTHS = (16, 32, 64, 96)
GREY_NETWORK = "facebook/dinov2-small"
LUMA = (0.299, 0.587, 0.114)
IMAGENET_MEAN, IMAGENET_STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


class Judge(nn.Module):
    """A convolutional classifier of (N, 3, H, W) pictures in [-1, 1]."""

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


class GreyFeatures:
    """The class token of a pretrained vision transformer, on grey pictures of 224 pixels."""

    def __init__(self, name: str = GREY_NETWORK, bf16: bool = False) -> None:
        from transformers import AutoModel  # slow to import, and only this judge needs it

        self.dtype = torch.bfloat16 if bf16 else torch.float32
        self.network = AutoModel.from_pretrained(name).to(self.dtype).eval()

    @torch.no_grad()
    def __call__(self, pictures: Tensor) -> Tensor:
        """(N, 3, H, W) in [-1, 1] -> (N, D)."""
        luma, mean, std = torch.tensor([LUMA, IMAGENET_MEAN, IMAGENET_STD])[..., None, None]
        tokens = []
        for batch in pictures.split(4):
            grey = ((batch + 1) / 2 * luma).sum(1, keepdim=True)
            grey = F.interpolate(grey, (224, 224), mode="bicubic", antialias=True)
            output = self.network(((grey - mean) / std).to(self.dtype))
            tokens.append(output.last_hidden_state[:, 0].float())
        return torch.cat(tokens)


class LinearJudge:
    """Logistic regression on standardised features, with scikit-learn's default penalty."""

    def __init__(self, features: Tensor, labels: Tensor) -> None:
        self.mean, self.std = features.mean(0), features.std(0, correction=0) + 1e-6
        inputs, classes = (features - self.mean) / self.std, int(labels.max()) + 1
        self.weight = torch.zeros(inputs.shape[1], classes, requires_grad=True)
        self.bias = torch.zeros(classes, requires_grad=True)
        balance = len(labels) / (classes * labels.bincount().clamp(min=1))
        optimiser = torch.optim.LBFGS(
            [self.weight, self.bias], max_iter=300, line_search_fn="strong_wolfe"
        )

        def loss() -> Tensor:
            optimiser.zero_grad()
            logits = inputs @ self.weight + self.bias
            total = F.cross_entropy(logits, labels, balance, reduction="sum")
            total = (total + self.weight.square().sum() / 2) / len(labels)
            total.backward()
            return total

        optimiser.step(loss)

    def predict(self, features: Tensor) -> Tensor:
        """The most likely class of each row: (N,)."""
        return ((features - self.mean) / self.std @ self.weight + self.bias).argmax(1)


def source_is_nearest(outputs: Tensor, candidates: Tensor, sources: Tensor) -> Tensor:
    """Whether each output's most similar candidate, by cosine, is its source: (N,).

    `outputs` is (N, D), `candidates` (M, D), and `sources` (N,) holds rows of `candidates`.
    """
    return (F.normalize(outputs) @ F.normalize(candidates).T).argmax(1) == sources
