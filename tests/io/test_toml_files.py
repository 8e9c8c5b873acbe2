import pytest

from ldgpu.core.errors import InputError
from ldgpu.io.toml_files import read_toml, with_settings


def test_a_file_from_windows_reads_like_any_other(tmp_path):
    (tmp_path / "a.toml").write_bytes('\ufeffname = "é"\r\n[probe]\r\nelements = 3\r\n'.encode())
    assert read_toml(tmp_path / "a.toml") == {"name": "é", "probe": {"elements": 3}}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"pich = 1", "a.toml.*'pich'.*mean 'pitch'"),
        (b"\npitch = 0.3 mm", "line 2.*quotes"),
        ("pitch = 1".encode("utf-16"), "UTF-8"),
        (b"pitch = " + b"[" * 5000, "a.toml"),
    ],
    ids=["key", "quotes", "encoding", "nesting"],
)
def test_a_mistake_is_named(tmp_path, content, message):
    (tmp_path / "a.toml").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_toml(tmp_path / "a.toml", ["pitch"])


def test_settings_change_a_file_or_stand_alone(tmp_path):
    (tmp_path / "a.toml").write_text('[probe]\nelements = 3\npitch = "1mm"')
    changed = with_settings(tmp_path / "a.toml", ["probe.pitch=0.3mm", "decimation = 4"])
    assert changed == {"probe": {"elements": 3, "pitch": "0.3mm"}, "decimation": 4}
    with pytest.raises(InputError, match="setting"):
        with_settings(None, ["probe=3", "probe.pitch=1mm"])
