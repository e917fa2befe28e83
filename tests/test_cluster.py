import os
import signal
from itertools import chain

import pytest

from laser_hf import Extractor, iter_sources, load_model
from laser_hf.cluster import extract_on_ray

ray = pytest.importorskip("ray")
psutil = pytest.importorskip("psutil")


@pytest.fixture
def local_ray(monkeypatch):
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    # Ray lowers its workers' priority, and they would starve on a busy machine.
    monkeypatch.setenv("RAY_worker_niceness", "0")
    ray.init(
        address="local", num_cpus=2, include_dashboard=False, object_store_memory=10**8, _node_ip_address="127.0.0.1"
    )
    yield
    ray.shutdown()


def test_ray_gives_the_records_of_one_process_although_a_worker_dies(
    local_ray, model_folder, page_file, scans, tmp_path
):
    (tmp_path / "many.jsonl").write_text(f"{page_file.read_text() * 12}not a page\n")
    documents = [tmp_path / "many.jsonl", scans[0]]
    records = extract_on_ray(model_folder, iter_sources(documents))
    first = next(records)
    workers = [child for child in psutil.Process().children(recursive=True) if "MapWorker" in " ".join(child.cmdline())]
    os.kill(workers[0].pid, signal.SIGKILL)
    assert [*chain([first], records)] == [*Extractor(*load_model(model_folder)).run(iter_sources(documents))]
