"""Keeps a truncated file from ending a fleet."""

from fleet_pipeline.lease.companies import Company


def too_many(company: Company, lost: int, of: int) -> bool:
    return lost > company.guard_count and lost * 100 > of * company.guard_percent


def share(lost: int, of: int, what: str) -> str:
    return f"{lost:,} of the {of:,} {what} ({lost / of:.0%})"


def what_to_do(company: Company) -> str:
    return (
        "If the export was cut short, send the whole of it. If it is right, the operator confirms it with "
        f"`fleet-pipeline lease confirm {company.lease_id}`."
    )
