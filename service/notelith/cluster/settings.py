"""The PostgreSQL settings that the log depends on, whatever the server's or the role's are."""

# `remote_apply` is the only level that waits for more than `on` does.
_DURABLE = """SELECT set_config('synchronous_commit', CASE current_setting('synchronous_commit')
    WHEN 'remote_apply' THEN 'remote_apply' ELSE 'on' END, {local})"""
# PostgreSQL 14 and 17, as libpq numbers them.
_HAS_IDLE_SESSION_TIMEOUT = 140_000
_HAS_TRANSACTION_TIMEOUT = 170_000


def of_session(version: int, lock_seconds: float) -> list[str]:
    """The statements that set up a direct connection."""
    settings = _common(version, lock_seconds) | {
        "default_transaction_isolation": "'read committed'",
        "tcp_keepalives_idle": "5",
        "tcp_keepalives_interval": "2",
        "tcp_keepalives_count": "3",
    }
    if version >= _HAS_IDLE_SESSION_TIMEOUT:
        settings["idle_session_timeout"] = "0"
    statements = [f"SET {name} = {value}" for name, value in settings.items()]
    return [*statements, _DURABLE.format(local="false")]


def of_transaction(version: int, lock_seconds: float) -> list[str]:
    """The statements that begin a transaction through a pooler, and leave its session as it was."""
    settings = _common(version, lock_seconds)
    statements = [f"SET LOCAL {name} = {value}" for name, value in settings.items()]
    return ["BEGIN ISOLATION LEVEL READ COMMITTED", *statements, _DURABLE.format(local="true")]


def _common(version: int, lock_seconds: float) -> dict[str, str]:
    settings = {
        # A warning is the only sign that a commit did not wait for its standby.
        "client_min_messages": "warning",
        # A backend that waits for a lock does not notice that its client has gone.
        "lock_timeout": str(round(lock_seconds * 1000)),
        # A node that hangs or vanishes while it has the log's lock must lose it.
        "idle_in_transaction_session_timeout": "'120s'",
        # The node keeps time itself, and allows a large commit longer than a small one.
        "statement_timeout": "0",
    }
    if version >= _HAS_TRANSACTION_TIMEOUT:
        settings["transaction_timeout"] = "0"
    return settings
