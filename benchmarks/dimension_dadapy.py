"""DADApy's side of ``dimension.py``, which runs it in DADApy's own environment.

Usage: ``python dimension_dadapy.py JOB POINTS.npy``. Prints the time and the estimates as JSON.
"""

import json
import sys

import numpy as np
from dadapy import IdEstimation
from timing import best_time

JOBS = {
    "TwoNN": lambda X: IdEstimation(X).compute_id_2NN()[:1],
    # By default DADApy finds 100 neighbours, where TwoNN needs two.
    "TwoNN, peer at maxk=2": lambda X: IdEstimation(X, maxk=2).compute_id_2NN()[:1],
    "Gride": lambda X: IdEstimation(X).return_id_scaling_gride(range_max=2048)[0],
    "decimation": lambda X: IdEstimation(X).return_id_scaling_2NN(n_min=10)[0][:1],
}

if __name__ == "__main__":
    job, points = JOBS[sys.argv[1]], np.load(sys.argv[2])
    results = []
    seconds = best_time(lambda: results.append(job(points)))
    print(json.dumps({"seconds": seconds, "dimensions": [float(value) for value in results[0]]}))
