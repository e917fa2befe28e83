from itertools import chain

import pytest
import torch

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
    # A worker has one thread, and the last digits of a sum depend on how it is shared out.
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)
    ray.shutdown()


def test_ray_gives_the_records_of_one_process_although_a_worker_dies(
    local_ray, model_folder, page_file, scans, tmp_path
):
    (tmp_path / "many.jsonl").write_text(f"{page_file.read_text() * 12}not a page\n")
    documents = [tmp_path / "many.jsonl", scans[0]]
    records = extract_on_ray(model_folder, iter_sources(documents))
    first = next(records)
    children = psutil.Process().children(recursive=True)
    ours = (process for process in psutil.process_iter(["cmdline"]) if process in children)
    next(process for process in ours if "MapWorker" in " ".join(process.info["cmdline"] or ())).kill()
    assert [*chain([first], records)] == [*Extractor(*load_model(model_folder)).run(iter_sources(documents))]
