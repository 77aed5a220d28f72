import os
import shutil
import sqlite3
import subprocess
import tempfile
from pathlib import Path

import duckdb
import pandas as pd
import psycopg
import pytest


def run(connection, rows, statement, mark):
    """Load `rows` as the table firms, and return what the statement gives."""
    names = ('"' + name.replace('"', '""') + '"' for name in rows)
    kinds = ("DOUBLE PRECISION" if kind.kind in "fi" else "VARCHAR" for kind in rows.dtypes)
    cursor = connection.cursor()
    cursor.execute("DROP TABLE IF EXISTS firms")
    cursor.execute(
        f"CREATE TABLE firms ({', '.join(map(' '.join, zip(names, kinds, strict=True)))})"
    )
    cells = rows.astype(dict.fromkeys(rows.select_dtypes("datetime"), str)).astype(object)
    insert = f"INSERT INTO firms VALUES ({', '.join([mark] * rows.shape[1])})"
    cursor.executemany(insert, cells.where(rows.notna(), None).to_numpy().tolist())
    cursor.execute(statement)
    return pd.DataFrame(cursor.fetchall(), columns=[each[0] for each in cursor.description])


@pytest.fixture(scope="session")
def postgresql():
    """Start a server of our own, which listens only on a socket in its folder."""
    programs = [*Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"), shutil.which("pg_ctl")]
    if programs[0] is None:
        pytest.skip("PostgreSQL is not installed")
    # The server refuses to run as root.
    user = "postgres" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def control(*words):
            command = [programs[0], "--silent", "-D", f"{folder}/data", *words]
            subprocess.run(command, user=user, cwd=folder, check=True)

        control("initdb", "-o", "--no-sync --auth=trust --username=test --encoding=UTF8")
        control("start", "-l", "log", "-o", f"-F -h '' -k {folder}")
        try:
            with psycopg.connect(host=folder, user="test", dbname="postgres") as connection:
                yield connection
        finally:
            control("stop", "-m", "immediate")


@pytest.mark.parametrize("database", ["sqlite", "duckdb", "postgresql"])
def test_the_statement_equals_predict(case, database, request):
    connection, mark = {
        "sqlite": lambda: (sqlite3.connect(":memory:"), "?"),
        "duckdb": lambda: (duckdb.connect(), "?"),
        "postgresql": lambda: (request.getfixturevalue("postgresql"), "%s"),
    }[database]()
    found = run(connection, case.rows, case.export("scorecard.sql").read_text(), mark)
    grades = ["notch"] if "notch" in case.scores else []
    assert found.columns.tolist() == [case.firm, "points", *grades, "pd", "limit"]
    case.assert_equals(found.set_index(case.firm).loc[case.rows[case.firm]])


def test_a_column_that_the_table_lacks_is_an_error(case):
    rows, statement = case.rows[[case.firm]], case.export("scorecard.sql").read_text()
    with pytest.raises(sqlite3.OperationalError, match="no such column"):
        run(sqlite3.connect(":memory:"), rows, statement, "?")
