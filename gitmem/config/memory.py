"""Settings of the inbox, the sweep, lessons, the journal, scheduled jobs and the optional model."""

from __future__ import annotations

from dataclasses import dataclass

from gitmem.config.schema import (
    ANY_COUNT,
    CENTURY_DAYS,
    HOUR_SECONDS,
    MONTH_SECONDS,
    Section,
    setting,
)


@dataclass(frozen=True)
class JobSettings(Section):
    section = "jobs"
    enabled: bool = setting(False, "Let the daemon run jobs that move or rewrite pages.")
    hour: int = setting(3, "The local hour of the nightly and monthly jobs.", low=0, high=23)
    retry_minutes: float = setting(
        15.0, "Minutes before a failed job is tried again.", low=0, ceiling=MONTH_SECONDS // 60
    )


@dataclass(frozen=True)
class InboxSettings(Section):
    section = "inbox"
    threshold: int = setting(
        5, "Consolidate at this many notes, pinned ones aside.", low=1, ceiling=ANY_COUNT
    )
    digest_chars: int = setting(
        50_000, "Characters of notes.md before it overflows.", low=1, ceiling=ANY_COUNT
    )


@dataclass(frozen=True)
class PersonalSettings(Section):
    section = "personal"
    max_sections: int = setting(
        300, "Sections kept in an agent's personal file.", low=1, ceiling=ANY_COUNT
    )
    max_bytes: int = setting(
        25_000, "Bytes kept in an agent's personal file.", low=1, ceiling=ANY_COUNT
    )
    summarise: bool = setting(False, "Let the model summarise a personal file's oldest sections.")
    summary_sections: int = setting(
        30, "How many sections one summary replaces.", low=2, ceiling=ANY_COUNT
    )
    summary_days: int = setting(
        30, "The age of the oldest section that starts one.", low=0, ceiling=CENTURY_DAYS
    )


@dataclass(frozen=True)
class SweepSettings(Section):
    section = "sweep"
    enabled: bool = setting(False, "Let the daemon sweep.")
    hours: float = setting(
        4.0, "Hours between the daemon's sweeps.", low=0.01, ceiling=24 * CENTURY_DAYS
    )
    rollup: int = setting(
        5, "Boilerplate notes of a week that become one table.", low=2, ceiling=ANY_COUNT
    )
    project_notes_days: int = setting(
        21, "Days until a project note expires; 0 is never.", low=0, ceiling=CENTURY_DAYS
    )
    build_reports_days: int = setting(
        14, "Days until a build report expires; 0 is never.", low=0, ceiling=CENTURY_DAYS
    )
    reviews_days: int = setting(
        30, "Days until a review expires; 0 is never.", low=0, ceiling=CENTURY_DAYS
    )


@dataclass(frozen=True)
class EpisodeSettings(Section):
    section = "episodes"
    enabled: bool = setting(False, "Capture the outcomes of tasks.")
    max_files: int = setting(20, "Files listed in an episode.", low=0, ceiling=ANY_COUNT)
    max_tests: int = setting(20, "Tests listed in an episode.", low=0, ceiling=ANY_COUNT)
    summary_chars: int = setting(
        4000, "Characters of an episode's summary.", low=1, ceiling=ANY_COUNT
    )
    success_importance: float = setting(0.6, "Importance of a success.", low=0, high=1)
    partial_importance: float = setting(0.75, "Importance of a partial success.", low=0, high=1)
    failed_importance: float = setting(0.85, "Importance of a failure.", low=0, high=1)


@dataclass(frozen=True)
class JournalSettings(Section):
    section = "journal"
    weekly: int = setting(
        12, "Weekly retrospectives that the rollup keeps.", low=1, ceiling=ANY_COUNT
    )
    monthly: int = setting(
        24, "Monthly retrospectives that the rollup keeps.", low=1, ceiling=ANY_COUNT
    )


@dataclass(frozen=True)
class LessonSettings(Section):
    section = "lessons"
    enabled: bool = setting(True, "Capture signals and fold them into lessons.")
    threshold: float = setting(2.0, "The evidence at which a lesson is active.", low=0, high=1000)
    strong_weight: float = setting(1.0, "Evidence of explicit and corrected.", low=0, high=100)
    medium_weight: float = setting(0.5, "Evidence of replied and self-critique.", low=0, high=100)
    weak_weight: float = setting(0.25, "Evidence of ignored.", low=0, high=100)
    max_entries: int = setting(40, "Lessons kept for all agents.", low=1, ceiling=ANY_COUNT)
    max_bytes: int = setting(
        8192, "Bytes of lessons kept for all agents.", low=1, ceiling=ANY_COUNT
    )
    agent_max_entries: int = setting(20, "Lessons kept for one agent.", low=1, ceiling=ANY_COUNT)
    agent_max_bytes: int = setting(
        4096, "Bytes of lessons kept for one agent.", low=1, ceiling=ANY_COUNT
    )
    half_life_days: float = setting(
        45.0, "Idle days that halve a lesson's recency.", low=1, ceiling=CENTURY_DAYS
    )
    idle_days: int = setting(
        60, "Idle days past which a lesson is pruned.", low=1, ceiling=CENTURY_DAYS
    )
    signal_days: int = setting(
        180, "Days that a folded signal is kept.", low=1, ceiling=CENTURY_DAYS
    )


@dataclass(frozen=True)
class ModelSettings(Section):
    section = "model"
    url: str = setting("", "An OpenAI-compatible API, up to its `/v1`.", machine=True)
    name: str = setting("", "The model to ask for at that URL.", machine=True)
    key: str = setting("", "The API key for that URL.", secret=True)
    command: str = setting("", "A command that reads a prompt and prints the answer.", machine=True)
    timeout: float = setting(
        180.0, "Seconds before the model is given up on.", low=0.1, ceiling=HOUR_SECONDS
    )


SECTIONS: tuple[type[Section], ...] = (
    JobSettings,
    InboxSettings,
    PersonalSettings,
    SweepSettings,
    EpisodeSettings,
    JournalSettings,
    LessonSettings,
    ModelSettings,
)
