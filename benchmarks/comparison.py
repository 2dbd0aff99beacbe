"""Time ``compare`` in thin SVDs of its data, and on either side of 2,048 columns.

python benchmarks/comparison.py [--embeddings]    # real sentence embeddings in place of a cloud
"""

import argparse
from functools import partial

import numpy as np
from samples import cloud
from timing import best_time, print_table

from geomstats_pns import compare


def in_thin_svds(points: np.ndarray) -> dict[str, object]:
    seconds = best_time(partial(compare, points))
    svd = best_time(partial(np.linalg.svd, points, full_matrices=False), at_least=3)
    size = f"{points.shape[0]} x {points.shape[1]} {points.dtype}"
    return {"data": size, "seconds": seconds, "thin SVDs": seconds / svd}


def across_the_limit() -> dict[str, object]:
    below, above = (best_time(partial(compare, cloud(50, width))) for width in (2048, 2049))
    return {"50 x 2048, seconds": below, "50 x 2049": above, "ratio": below / above}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--embeddings", action="store_true")
    if parser.parse_args().embeddings:
        from embeddings import sentence_embeddings

        tall = sentence_embeddings(6000)
    else:
        tall = cloud(6000, 384)
    print_table([in_thin_svds(tall.astype(np.float64))])
    print_table([across_the_limit()])
