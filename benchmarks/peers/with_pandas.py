"""pandas with its Arrow engine, pandera's checks of types and keys, COPY and a guarded upsert."""

import sys

import pandas as pd
import pandera.pandas as pandera
import psycopg
import pyarrow as pa
from pyarrow import csv

from benchmarks.peers import COLUMNS, CREATE_STAGING, GUARDED_UPSERT, KEY, TIMESTAMPS

path, url = sys.argv[1:]
types = {
    name: pd.ArrowDtype(pa.timestamp("s", "UTC") if name in TIMESTAMPS else pa.string()) for name in COLUMNS
}
frame = pd.read_csv(path, engine="pyarrow", dtype_backend="pyarrow", dtype=types)
schema = pandera.DataFrameSchema(
    {name: pandera.Column(nullable=name not in (KEY, "reported_at"), unique=name == KEY) for name in COLUMNS}
)
table = pa.Table.from_pandas(schema.validate(frame, lazy=True, inplace=True))

with psycopg.connect(url) as connection:
    connection.execute(CREATE_STAGING)
    with connection.cursor().copy("COPY staged FROM STDIN (FORMAT csv)") as copy:
        # Arrow writes CSV many times faster than `DataFrame.to_csv`, and faster still without a zone.
        naive = [(name, pa.timestamp("s") if name in TIMESTAMPS else pa.string()) for name in COLUMNS]
        for batch in table.cast(pa.schema(naive)).to_batches(50_000):
            text = pa.BufferOutputStream()
            csv.write_csv(batch, text, csv.WriteOptions(include_header=False))
            copy.write(memoryview(text.getvalue()))
    connection.execute(GUARDED_UPSERT)
