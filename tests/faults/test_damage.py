import random
import shutil
import sqlite3
from contextlib import closing

import pytest

from explorer import api
from explorer.errors import ExplorerError
from explorer.jobs.queue import Queue
from explorer.study.cache import cached
from explorer.surrogates import descent
from explorer.surrogates.storage import Shelf

pytestmark = pytest.mark.filterwarnings("ignore:The model .* cannot be used")


def cut(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2 - 3])


def overwrite(path):
    path.write_bytes(random.Random(0).randbytes(path.stat().st_size))


def flip(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 0x80
    path.write_bytes(content)


def empty(path):
    path.write_bytes(b"")


def remove(path):
    path.unlink()


DAMAGES = [cut, overwrite, flip, empty, remove]


@pytest.fixture
def models(ducted):
    """The names of a model, and of a newer one."""
    shelf = Shelf(ducted, ducted.study("duct"))
    return [(model := shelf.load()).name, shelf.publish(model).name]


@pytest.mark.parametrize("file", ["weights.safetensors", "model.json"])
@pytest.mark.parametrize("damage", DAMAGES)
def test_a_damaged_model_is_named_and_the_other_still_works(ducted, models, file, damage):
    sound, damaged = models
    damage(ducted.root / "models/duct" / damaged / file)
    with pytest.raises(ExplorerError, match=f"{damaged}/{file}"):
        api.load_model("duct", damaged)
    with pytest.warns(match=f"{damaged} cannot be used"):
        assert [*api.evaluate("duct")["models"]] == [sound]


@pytest.mark.parametrize("file", ["weights.safetensors", "model.json"])
def test_the_pages_name_a_damaged_model_and_rank_the_others(ducted, models, visit, file):
    sound, damaged = models
    cut(ducted.root / "models/duct" / damaged / file)
    visitor, query = visit(), f"study=duct&model={sound}"
    assert f"The model {damaged} cannot be used" in visitor.page("train", query)
    board = visitor.page("validate", f"{query}&part=leaderboard")
    assert board.count("16 runs, 10 folds") == 2  # one model, in the fields' and scalars' tables
    assert f"{damaged}/{file}" in visitor.page("explore", f"study=duct&model={damaged}")


@pytest.mark.parametrize("file", ["weights.safetensors", "model.json"])
def test_an_older_model_completes_others_but_never_answers_for_a_damaged_newest(ducted, file):
    older = api.train("duct", "mlp", options={"epochs": 1, "folds": 1}).rest.name
    newest = api.train("duct", options={"folds": 2}).name
    copy = shutil.copytree(ducted.root, ducted.root.with_name("copy"))  # as models stay in memory
    cut(copy / "models/duct" / newest / file)
    with pytest.raises(ExplorerError, match=f"{newest}/{file}"):
        api.load_model("duct", workspace=copy)
    assert api.load_model("duct", "mlp", workspace=copy).rest.name == older


@pytest.mark.parametrize("damage", DAMAGES)
def test_a_damaged_case_is_named_and_stops_only_what_reads_it(ducted, damage):
    damage(ducted.root / "studies/duct/cases/train-3.npz")
    with pytest.raises(ExplorerError, match=r"train-3\.npz"):
        api.train("duct")
    assert api.evaluate("duct")["n_test"] == 3


def test_a_damaged_case_shows_on_the_pages_and_can_be_trained_without(ducted, visit):
    cut(ducted.root / "studies/duct/cases/train-3.npz")
    remove(ducted.root / "studies/duct/cases/train-4.npz")
    cut(ducted.root / "studies/duct/cases/test-1.npz")
    visitor = visit()
    assert "test-1.npz" in visitor.page("validate", "study=duct&case=test-1")
    data = visitor.page("data", "study=duct")
    assert "lacks train-4.npz" in data and "2 changed" in data
    ducted.study("duct").decide_all({"train-3": "exclude", "train-4": "exclude"})
    assert len(api.train("duct", options={"folds": 2}).card.cases) == 14


@pytest.mark.parametrize("file", ["study.toml", "cases.csv", "decisions.json", "pins.json"])
@pytest.mark.parametrize("damage", [cut, overwrite, flip, empty])
def test_a_damaged_file_of_a_study_is_named_and_never_overwritten(ducted, file, damage):
    def change(name):
        (study := ducted.study("duct")).decide(name, "keep")
        api.pin("duct", study.description.reference, name)

    change("train-0")
    damage(path := ducted.root / "studies/duct" / file)
    content = path.read_bytes()
    with pytest.raises(ExplorerError, match=f"Cannot read .*{file}"):
        change("train-1")
    assert path.read_bytes() == content


def test_a_table_that_has_lost_whole_rows_is_noticed(ducted):
    path = ducted.root / "studies/duct/cases.csv"
    path.write_text("".join(path.read_text().splitlines(keepends=True)[:-2]))
    assert "no row for test-1.npz and 1 more" in ducted.study("duct").faults()[0]


def test_a_damaged_study_is_named_on_the_page_and_the_others_open(ducted, visit):
    overwrite(ducted.root / "studies/duct/study.toml")
    visitor = visit()
    assert "duct/study.toml" in visitor.page("data", "study=duct")
    assert "refusal" not in visitor.page("data", "study=hydrogen")


@pytest.mark.parametrize("damage", DAMAGES)
def test_a_damaged_job_is_listed_as_failed_with_its_file(workspace, visit, damage):
    queue = Queue(workspace.root)
    job = queue.cancel(queue.submit("train", "hydrogen").id)
    damage(queue.folder / job.id / "job.json")
    queue.live_file(job).write_text("{")
    assert queue.job(job.id).state == "failed"
    page = visit().page("train", "study=hydrogen")
    assert f"{job.id}/job.json" in page and f"{job.id}/live.json" in page


def test_a_damaged_checkpoint_starts_the_training_afresh(ducted, monkeypatch):
    def stop(fraction, message):
        if "epoch 2" in message:
            raise KeyboardInterrupt

    monkeypatch.setattr(descent, "_SAVE_EVERY", 0)
    options = {"epochs": 3, "folds": 1}
    whole = api.train("duct", "mlp", options=options)
    with pytest.raises(KeyboardInterrupt):
        api.train("duct", "mlp", options=options, progress=stop)
    for path in ducted.root.glob("checkpoints/*/*"):
        flip(path)
    with pytest.warns(match="starts afresh"):
        again = api.train("duct", "mlp", options=options)
    assert again.card.weights_sha256 == whole.card.weights_sha256


@pytest.mark.parametrize("file", ["cache.db", "*.val"])
@pytest.mark.parametrize("damage", DAMAGES)
def test_a_damaged_cache_gives_the_right_result_and_heals(tmp_path, file, damage):
    result = bytes(range(256)) * 200  # large enough for a file of its own
    cached(folder := tmp_path / "cache", ["key"], lambda: result)
    (path,) = folder.rglob(file)
    damage(path)
    assert cached(folder, ["key"], lambda: result) == result
    assert cached(folder, ["key"], lambda: b"computed again") == result


def test_a_changed_value_in_a_sound_database_is_not_served(tmp_path):
    cached(tmp_path, ["key"], lambda: b"2621")
    with closing(sqlite3.connect(tmp_path / "cache.db")) as database, database:
        ((value,),) = database.execute("SELECT value FROM Cache")
        database.execute("UPDATE Cache SET value = ?", [value.replace(b"2621", b"2629")])
    assert cached(tmp_path, ["key"], lambda: b"2621") == b"2621"
