"""From a trained torch layer back to an estimator."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from geomstats_pns.base import adopt
from geomstats_pns.core.models import copy_with_steps, record_of
from geomstats_pns.core.record import Record, Variances
from geomstats_pns.geometry.frames import SubsphereMap
from geomstats_pns.geometry.maps import Map
from geomstats_pns.geometry.nested import NestedSpheres
from geomstats_pns.learning.exact_pga import ExactPGA
from geomstats_pns.learning.pns import PNS
from geomstats_pns.learning.scikit_pns import PaperFrames


def from_torch(module: Any) -> Any:
    """Return a layer, as it is now, as a fitted estimator that saves and exports like any other.

    The estimator has seen no rows since the training. So its variances and shares are NaN,
    ``n_samples_`` is 0, ``levels_`` is empty, and it cannot ``sample``. A layer that has not
    changed keeps all of these. No layer keeps ``embedding_``.

    Parameters
    ----------
    module : torch.nn.Module
        A layer that :func:`to_torch` made, on any device and in any precision.

    Returns
    -------
    model : transformer or Pipeline
        Of the kind that the layer was made from, with a float64 copy of its numbers. A trained
        :class:`ExactPGA` comes back as :class:`PNS`, since its spheres need no longer be great.

    Examples
    --------
    >>> import pytest; torch = pytest.importorskip("torch")
    >>> from geomstats_pns import PNS, to_torch, util
    >>> points = torch.as_tensor(util.circular_data(random_state=0))
    >>> layer = to_torch(PNS(n_components=1).fit(points), trainable=True)
    >>> layer.reconstruction_error(points + 0.1).square().mean().backward()
    >>> torch.optim.SGD(layer.parameters(), lr=0.5).step()
    >>> trained = from_torch(layer)
    >>> trained
    PNS(n_components=1)
    >>> torch.allclose(trained.transform(points), layer(points))
    True
    """
    if not hasattr(module, "current_records"):
        raise TypeError(
            f"from_torch takes the layer that to_torch returned, not a {type(module).__name__}. "
            "Of a network that holds such a layer, pass the layer alone."
        )
    records: Iterator[Record | None] = iter(module.current_records())
    return copy_with_steps(module.source, lambda model: _with_record(model, next(records)))


def _with_record(model: Any, trained: Record | None) -> Any:
    if trained is None:
        return model
    if isinstance(model, ExactPGA):
        model = adopt(PNS(**model.get_params(deep=False)), record_of(model))
    fitted, last = record_of(model), trained.maps[-1]
    unknown = np.full(last.n_outputs, np.nan)
    has_frames = isinstance(model, PaperFrames)
    record = replace(
        trained,
        variances=Variances(of_scores=unknown, score_shares=unknown, noise=np.nan),
        spheres=_all_spheres(last, has_frames),
        embedding=fitted.embedding,
    )
    return adopt(model, record)


def _all_spheres(last: Map, up_to_the_top: bool) -> NestedSpheres | None:
    """Return the nested spheres that a last map implies. Those that it leaves open are great."""
    spheres = last.as_spheres() if isinstance(last, SubsphereMap) else last
    if not isinstance(spheres, NestedSpheres):
        return None
    spheres = spheres.up_to_the_top() if up_to_the_top else spheres
    return replace(spheres, n_scores=spheres.basis.shape[1] - 1)
