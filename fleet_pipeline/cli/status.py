"""`status`."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Annotated, Any

import typer

from fleet_pipeline.cli.arguments import project_names
from fleet_pipeline.cli.terminal import JsonOption, examples, finish, print_json, print_table, say
from fleet_pipeline.errors import SetupError

if TYPE_CHECKING:
    from fleet_pipeline.cli.lease_status import CompanyStatus
    from fleet_pipeline.ledger import Delivery
    from fleet_pipeline.operations.status import Action, ProjectStatus

app = typer.Typer()

MOST_ACTIONS = 10
MOST_FILES = 20
COUNTS = ("rows", "inserted", "updated", "skipped", "duplicates")


@app.command(epilog=examples("status", "status north --batches 20", "status --check --json"))
def status(
    name: Annotated[
        str | None,
        typer.Argument(
            metavar="[NAME]",
            help="Without it, all projects and lease companies.",
            autocompletion=project_names,
        ),
    ] = None,
    batches: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            min=0,
            max=10_000,
            help="How many of each project's batches to list. By default 5, but 1 among several projects.",
        ),
    ] = None,
    days: Annotated[
        int, typer.Option(metavar="N", min=0, max=36_500, help="For how long a rejection calls for action.")
    ] = 7,
    check: Annotated[bool, typer.Option("--check", help="Exit with 1 if anybody has to act.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Show whether files have landed, and who has to do what.

    That is: rejected, held, waiting and overdue files, each entity's last file, and the recent batches.
    """
    from fleet_pipeline.assembly import open_installation
    from fleet_pipeline.cli.lease_status import company_statuses
    from fleet_pipeline.operations.projects import all_projects, find_project
    from fleet_pipeline.operations.status import project_status

    installation = open_installation()
    with installation.database.session() as session:
        projects = all_projects(session) if name is None else [find_project(session, name)]
        if batches is None:
            batches = 5 if as_json or len(projects) == 1 else 1
        states = [
            project_status(installation, session, each, batches=batches, days=days) for each in projects
        ]
        companies = company_statuses(session) if name is None else []

    if as_json:
        leases = [_company_as_json(state) for state in companies]
        print_json({"projects": [_as_json(state) for state in states], "lease_companies": leases})
    elif states or companies:
        _print_overview(states)
        _print_companies(companies)
        say("Times are in UTC.")
    else:
        say(f"{installation.database.location} has no project. Register one with `project create`.")
    if faults := dict.fromkeys(state.storage_fault for state in states if state.storage_fault):
        raise SetupError("\n".join(faults))
    finish(not check or not (any(each.actions for each in states) or any(each.actions for each in companies)))


def _print_overview(states: Sequence["ProjectStatus"]) -> None:
    for state in sorted(states, key=lambda state: not state.actions):
        say(f"{state.project.name}: {_summary(state)}")
        _print_actions(state)
        _print_waiting(state)
        if len(states) == 1:
            _print_latest(state)
        _print_batches(state)
        say("")


def _print_companies(states: Sequence["CompanyStatus"]) -> None:
    for state in states:
        say(f"{state.company.container}: {state.summary}")
        for action in state.actions:
            _print_action(action, None)
        say("")


def _summary(state: "ProjectStatus") -> str:
    if state.actions:
        counts = Counter(action.who for action in state.actions)
        return "to do: " + ", ".join(f"{count:,} for the {who}" for who, count in counts.items()) + "."
    if state.waiting or state.holds:
        return "files are waiting for their run."
    return "nothing to do." if state.latest else f"nothing has been delivered to {state.location}"


def _print_action(action: "Action", senders_address: str | None) -> None:
    address = f" ({senders_address})" if action.who == "sender" and senders_address else ""
    say("", f"  {action.who.capitalize()}{address}: {action.problem[0]}")
    say(*(f"    {line}" for line in action.problem[1:]))
    say(f"    To do: {action.remedy[0]}", *(f"           {line}" for line in action.remedy[1:]))
    say(*(f"    Report: {report}" for report in action.reports[:1]))


def _print_actions(state: "ProjectStatus") -> None:
    for action in state.actions[:MOST_ACTIONS]:
        _print_action(action, state.project.email)
    _print_rest(len(state.actions) - MOST_ACTIONS)
    if state.older_rejections:
        say(
            "",
            f"  Older rejections, never redelivered: {state.older_rejections:,}. Raise --days to list them.",
        )


def _print_waiting(state: "ProjectStatus") -> None:
    if state.holds:
        say("", "  Held")
        for hold in state.holds[:MOST_FILES]:
            cause = f", because {hold.held_by.name} was rejected" if hold.held_by else ""
            say(f"    {hold.file.name}, since {_minute(hold.file.received_at)}{cause}.")
        _print_rest(len(state.holds) - MOST_FILES)
        releases = dict.fromkeys(hold.release for hold in state.holds[:MOST_FILES])
        say(*(f"    {release}" for release in releases))
    if state.waiting:
        say("", "  Waiting for a run", *(f"    {name}" for name in state.waiting[:MOST_FILES]))
        _print_rest(len(state.waiting) - MOST_FILES)


def _print_latest(state: "ProjectStatus") -> None:
    if not state.latest:
        return
    overdue = {each.entity for each in state.overdue}
    say("", "  Last file of each entity")
    print_table(
        ["entity", "received", "status", "file", ""],
        (
            [each.kind, _minute(each.received_at), each.status, each.name, "overdue" * (each.kind in overdue)]
            for each in state.latest
        ),
        indent="    ",
    )


def _print_batches(state: "ProjectStatus") -> None:
    for batch, files in state.batches:
        say("", f"  Batch {batch.name}")
        # Where not all fit, those that did not load are the ones to show.
        listed = sorted(files, key=lambda each: each.status == "loaded")[:MOST_FILES]
        print_table(
            ["file", "received", "status", *COUNTS, "errors", "warnings"],
            (
                [
                    each.name,
                    _minute(each.received_at),
                    f"{each.status}, redelivered" if each.superseded_by else each.status,
                    *(
                        each.outcome.get(name) if each.decided_at else None
                        for name in (*COUNTS, "error_count", "warning_count")
                    ),
                ]
                for each in sorted(listed, key=lambda each: each.id)
            ),
            indent="    ",
        )
        _print_rest(len(files) - MOST_FILES)


def _print_rest(count: int) -> None:
    if count > 0:
        say(f"    … and {count:,} more. Add --json to list them all.")


def _minute(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M}"


def _as_json(state: "ProjectStatus") -> dict[str, Any]:
    return {
        "name": state.project.name,
        "location": state.location,
        "ok": not state.actions,
        "actions": [_action_as_json(action) for action in state.actions],
        "holds": [
            {
                "name": hold.file.name,
                "entity": hold.file.kind,
                "since": hold.file.received_at,
                "held_by": hold.held_by.name if hold.held_by else None,
                "release": hold.release,
            }
            for hold in state.holds
        ],
        "overdue": [
            {"entity": each.entity, "last_delivered_at": each.last_delivered_at} for each in state.overdue
        ],
        "waiting": state.waiting,
        "older_rejections": state.older_rejections,
        "latest": [_file_as_json(each, state.location) for each in state.latest],
        "batches": [
            {
                "batch": batch.name,
                "created_at": batch.created_at,
                "files": [_file_as_json(each, state.location) for each in files],
            }
            for batch, files in state.batches
        ],
    }


def _company_as_json(state: "CompanyStatus") -> dict[str, Any]:
    latest = state.latest
    return {
        "lease_id": state.company.lease_id,
        "ok": not state.actions,
        "actions": [_action_as_json(action) for action in state.actions],
        "latest": latest
        and {"import": latest.name, "status": latest.status, "received_at": latest.batch.created_at},
    }


def _action_as_json(action: "Action") -> dict[str, Any]:
    return {**vars(action), "problem": " ".join(action.problem), "remedy": " ".join(action.remedy)}


def _file_as_json(file: "Delivery", container: str) -> dict[str, Any]:
    return {
        "name": file.name,
        "entity": file.kind,
        "status": file.status,
        "received_at": file.received_at,
        "decided_at": file.decided_at,
        "redelivered": file.superseded_by is not None,
        **{name: file.outcome.get(name, 0) for name in (*COUNTS, "error_count", "warning_count")},
        "location": f"{container}/{file.location}" if file.location else None,
        "reports": [f"{container}/{name}" for name in file.outcome.get("reports", [])],
    }
