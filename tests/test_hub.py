import json
import os
import shutil
import threading

import pytest
from parts import python
from stand_in_hub import Hub

PUSH_AND_LOAD = """
import json, sys
from transformers import AutoModel, pipeline
import laser_hf
from laser_cli.main import main

plain, calibrated, page = sys.argv[1:]
page = json.loads(page)
model, processor = laser_hf.load_model(plain)
model.push_to_hub("org/laser-funsd")
first = processor.push_to_hub("org/laser-funsd").oid
pipeline("document-ner", model=calibrated).push_to_hub("org/laser-funsd")
assert main(["push", calibrated, "org/secret"]) == 0
assert main(["push", calibrated, "org/laser-funsd"]) == 2

assert isinstance(AutoModel.from_pretrained("org/laser-funsd"), laser_hf.LaserForGenerativeNER)
pinned = pipeline("document-ner", model="org/laser-funsd", revision=first)
assert pinned(page) == pipeline("document-ner", model=plain)(page)
for name in ("org/laser-funsd", "org/secret"):
    assert (found := pipeline("document-ner", model=name)(page)) == pipeline("document-ner", model=calibrated)(page)
print(json.dumps(found))
"""
OFFLINE = """
import json, sys
import laser_hf
from transformers import pipeline
print(json.dumps(pipeline("document-ner", model="org/laser-funsd")(json.loads(sys.argv[1]))))
"""


@pytest.fixture
def hub():
    with Hub() as server:
        threading.Thread(target=server.serve_forever).start()
        yield server
        server.shutdown()


def test_a_pushed_model_loads_by_name_by_revision_and_offline(hub, model_folder, calibrated_folder, pages, tmp_path):
    shutil.copytree(calibrated_folder, calibrated := tmp_path / "model")
    (calibrated / "results.csv").write_text("private")
    settings = os.environ | {
        "HF_ENDPOINT": hub.address,
        "HF_HOME": str(tmp_path / "home"),
        "HF_TOKEN": "hf_stand_in",
        "HF_HUB_DISABLE_XET": "1",
    }
    page = json.dumps(pages[0].to_dict())
    online = python(PUSH_AND_LOAD, model_folder, calibrated, page, env=settings | {"HF_HUB_OFFLINE": "0"}).splitlines()[
        -1
    ]
    assert '"accepted": true' in online
    assert python(OFFLINE, page, env=settings | {"HF_HUB_OFFLINE": "1"}).strip() == online
    assert hub.private == {"org/laser-funsd": False, "org/secret": True}
    for commits in hub.commits.values():
        files = [*commits.values()][-1]
        assert b"certified" in files["README.md"]
        assert "results.csv" not in files
        assert not any(b"hf_stand_in" in content for content in files.values())
