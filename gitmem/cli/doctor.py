"""`doctor`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from gitmem.cli.frame import Run, command
from gitmem.cli.output import advice, count, print_table, say, style

if TYPE_CHECKING:
    from gitmem.features.doctor.findings import Diagnosis

_COLOURS = {"ok": "green", "repaired": "cyan", "warning": "yellow", "error": "red"}


@command("doctor", "gitmem doctor\ngitmem doctor --thorough --offline")
@click.option("--thorough", is_flag=True, help="Also read every old version of every file.")
@click.option("--offline", is_flag=True, help="Do not contact the remote.")
def doctor(run: Run, thorough: bool, offline: bool) -> None:
    """Check the base, and repair what is safe to.

    Looks at settings, repository, files, locks, index, storage, remote, hooks and daemon, and
    starts gitmem as each connected coding agent would. Exits with 1 if an error is left, having
    named the next step.
    """
    from gitmem.clients.checkup import check_clients
    from gitmem.features.doctor.findings import Diagnosis

    with run.progress() as progress:
        diagnosis = run.kb.doctor(thorough=thorough, offline=offline, progress=progress)
    checks = diagnosis.checks + check_clients(run.kb.root, Path.cwd(), offline=offline)
    diagnosis = Diagnosis(all(finding.status != "error" for finding in checks), checks)
    run.show(diagnosis, _print_diagnosis)
    if not diagnosis.healthy:
        run.fail()


def _print_diagnosis(diagnosis: Diagnosis) -> None:
    rows = []
    for finding in diagnosis.checks:
        status = style(finding.status, _COLOURS[finding.status])
        first, *rest = finding.message.split("\n")
        rows.append((status, f"{finding.folder} {finding.check}".strip(), first))
        rows += [("", "", line) for line in rest]
        if finding.hint:
            rows.append(
                ("", "", style(f"hint: {advice(finding.hint)}", dim=finding.status == "ok"))
            )
    print_table(rows)
    statuses = [finding.status for finding in diagnosis.checks]
    nouns = {"error": "error", "warning": "warning", "repaired": "repair"}
    tally = [count(statuses.count(s), noun) for s, noun in nouns.items() if s in statuses]
    say(style("\n" + (", ".join(tally) or "All is well"), bold=True))
