"""The first tables."""

import sqlalchemy as sa

from companion_tools.store.migrations.tables import create, optional, required

revision = "0001"
down_revision = None


def upgrade() -> None:
    create(
        "login_attempts",
        *required(sa.Integer, "id"),
        *required(sa.Text, "name_hash", "address"),
        *required(sa.DateTime, "at"),
    )
    create("operators", *required(sa.Text, "name", "password_hash"))
    create("plans", *required(sa.Text, "name", "text"), *required(sa.DateTime, "saved_at"))
    create(
        "logins",
        *required(sa.Text, "token_hash", "operator"),
        *required(sa.DateTime, "expires_at"),
        operator="operators.name CASCADE",
    )
    create(
        "residents",
        *required(sa.Integer, "id"),
        *required(sa.Text, "name", "notes", "time_zone"),
        *optional(sa.Time, "quiet_from", "quiet_until"),
        *optional(sa.Integer, "patience_ms", "volume"),
        *required(sa.Double, "speech_rate"),
        *optional(sa.Text, "plan"),
        never_reused=True,
        plan="plans.name",
    )
    create(
        "contacts",
        *required(sa.Integer, "id"),
        *optional(sa.Integer, "resident_id"),
        *required(sa.Text, "name", "url"),
        *required(sa.Boolean, "alerts"),
        *optional(sa.DateTime, "tested_at"),
        indexes="resident_id",
        never_reused=True,
    )
    create(
        "memories",
        *required(sa.Integer, "id", "resident_id"),
        *required(sa.Text, "text"),
        *optional(sa.Text, "conversation_id"),
        *required(sa.DateTime, "at"),
        indexes="resident_id",
        never_reused=True,
    )
    create(
        "schedules",
        *required(sa.Integer, "id", "resident_id"),
        *required(sa.Text, "plan"),
        *required(sa.Time, "at"),
        *required(sa.JSON, "days"),
        *required(sa.Date, "next_day"),
        *required(sa.DateTime, "next_at"),
        indexes="next_at, resident_id",
        never_reused=True,
        plan="plans.name",
    )
    create(
        "units",
        *required(sa.Text, "id", "version"),
        *optional(sa.Text, "token_hash", "connection"),
        *required(sa.DateTime, "enrolled_at"),
        *optional(sa.Integer, "resident_id"),
        *optional(sa.DateTime, "seen_at", "mains_lost_at", "safe_mode_at"),
        *required(sa.JSON, "status"),
        unique="token_hash",
        indexes="resident_id",
        resident_id="residents.id SET NULL",
    )
    create(
        "alerts",
        *required(sa.Text, "unit_id", "kind"),
        *required(sa.DateTime, "since", "tried_at"),
        *optional(sa.DateTime, "delivered_at"),
        primary="unit_id kind since",
    )
    create(
        "check_ins",
        *required(sa.Integer, "id", "resident_id"),
        *optional(sa.Integer, "schedule_id"),
        *required(sa.Date, "day"),
        *required(sa.DateTime, "due_at"),
        *required(sa.Text, "plan", "outcome"),
        *optional(sa.Text, "unit_id", "conversation_id"),
        unique="schedule_id day",
        indexes="due_at, outcome, resident_id",
        never_reused=True,
        schedule_id="schedules.id SET NULL",
    )
    create(
        "conversations",
        *required(sa.Text, "id", "unit_id", "began_by"),
        *optional(sa.Integer, "resident_id"),
        *required(sa.DateTime, "began_at"),
        *optional(sa.DateTime, "ended_at"),
        *optional(sa.Text, "ended_by", "plan"),
        *optional(sa.JSON, "progress"),
        *required(sa.JSON, "finished", "unfinished"),
        indexes="began_at, resident_id, unit_id began_at",
    )
    create(
        "counts",
        *required(sa.DateTime, "hour"),
        *required(sa.Text, "unit_id", "counter", "kind", "state"),
        *required(sa.BigInteger, "count"),
        primary="hour unit_id counter kind state",
        in_key_order=True,
    )
    create(
        "help_requests",
        *required(sa.Integer, "id"),
        *required(sa.Text, "unit_id", "key"),
        *optional(sa.Integer, "resident_id"),
        *required(sa.Boolean, "spoken"),
        *required(sa.DateTime, "asked_at", "received_at", "tried_at"),
        *required(sa.JSON, "told"),
        *optional(sa.DateTime, "delivered_at", "closed_at"),
        unique="unit_id key",
        indexes="received_at, resident_id",
        never_reused=True,
    )
    create(
        "trace_runs",
        *required(sa.Text, "unit_id"),
        *required(sa.BigInteger, "boot", "first", "next", "arrived_ticks"),
        *optional(sa.Integer, "resident_id"),
        *required(sa.DateTime, "first_at", "last_at", "arrived_at"),
        *required(sa.Integer, "format"),
        *required(sa.LargeBinary, "records"),
        primary="unit_id boot first",
        indexes="resident_id, unit_id last_at",
    )
    create(
        "turns",
        *required(sa.Text, "id", "conversation_id", "heard", "said"),
        *required(sa.DateTime, "at"),
        *optional(sa.BigInteger, "number"),
        *optional(sa.Text, "step", "verdict", "outcome"),
        *required(sa.JSON, "prompt", "timings"),
        indexes="conversation_id",
        conversation_id="conversations.id CASCADE",
    )
    create(
        "releases",
        *required(sa.Text, "version"),
        *required(sa.LargeBinary, "data"),
        *required(sa.DateTime, "added_at"),
        *optional(sa.DateTime, "withdrawn_at"),
    )
    create(
        "orders",
        *required(sa.Integer, "id", autoincrement=False),
        *required(sa.Integer, "percent"),
        *required(sa.Text, "unit_id", "changes", "state", "detail"),
        *optional(sa.Text, "version"),
        *optional(sa.JSON, "settings"),
        *required(sa.DateTime, "made_at", "changed_at"),
        indexes="state, version",
        version="releases.version",
    )
