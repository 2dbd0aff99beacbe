import subprocess
import sys
from types import SimpleNamespace

import pytest

from geomstats_pns import backend
from geomstats_pns.backend import memory
from geomstats_pns.validation import check_memory


@pytest.mark.parametrize(
    "files",
    [
        {
            "cgroup": "0::/job/step",
            "job/step/memory.max": "max",
            "job/step/memory.current": "100",
            "job/memory.max": "9000",
            "job/memory.current": "5000",
            "job/memory.stat": "anon 4000\nactive_file 400\ninactive_file 600",
        },
        {
            "cgroup": "4:memory:/hidden/from/the/container\n3:cpu,cpuacct:/",
            "memory/memory.limit_in_bytes": "9000",
            "memory/memory.usage_in_bytes": "5000",
            "memory/memory.stat": "total_rss 4000\ntotal_inactive_file 1000",
        },
    ],
)
def test_a_container_leaves_its_limit_less_what_it_cannot_give_back(files, tmp_path, monkeypatch):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    monkeypatch.setattr(memory, "_MEMBERSHIP", tmp_path / "cgroup")
    monkeypatch.setattr(memory, "_CGROUPS", tmp_path)
    assert memory.free_on_host() == 5000
    with pytest.raises(MemoryError, match="This job needs"):
        check_memory(2**28, "This job", "")


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces these limits")
@pytest.mark.parametrize(("resource", "used"), [("RLIMIT_AS", "vms"), ("RLIMIT_DATA", "data")])
def test_a_process_limit_counts(resource, used):
    script = (
        "import psutil, resource; from geomstats_pns.backend import free_bytes;"
        f"limit = psutil.Process().memory_info().{used} + 2**28;"
        f"resource.setrlimit(resource.{resource}, (limit, limit)); print(free_bytes())"
    )
    assert 2**27 < int(subprocess.check_output([sys.executable, "-c", script])) <= 2**28


def test_each_kind_of_device_is_asked_for_its_own_memory(torch, monkeypatch):
    monkeypatch.setattr(backend.memory, "is_on_gpu", lambda array: True)
    monkeypatch.setattr(memory, "free_on_host", lambda: 7)
    for name, answer in [
        ("mem_get_info", (100, 0)),
        ("memory_reserved", 30),
        ("memory_allocated", 10),
    ]:
        monkeypatch.setattr(torch.xpu, name, lambda device, answer=answer: answer)
    assert backend.free_bytes(SimpleNamespace(device=torch.device("xpu"))) == 120
    assert backend.free_bytes(SimpleNamespace(device=torch.device("mps"))) == 7
