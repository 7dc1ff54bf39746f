"""From folders to a trained run: `train`, and OST's `adapt`."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from imagetrans import runs
from imagetrans.data import datasets
from imagetrans.data.pictures import StrPath, find_pictures
from imagetrans.errors import ImagetransError
from imagetrans.files import require_room
from imagetrans.methods import spec_of
from imagetrans.methods.base import Method
from imagetrans.methods.cdgan.config import CDGANConfig
from imagetrans.methods.ost.config import OSTConfig
from imagetrans.settings import Training, flag, with_settings
from imagetrans.training import configure
from imagetrans.training.inherit import inherit
from imagetrans.training.loop import fit

log = logging.getLogger("imagetrans")


def train(
    method: str,
    data: StrPath,
    out: StrPath,
    *,
    preset: str | None = None,
    domains: Sequence[str] = (),
    attributes: StrPath | None = None,
    init_from: StrPath | None = None,
    **settings: Any,
) -> Path:
    """Train `cdgan`, `cyclegan` or phase I of `ost`, or resume it. Returns the run folder.

    `settings` are the command's flags, such as `steps=1000` or `stop_after=200`.
    """
    data, out = Path(data), Path(out)
    runtime, settings = configure.split_runtime(settings)
    spec = spec_of(method)
    parent = find_parent(method, init_from, out) if init_from else None
    inherited = runs.read_run(parent).config if parent and preset is None else None
    # Bad settings are named before any picture is opened.
    with_settings(inherited or spec.preset(preset or spec.default_preset(settings)), settings)
    require_room(out)
    files = find_domains(method, data, domains, attributes)
    if parent and spec.domains is None:
        old = runs.read_run(parent)
        warn_of_dropped(old, files, str(init_from))
        if not domains:
            files, settings = keeping_focus(old, files, settings, runs.run_in(out), bool(inherited))
    if out.resolve().is_relative_to(data.resolve()) and not attributes:
        raise ImagetransError(f"{out} is inside {data}, so its samples would become training data")
    side = datasets.typical_side([path for paths in files.values() for path in paths])
    if inherited:
        # The length of the parent's run says nothing about this one's.
        steps = spec.preset("texture").steps if inherited.textured else inherited.steps
        config = configure.apply(replace(inherited, steps=steps, resolution=0), settings, side)
    else:
        earlier = runs.run_in(out)
        resumed = (
            earlier if earlier and earlier.method == method and not runtime.overwrite else None
        )
        config = configure.choose_config(method, preset, settings, side, resumed)
    configure.warn_unused(config, settings)
    run = runs.Run(method, config, list(files), str(data.resolve()), "")
    configure.require_memory(run)
    networks = run.build()
    if parent:
        inherit(run, networks, parent)
        run = replace(run, start=datasets.fingerprint([p.detach() for p in networks.parameters()]))
    pictures = networks.select([datasets.decode(p, config.load_size)[0] for p in files.values()])
    fit(replace(run, fingerprint=datasets.fingerprint(pictures)), networks, pictures, runtime, out)
    return out


def warn_of_dropped(parent: runs.Run, files: dict[str, list[Path]], name: str) -> None:
    if dropped := [domain for domain in parent.domains if domain not in files]:
        log.warning(
            "the new run will not have %s, which --data lacks; to keep them, use "
            "`imagetrans add %s PICTURES --name NAME --out DIR`",
            ", ".join(dropped),
            name,
        )


def keeping_focus(
    parent: runs.Run,
    files: dict[str, list[Path]],
    settings: dict[str, Any],
    earlier: runs.Run | None,
    inherits: bool,
) -> tuple[dict[str, list[Path]], dict[str, Any]]:
    """Domains and settings under which --focus, which is on the first domain, does not move."""
    first = parent.domains[0]
    focus = settings.get("focus", vars(parent.config).get("focus") if inherits else None)
    begun = earlier.config if earlier and earlier.start and earlier.domains == list(files) else None
    if not focus or (isinstance(begun, CDGANConfig) and begun.focus == focus):
        return files, settings  # a run that began in another order resumes in it
    if first in files:
        return {first: files[first]} | files, settings
    if "focus" not in settings:
        log.warning("--focus was on %s, which --data lacks; all domains now count alike", first)
    return files, {"focus": 0.0} | settings


def find_parent(method: str, init_from: StrPath, out: Path) -> Path:
    """The folder of the run that --init-from names."""
    folder = runs.locate(init_from)
    parent = runs.read_run(folder)
    if parent.method != method or parent.adapt:
        kind = f"{parent.method} phase II" if parent.adapt else parent.method
        raise ImagetransError(f"--init-from {init_from}: its method is {kind}, not {method}")
    if parent.added:
        raise ImagetransError(f"--init-from {init_from}: start from the run before `add` made it")
    if folder.resolve().is_relative_to(out.resolve()):
        raise ImagetransError(f"--init-from {init_from} lies in --out; choose another --out")
    return folder


def find_domains(
    method: str, data: Path, chosen: Sequence[str], attributes: StrPath | None
) -> dict[str, list[Path]]:
    count = spec_of(method).domains
    if count == 1:
        if chosen or attributes:
            raise ImagetransError(
                f"{method} has one domain, --data: drop --domains and --attributes"
            )
        return datasets.single_domain(data)
    if attributes:
        files = datasets.attribute_domains(data, Path(attributes), chosen)
    else:
        files = datasets.folder_domains(data, chosen)
    if count and len(files) != count:
        wanted, found = "two" if count == 2 else count, ", ".join(files)
        raise ImagetransError(f"{method} takes {wanted} domains; pick --domains from {found}")
    return files


class PhaseOne:
    """A phase I run, opened to start phase II from."""

    def __init__(self, folder: Path, settings: dict[str, Any]) -> None:
        self.run, self.method = runs.load_method(folder)
        first = self.run.config
        if not isinstance(first, OSTConfig) or self.run.adapt:
            kind = "already adapted" if self.run.adapt else f"a {self.run.method} run"
            raise ImagetransError(f"{folder} is {kind}; adapt needs a run of `train ost`")
        if self.run.exported:
            raise ImagetransError(f"{folder} is an export or a snapshot; adapt needs the whole run")
        self.target = runs.load_tensors(folder / runs.TARGET)["pictures"]
        defaults = first.adapt_defaults()
        self.adapt = with_settings(defaults, {k: v for k, v in settings.items() if v is not None})
        for name in first.unused_in_phase_two():
            if getattr(self.adapt, name) != getattr(defaults, name):
                raise ImagetransError(f"{flag(name)} needs a run of the paper's networks")
        self.config = self.phase_two_config(first)

    def phase_two_config(self, first: OSTConfig) -> Training:
        adapt = self.adapt
        assert adapt.steps and adapt.batch and adapt.lr
        config = replace(first, steps=adapt.steps, seed=adapt.seed, batch=adapt.batch, average=0.0)
        config = replace(config, lr=adapt.lr, critic_lr=adapt.lr)
        # Muon gets a texture run there in a minute. At phase I's rate, one example gives artefacts.
        config = replace(config, muon=5 * adapt.lr if first.textured and first.muon else 0.0)
        return config if adapt.augment else replace(config, flip=False, rotate=0.0, shift=0.0)

    def start(self, examples: int) -> tuple[runs.Run, Method]:
        """Phase II's networks, holding phase I's weights."""
        run = replace(self.run, config=self.config, adapt=self.adapt, examples=examples)
        method, learned = run.build(), self.method.tensors()
        runs.fill({n: t for n, t in method.tensors().items() if n in learned}, learned, Path())
        return run, method


def adapt(run: StrPath, images: StrPath | Iterable[StrPath], out: StrPath, **settings: Any) -> Path:
    """OST's phase II on one source picture or several, or resume it. Returns the new run folder."""
    runtime, settings = configure.split_runtime(settings)
    first = PhaseOne(Path(run), settings)
    if runtime.overwrite and Path(out).resolve() == Path(run).resolve():
        raise ImagetransError(f"{out} is the run to adapt; choose another --out")
    examples, _ = datasets.decode(list(find_pictures(images)), first.config.load_size)
    second, method = first.start(len(examples))
    weights = [tensor.detach() for tensor in first.method.tensors().values()]
    second = replace(second, fingerprint=datasets.fingerprint([examples, *weights]))
    fit(second, method, [first.target, examples], runtime, Path(out))
    return Path(out)
