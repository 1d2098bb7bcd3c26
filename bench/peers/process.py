"""Gives each peer a process of its own, so that no other's threads are awake."""

import importlib
import multiprocessing
import os
from collections.abc import Callable, Iterator
from multiprocessing.connection import Connection
from typing import Any

PEERS = {"JAX": "with_jax", "PyTorch": "with_torch", "NumPy": "with_numpy"}
DEEP_PEERS = {"deep JAX": "deep_jax", "deep PyTorch": "deep_torch"}


def _serve(
    pipe: Connection, name: str, single: bool, work: Callable[..., Iterator[Any]], arguments: tuple[Any, ...]
) -> None:
    # JAX reads this when it is imported, and the PyTorch peers follow it.
    os.environ["JAX_ENABLE_X64"] = "0" if single else "1"
    for result in work(importlib.import_module(f"peers.{(PEERS | DEEP_PEERS)[name]}"), *arguments):
        pipe.send(result)


def results_of(
    name: str,
    work: Callable[..., Iterator[Any]],
    *arguments: Any,
    patience: float | None = None,
    single: bool = False,
) -> Iterator[Any]:
    """What `work(peer, *arguments)` yields. After the first, a wait of `patience` seconds ends it.

    With `single`, JAX and PyTorch are in float32, as they are by default.
    """
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe(duplex=False)
    process = context.Process(target=_serve, args=(theirs, name, single, work, arguments))
    process.start()
    theirs.close()
    try:
        yield ours.recv()
        while ours.poll(patience):
            yield ours.recv()
    except EOFError:
        process.join()
        if process.exitcode != 0:
            raise RuntimeError(f"{name} failed") from None
    finally:
        process.kill()
        process.join()
