"""Makes a large database out of a small one."""

import contextlib
import sqlite3


def multiply(box, total):
    """Copies the daemon's records under new ids, since running 100,000 would take a quarter of an hour."""
    box.ctl("shutdown")
    with contextlib.closing(sqlite3.connect(box.state_dir / "state.db")) as database, database:
        columns = [
            name for _, name, *_ in database.execute("PRAGMA table_info(agents)") if name not in ("serial", "id")
        ]
        listed = ", ".join(f'"{name}"' for name in columns)
        while (count := database.execute("SELECT count(*) FROM agents").fetchone()[0]) < total:
            fresh = "lower(hex(randomblob(4))) || substr(id, 9, 16) || lower(hex(randomblob(6)))"
            database.execute(
                f"INSERT INTO agents (serial, id, {listed}) SELECT serial + {count}, {fresh}, {listed}"
                f" FROM agents WHERE serial <= {total - count}"
            )
            for table, rest in (("prompts", "state, reason, message, delivered"), ("texts", "is_answer, text")):
                database.execute(
                    f"INSERT INTO {table} SELECT agent + {count}, number, {rest} FROM {table}"
                    f" WHERE agent <= {total - count}"
                )
    box.start()


def multiply_events(box, total):
    box.ctl("shutdown")
    with contextlib.closing(sqlite3.connect(box.state_dir / "state.db")) as database, database:
        while (count := database.execute("SELECT count(*) FROM events").fetchone()[0]) < total:
            database.execute(
                "INSERT INTO events (time, type, id, data) SELECT time, type, id, data FROM events"
                f" LIMIT {total - count}"
            )
    box.start()
