import struct
import zlib

import numpy as np
import pytest
import scipy.io

from ldgpu.core.errors import InputError
from ldgpu.io.containers import open_tree


def whole(node):
    return node.array().read((slice(None),) * node.array().ndim)


@pytest.mark.parametrize("compressed", [False, True])
def test_what_scipy_writes_comes_back(tmp_path, compressed):
    rng = np.random.default_rng(0)
    arrays = {t: (100 * rng.random((3, 4, 2))).astype(t) for t in ("f8", "f4", "i1", "u2", "i8")}
    arrays |= {"z": rng.random((300, 200)) + 1j, "tiny": np.uint8([[7]])}
    records = np.array([(1.0, "a"), (2.0, "b")], [("x", "O"), ("label", "O")])
    others = {"s": {"inner": arrays, "none": []}, "records": records, "text": "words"}
    scipy.io.savemat(tmp_path / "a.mat", arrays | others, do_compression=compressed)
    with open_tree(tmp_path / "a.mat") as root:
        for name, array in arrays.items():
            np.testing.assert_array_equal(whole(root[name]), array, strict=True)
            np.testing.assert_array_equal(whole(root[f"s/inner/{name}"]), array, strict=True)
        assert root.number("records/2/x") == 2
        assert "s/none" not in root


def by_hand(path, order, shape, deflated=False):
    """A double array that is packed as two int16, as MATLAB packs whole numbers."""
    body = struct.pack(f"{order}4I", 6, 8, 6, 0) + struct.pack(f"{order}2I2i", 5, 8, *shape)
    body += struct.pack(f"{order}I4s", 1 << 16 | 1, b"c")
    body += struct.pack(f"{order}I2h", 4 << 16 | 3, 1480, -2)
    variable = struct.pack(f"{order}2I", 14, len(body)) + body
    if deflated:
        packed = zlib.compress(variable)
        variable = struct.pack(f"{order}2I", 15, len(packed)) + packed
    path.write_bytes(b"MATLAB 5.0".ljust(124) + struct.pack(f"{order}2H", 256, 0x4D49) + variable)
    return path


@pytest.mark.parametrize("order", "<>")
def test_doubles_that_are_packed_as_integers_are_doubles_in_either_byte_order(tmp_path, order):
    with open_tree(by_hand(tmp_path / "a.mat", order, (1, 2), deflated=True)) as root:
        np.testing.assert_array_equal(whole(root["c"]), [[1480.0, -2.0]], strict=True)


@pytest.mark.parametrize("shape", [(2**31 - 1, 2**31 - 1), (1000, 1000), (-1, 2)])
def test_a_shape_that_the_bytes_do_not_fill_is_refused(tmp_path, shape):
    path = by_hand(tmp_path / "a.mat", "<", shape)
    with pytest.raises(InputError, match="damaged"), open_tree(path) as root:
        whole(root["c"])
