"""How many of a sentence's nearest neighbours survive a reduction by PCA, and by PNS.

Needs ``pip install sentence-transformers``.
"""

import numpy as np
from embeddings import sentence_embeddings
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import normalize

from geomstats_pns import PCA, PNS

N_ROWS, N_QUERIES, N_NEIGHBOURS, N_COMPONENTS = 6000, 1000, 10, 50


def neighbours(rows: np.ndarray) -> np.ndarray:
    """Return the nearest of the other rows to each of the first ``N_QUERIES``."""
    search = NearestNeighbors(n_neighbors=N_NEIGHBOURS).fit(rows[N_QUERIES:])
    return search.kneighbors(rows[:N_QUERIES], return_distance=False)


def main() -> None:
    """Print the share of the true neighbours of held-out queries that each reduction finds."""
    rows = sentence_embeddings(N_ROWS)
    truth = neighbours(rows)
    for method in (PCA, PNS):
        model = method(n_components=N_COMPONENTS).fit(rows[N_QUERIES:])
        scores = model.transform(rows)
        reduced = {"scores": scores, "reconstructions": normalize(model.inverse_transform(scores))}
        for name, each in reduced.items():
            recall = (neighbours(each)[:, :, None] == truth[:, None]).any(axis=2).mean()
            print(f"{method.__name__} {name}: {recall:.1%}")


if __name__ == "__main__":
    main()
