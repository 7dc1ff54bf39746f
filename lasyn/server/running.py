"""Listening, and serving until a signal comes."""

import socket

import uvicorn
from fastapi import FastAPI

from lasyn.errors import InputError

PATIENCE = 2  # seconds, for clients that do not read their last answers


class Server(uvicorn.Server):
    """uvicorn's own would wait for every request under way."""

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        service = self.config.app.state.service  # type: ignore[union-attr]
        service.deadlines.expire_all()
        await super().shutdown(sockets)
        service.close()  # after a second Ctrl+C, uvicorn skips the application's own ending


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except (OSError, OverflowError) as error:
        raise InputError(f"cannot listen on --host {host} --port {port}: {error}") from error
    # Connections inherit this. Without it, each answer on a kept connection is 40 ms late.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def serve(app: FastAPI, listener: socket.socket) -> None:
    config = uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=PATIENCE)
    Server(config).run([listener])
