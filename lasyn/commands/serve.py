"""`lasyn serve`."""

from dataclasses import dataclass

from tyro.conf import Positional, UseAppendAction

from lasyn.commands.loading import DraftFlags
from lasyn.errors import InputError
from lasyn.memory import bound_kernel_caches
from lasyn.server.limits import Limits


@dataclass(frozen=True)
class Serve(Limits, DraftFlags):
    """Serve models as a JSON API, which LibreTranslate's clients can use, and a page to try."""

    models: Positional[list[str]]
    """Models' folders, or shipped ones such as t5-small-en-de."""
    host: str = "127.0.0.1"
    """0.0.0.0 lets other machines in. There is no authentication."""
    port: int = 8000
    """0 takes any free port."""
    allow_origin: UseAppendAction[tuple[str, ...]] = ()
    """A web origin, or *, whose pages may call the API."""

    def run(self) -> None:
        if not self.models:
            raise InputError("name a model to serve, such as t5-small-en-de")
        if self.language_file and len(set(self.models)) > 1:
            raise InputError("--language-file defines one model's controls; serve that one alone")
        bound_kernel_caches()
        from lasyn.server.app import create_app
        from lasyn.server.catalogue import Served
        from lasyn.server.running import listen, serve

        with listen(self.host, self.port) as socket:  # a busy port is refused before the wait
            names = dict.fromkeys(self.models)
            served = [Served(name, self.open(name), *self.commands(name)) for name in names]
            for each in served:
                each.warm_up()
            app = create_app(served, self, self.allow_origin)
            host = f"[{self.host}]" if ":" in self.host else self.host
            print(f"Serving on http://{host}:{socket.getsockname()[1]} (Ctrl+C stops)", flush=True)
            serve(app, socket)
