import apsw
import pytest

from anyy.conversation.errors import Failed
from anyy.store import database
from anyy.store.writer import Write, carry_out


def change(path, sql):
    db = apsw.Connection(str(path))
    db.execute(sql)
    db.close()


def test_a_newer_database_is_refused_untouched(anyy):
    anyy.stop()
    change(anyy.paths.database, "INSERT INTO migrations VALUES ('999_future')")
    before = anyy.paths.database.read_bytes()

    started = anyy.run("gateway", "start")
    assert started.returncode == 1
    assert "newer anyy" in started.stderr and "Traceback" not in started.stderr
    assert anyy.paths.database.read_bytes() == before


@pytest.mark.parametrize("keep", [0, 100])
def test_a_damaged_database_is_reported_and_never_replaced(anyy, keep):
    anyy.stop()
    damaged = anyy.paths.database.read_bytes()[:keep] + b"damage" * 2_000
    anyy.paths.database.write_bytes(damaged)
    with pytest.raises(Failed, match=r"damaged.*backup restore"):
        anyy.start()
    assert anyy.paths.database.read_bytes() == damaged


def test_an_emptied_database_is_not_shown_as_a_new_one(anyy):
    anyy.stop()
    anyy.paths.database.write_bytes(b"")
    with pytest.raises(Failed, match="damaged"):
        anyy.start()


def test_a_migration_commits_whole_or_not_at_all(tmp_path, monkeypatch):
    monkeypatch.setattr(database, "MIGRATIONS", tmp_path)
    (tmp_path / "001_a.sql").write_text("CREATE TABLE a (x);")
    (tmp_path / "002_b.sql").write_text("CREATE TABLE b (x); NONSENSE;")
    with pytest.raises(Failed):
        database.open_writer(tmp_path / "state.db")

    (tmp_path / "002_b.sql").write_text("CREATE TABLE b (x);")
    assert database.open_writer(tmp_path / "state.db").pragma("user_version") == 2


def test_one_failing_change_does_not_touch_the_rest_of_its_group():
    db = apsw.Connection(":memory:")
    db.execute("CREATE TABLE t (x UNIQUE)")
    sql = ["VALUES (1)", "VALUES (2); INSERT INTO t VALUES (1)", "VALUES (3)"]
    group = [Write(lambda db, each=each: db.execute(f"INSERT INTO t {each}"), each) for each in sql]

    assert [bool(outcome.error) for outcome in carry_out(db, group)] == [False, True, False]
    assert db.execute("SELECT x FROM t").get == [1, 3]


def test_a_damaged_row_is_reported_with_the_way_out(anyy, session):
    anyy.stop()
    change(anyy.paths.database, "UPDATE sessions SET state = 'x' || state")
    anyy.start()
    for request in (session.get, lambda: anyy.rpc("session.list")):
        with pytest.raises(Failed, match=r"damaged.*backup restore"):
            request()
