"""Recognises the rows of a re-export that are stored already, so that they need not be staged."""

import numpy as np
import pyarrow as pa
import sqlalchemy as sa

from fleet_pipeline.database import Session
from fleet_pipeline.operations.entity import FINGERPRINT, UPDATED_AT, Entity
from fleet_pipeline.operations.fingerprints import Hashes, places
from fleet_pipeline.operations.projects import Project
from fleet_pipeline.tabular.buffers import Flags, present, to_numpy

SMALLEST_FILE_BYTES = 1024**2
"""A smaller file is staged whole in less time than it takes to look."""
SHORTEST_ROW_BYTES = 32
MOST_ROWS = 25_000_000


class StoredRows:
    """Fingerprints of about as many stored rows as the file could hold. Any thread may ask."""

    def __init__(self, session: Session, project: Project, entity: Entity, file_bytes: int) -> None:
        self._fingerprints: Hashes = np.empty(0, np.uint64)
        if file_bytes < SMALLEST_FILE_BYTES:
            return
        stored = entity.table.c
        dated = (
            sa.select(stored[FINGERPRINT], stored[UPDATED_AT])
            .where(stored.project_id == project.id, stored[UPDATED_AT].is_not(None))
            .limit(min(file_bytes // SHORTEST_ROW_BYTES, MOST_ROWS))
        )
        found = session.fetch_numbers(dated)
        hashes = to_numpy(found[FINGERPRINT]).view(np.uint64)
        order = np.argsort(hashes)
        self._fingerprints, self._updated_at = hashes[order], to_numpy(found[UPDATED_AT])[order]

    def have(self, fingerprints: Hashes, updated_at: pa.Array) -> Flags:
        """Which rows are stored with the same key, content and `last_updated`, and so would be skipped."""
        if not len(self._fingerprints):
            return np.zeros(len(fingerprints), bool)
        at = places(self._fingerprints, fingerprints)
        same: Flags = (self._fingerprints[at] == fingerprints) & (
            self._updated_at[at] == to_numpy(updated_at)
        )
        return same & present(updated_at)
