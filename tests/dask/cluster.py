"""Two workers and a scheduler in plain Python, as on other machines, until standard input ends."""

import sys

from distributed import LocalCluster

if __name__ == "__main__":
    settings = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **settings) as cluster:
        print(cluster.scheduler_address, flush=True)
        sys.stdin.read()
