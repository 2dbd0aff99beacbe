"""Writing and reading a model's file."""

import json
import math
import os
import secrets
import shutil
import zipfile
from importlib.metadata import version
from pathlib import Path
from typing import IO, Any, BinaryIO

import numpy as np
from sklearn.pipeline import Pipeline

from geomstats_pns.base import Estimator, adopt
from geomstats_pns.core.models import is_empty, record_of
from geomstats_pns.core.record import Record
from geomstats_pns.spaces import Adapter
from geomstats_pns.storage.migrations import VERSION, upgraded
from geomstats_pns.storage.spaces import largest_factor
from geomstats_pns.storage.values import (
    Encoder,
    UnknownClassError,
    class_named,
    decode,
    decode_each,
    is_saved,
)

FORMAT = "geomstats-pns"


def save(model: Any, path: str | os.PathLike[str]) -> None:
    """Write a fitted transformer, mean or pipeline to one ``.npz`` file, without pickle.

    The file appears whole or not at all. Every later release can load it, under either backend.

    Parameters
    ----------
    model : estimator
        A fitted transformer of this package, a pipeline of them, or a ``FrechetMean``.
    path : str or path
        Used as it is: no suffix is added. An existing file is replaced.

    Examples
    --------
    >>> import tempfile
    >>> from geomstats_pns import PNS, load, util
    >>> pns = PNS(n_components=1).fit(util.circular_data(random_state=0))
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save(pns, f"{folder}/pns.npz")
    ...     load(f"{folder}/pns.npz")
    PNS(n_components=1)
    """
    encoder = Encoder({})
    stamp = {"format": FORMAT, "version": VERSION, "release": version("geomstats-pns")}
    header = json.dumps(stamp | _describe(model, encoder)).encode()
    _write_atomically(Path(path), {"header": np.array(header)} | encoder.arrays)


def load(path: str | os.PathLike[str]) -> Any:
    """Read a model that :func:`save` wrote. No code in the file is run.

    Parameters
    ----------
    path : str or path

    Returns
    -------
    model : estimator
        Fitted, with the parameters and feature names that it had.

    Raises
    ------
    ValueError
        If the file is damaged, holds impossible values, is not a model's, or is in a newer
        format.

    Examples
    --------
    >>> import tempfile
    >>> from geomstats_pns import FrechetMean, save
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save(FrechetMean().fit([[1, 0], [0, 1]]), f"{folder}/mean.npz")
    ...     mean = load(f"{folder}/mean.npz")
    >>> [round(float(entry), 4) for entry in mean.estimate_]
    [0.7071, 0.7071]
    """
    with Path(path).open("rb") as file:
        try:
            header, arrays = _read(file)
            if header["version"] <= VERSION:
                return _build(upgraded(header, arrays), arrays)
        except MemoryError:
            raise
        except UnknownClassError as error:
            raise ValueError(
                f"{path} holds a {error}, which is no class of geomstats_pns. If it belongs to a "
                "kind of data of your own, pass that to geomstats_pns.spaces.register first. "
                "Otherwise the file is damaged, or was not written by geomstats_pns.save."
            ) from None
        # Damage shows as any of a dozen errors of zipfile, its codecs, NumPy and json.
        except Exception as error:
            raise ValueError(
                f"{path} is damaged, or was not written by geomstats_pns.save ({error!r}). "
                "Copy it again, or save the model again."
            ) from error
    raise ValueError(
        f"{path} is in format version {header['version']}, from geomstats-pns "
        f"{header.get('release')}, and this release reads up to version {VERSION}. "
        "Upgrade: pip install --upgrade geomstats-pns"
    )


def _describe(model: Any, encoder: Encoder) -> dict[str, Any]:
    if type(model) is Pipeline:
        steps = [
            [name, step if is_empty(step) else _describe(step, encoder)]
            for name, step in model.steps
        ]
        return {"estimator": "Pipeline", "steps": steps}
    name = type(model).__name__
    if not is_saved(model) and not isinstance(model, Adapter):
        raise TypeError(
            "save(model, path) takes a transformer, mean or detector of geomstats_pns, or a "
            f"pipeline of them; got {name}. Save other estimators with joblib or skops."
        )
    if isinstance(model, Adapter):
        encoder.encode(model)
    record, parameters = record_of(model), {}
    if record.geometry.runs_metric:
        raise TypeError(
            f"This {name} needs the metric of a geomstats manifold, which "
            "is code, and a file holds only numbers. Save it with pickle or joblib."
        )
    for key, value in model.get_params(deep=False).items():
        try:
            parameters[key] = encoder.encode(value)
        except TypeError as error:
            raise TypeError(f"{key} cannot be saved. {error}") from None
    encoded = encoder.encode(record)
    try:
        decode(encoded, encoder.arrays)
    except ValueError as error:
        raise ValueError(f"load would refuse this {name}, since {error}. Mend its map.") from None
    return {"estimator": name, "parameters": parameters, "record": encoded}


def _build(header: dict[str, Any], arrays: dict[str, np.ndarray]) -> Any:
    if header["estimator"] == "Pipeline":
        steps = [
            (name, step if is_empty(step) else _build(step, arrays))
            for name, step in header["steps"]
        ]
        return Pipeline(steps)
    kind, record = class_named(header["estimator"]), decode(header["record"], arrays)
    _check_parts(kind, record)
    # The arrays of the record vouch for the size of the spaces that are costly to build.
    if largest_factor(header["parameters"].get("space")) > record.geometry.width:
        raise ValueError("its space is larger than its fit")
    return adopt(kind(**decode_each(header["parameters"], arrays)), record)


def _check_parts(kind: type, record: Record) -> None:
    """Refuse a record that lacks what this class of estimator reads."""
    needs = {name for base in kind.__mro__ for name in vars(base).get("_needs", ())}
    if not record.n_samples or record.spheres is None:
        # Neither wrapped PCA nor a model that was trained in torch chose any levels.
        needs.discard("levels")
    if not issubclass(kind, Estimator) or any(getattr(record, name) is None for name in needs):
        raise ValueError(f"its record is not that of a {kind.__name__}")


def _read(file: BinaryIO) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    arrays = {}
    with zipfile.ZipFile(file) as archive:
        # Nothing is compressed, so a file cannot hold more than its own size.
        n_bytes = os.fstat(file.fileno()).st_size
        if sum(each.file_size for each in archive.infolist()) > n_bytes:
            raise ValueError("its entries are larger than the file")
        if (name := archive.testzip()) is not None:
            raise ValueError(f"{name} fails its checksum")
        for entry in archive.infolist():
            with archive.open(entry) as member:
                array = _read_array(member, entry.file_size, n_bytes)
            arrays[entry.filename.removesuffix(".npy")] = array
    header = json.loads(arrays.pop("header").item())
    if header["format"] != FORMAT:
        raise ValueError(f"the format is {header['format']}")
    return header, arrays


def _read_array(member: IO[bytes], entry_bytes: int, file_bytes: int) -> np.ndarray:
    """Read an entry, if the shape that it claims fits in its bytes."""
    np.lib.format.read_magic(member)
    shape, _, dtype = np.lib.format.read_array_header_1_0(member)
    # An empty array has no bytes of its own, so the file must vouch for its width.
    n_bytes = entry_bytes if all(shape) else file_bytes
    if math.prod(max(size, 1) for size in shape) * dtype.itemsize > n_bytes:
        raise ValueError(f"an entry is too short for its shape, {shape}")
    member.seek(0)
    array = np.lib.format.read_array(member, allow_pickle=False)
    return array.astype(dtype.newbyteorder("="), copy=False)


def _write_atomically(path: Path, arrays: dict[str, Any]) -> None:
    target = path.resolve()
    if not target.parent.is_dir():
        raise FileNotFoundError(f"The folder {path.parent} does not exist. Create it first.")
    if target.exists() and not target.is_file():
        raise ValueError(f"{path} is not a regular file. Pass the name of the file to write.")
    draft = target.with_name(f".{secrets.token_hex(8)}.tmp")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            np.savez(file, **arrays)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
