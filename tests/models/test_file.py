import copy
import hashlib
import json
import os
import pickle
import subprocess
import sys
import tracemalloc
import zlib
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal, assert_series_equal
from sklearn.base import clone

from creditrs import InputError, RatingModel, load
from creditrs.models.file import container
from creditrs.models.file.types import ALIASES, TYPES, Stored
from creditrs.models.file.values import ValueReader, ValueWriter
from creditrs.models.scoring.table import score_table
from saved_models.make import KINDS, fit, fitted, panel

SAVED = sorted(Path(__file__).parents[1].glob("saved_models/*/*.creditrs"))


@pytest.fixture
def path(tmp_path):
    fitted("rating").save(tmp_path / "model.creditrs")
    return tmp_path / "model.creditrs"


@pytest.mark.parametrize("kind", KINDS)
def test_a_reloaded_model_is_the_same(kind, path):
    model, frame = fitted(kind), panel()
    model.save(path)
    first, loaded = path.read_bytes(), load(path)
    assert type(loaded) is type(model)
    assert loaded.get_params() == model.get_params()
    assert_series_equal(loaded.predict(frame), model.predict(frame))
    assert_frame_equal(loaded.explain(frame), model.explain(frame), check_exact=True)
    loaded.save(path)
    assert path.read_bytes() == first


def test_a_new_process_predicts_every_bit_without_unpickling(tmp_path):
    panel().to_parquet(tmp_path / "rows.parquet")
    for kind in KINDS:
        fitted(kind).save(tmp_path / f"{kind}.creditrs")
    script = """
import pathlib, sys, creditrs, numpy, pandas
def refuse(event, arguments):
    assert event != "pickle.find_class"
sys.addaudithook(refuse)
folder = pathlib.Path(sys.argv[1])
rows = pandas.read_parquet(folder / "rows.parquet")
for path in folder.glob("*.creditrs"):
    numpy.save(path, creditrs.load(path).predict_proba(rows))
"""
    subprocess.run([sys.executable, "-c", script, tmp_path], check=True)
    for kind in KINDS:
        found = np.load(tmp_path / f"{kind}.creditrs.npy")
        assert_array_equal(found, fitted(kind).predict_proba(panel()))


@pytest.mark.parametrize("saved", SAVED, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_files_of_every_release_still_predict_the_same(saved, tmp_path):
    rows, again = pd.read_csv(saved.with_name("rows.csv")), tmp_path / "again.creditrs"
    load(saved).save(again)
    expected = np.loadtxt(saved.with_suffix(".csv"), delimiter=",")
    for file in (saved, again):
        assert_allclose(load(file).predict_proba(rows), expected, atol=1e-8)


def test_every_stored_type_is_in_some_saved_file():
    documents = [container.read_parts(saved)[0] for saved in SAVED]
    priced = fit("change", panel().assign(share_return=panel().iloc[:, -1]))
    models = [*map(fitted, KINDS), *map(load, SAVED), priced]
    text = json.dumps([documents, [ValueWriter().encode(model) for model in models]])
    assert [name for name in TYPES | ALIASES if f'{{"{name}": {{' not in text] == []


def test_an_earlier_type_is_read_through_its_alias_with_defaults(monkeypatch):
    renamed = {"slopes": "weights", "errors": None}
    former = Stored(TYPES["linear"].home, "weights bias", "", {"bias": 0.5}, renamed)
    monkeypatch.setitem(ALIASES, "line", former)
    writer = ValueWriter()
    line = {"errors": writer.encode(np.zeros(3)), "slopes": writer.encode(np.array([2.0, 3.0]))}
    linear = ValueReader(memoryview(b"".join(writer.arrays))).decode({"line": line})
    assert linear(np.array([[1.0, 10.0]])) == [32.5]


def test_values_come_back_with_their_type_and_layout():
    plain = [None, True, 2**70, -0.0, np.inf, "naïve\ud800", (1, (2,)), {3: [], ("a", 1): {}}]
    arrays = [np.eye(2, 3, order="F"), np.arange(9, dtype=">i2")[::2], np.empty((0, 4), bool)]
    writer = ValueWriter()
    text = json.dumps(writer.encode([plain, arrays]), allow_nan=False)
    found, again = ValueReader(memoryview(b"".join(writer.arrays))).decode(json.loads(text))
    assert repr(found) == repr(plain)
    assert again[0].flags.f_contiguous
    for ours, theirs in zip(again, arrays, strict=True):
        assert_array_equal(ours, theirs)
        assert ours.dtype.name == theirs.dtype.name


def test_odd_names_and_parameters_are_saved(path):
    frame = panel().set_axis(["firm", "date", "行业", "rating", 0, 1.5, "=a", ("b", 1)], axis=1)
    model = RatingModel(
        "firm",
        "date",
        np.array(["A-", "BB"]),
        {0: np.int8(-1)},
        np.random.RandomState(0),
        n_estimators=4,
    )
    model.fit(frame, frame["rating"]).save(path)
    assert_array_equal(load(path).predict_proba(frame), model.predict_proba(frame))
    assert clone(load(path)).fit(frame, frame["rating"]).inputs_ == model.inputs_


def test_no_firm_is_named_in_a_file(path):
    text = json.dumps(container.read_parts(path)[0])
    assert not any(str(firm) in text for firm in panel()["firm"].unique())


def test_what_cannot_be_saved_is_refused(path):
    model = copy.copy(fitted("majority"))
    with pytest.raises(ValueError, match="not fitted"):
        clone(model).save(path)
    model.note_ = "reviewed"
    with pytest.raises(InputError, match="no place for note_"):
        model.save(path)
    with pytest.raises(InputError, match="cannot hold a function"):
        copy.copy(fitted("majority")).set_params(scale=lambda: 0).save(path)


def test_a_full_disk_leaves_the_earlier_file(path, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    before = path.read_bytes()
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        fitted("majority").save(path)
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize("content", [b"", b"firm,rating\n", b"PK\3\4" * 20, pickle.dumps(KINDS)])
def test_a_foreign_file_is_named_as_such(path, content):
    path.write_bytes(content)
    with pytest.raises(InputError, match=r"model\.creditrs is not a creditrs model"):
        load(path)


@pytest.mark.parametrize(
    ("field", "value", "cause"),
    [(1, 4, "newer release"), (2, 2**31, "too large"), (3, 2**60, "too large"), (3, 9, "damaged")],
)
def test_a_header_past_our_limits_is_refused(path, field, value, cause):
    content = path.read_bytes()
    header = list(container.HEADER.unpack_from(content))
    header[field] = value
    path.write_bytes(container.HEADER.pack(*header) + content[container.HEADER.size :])
    with pytest.raises(InputError, match=cause):
        load(path)


@pytest.mark.parametrize("name", ["next-year's-model", "os:system"])
def test_only_listed_types_are_built(path, name):
    container.write_parts(path, {"model": {name: {}}}, [])
    with pytest.raises(InputError, match="newer release"):
        load(path)


def test_a_block_that_unpacks_past_its_stated_size_is_not_unpacked(path):
    block = zlib.compress(bytes(50_000_000), level=1)
    header = container.HEADER.pack(container.MAGIC, 1, 10, 10, hashlib.sha256(block).digest())
    path.write_bytes(header + block)
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match="not of the stated size"):
            load(path)
        assert tracemalloc.get_traced_memory()[1] < 5_000_000
    finally:
        tracemalloc.stop()


def test_every_flipped_bit_and_changed_length_is_caught(path):
    content, rng = path.read_bytes(), np.random.default_rng(0)
    damaged = [content + b"\0", content.replace(b"\n", b"\r\n")]
    for place in [*range(container.HEADER.size + 4), *rng.integers(len(content), size=100)]:
        flipped = bytearray(content)
        flipped[place] ^= 1 << int(rng.integers(8))
        damaged += [flipped, content[:place]]
    for bad in damaged:
        path.write_bytes(bad)
        with pytest.raises(InputError, match=r"damaged|newer"):
            load(path)


def slots(node):
    for key, child in node.items() if isinstance(node, dict) else enumerate(node):
        yield node, key
        if isinstance(child, dict | list):
            yield from slots(child)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", KINDS)
def test_wrong_content_under_a_right_checksum_is_refused_or_harmless(kind, path):
    fitted(kind).save(path)
    original, arrays = container.read_parts(path)
    rng, refused = np.random.default_rng(0), 0
    odd = [None, -1, 0, 2**40, 1e308, "x", [], [[]], {"float": "nan"}, {"array": ["O", [1], "C"]}]
    for trial in range(12):
        document, numbers = copy.deepcopy(original), np.array(arrays)
        if trial % 2:
            places = list(slots(document["model"]))
            node, key = places[rng.integers(len(places))]
            node[key] = odd[rng.integers(len(odd))]
        else:
            numbers[rng.integers(len(numbers), size=20)] = rng.integers(256, size=20)
        container.write_parts(path, document, [numbers.tobytes()])
        try:
            model = load(path)
        except InputError:
            refused += 1
            continue
        # Wrong numbers may fail later, but not by a panic, which is no Exception.
        with suppress(Exception):
            score_table(model, panel()[:9], reasons=1)
    assert refused
