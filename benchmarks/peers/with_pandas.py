"""pandas with its Arrow engine, pandera's checks of types and keys, COPY and a guarded upsert."""

import sys
from collections.abc import Iterator

import pandas as pd
import pandera.pandas as pandera
import psycopg
import pyarrow as pa
from pyarrow import csv

from benchmarks.peers import COLUMNS, CREATE_STAGING, GUARDED_UPSERT, KEY, TIMESTAMPS

CHUNK_ROWS = 50_000


def written_by_pandas(frame: pd.DataFrame) -> Iterator[str]:
    # `to_csv` formats NumPy's timestamps without a zone several times faster than any other kind.
    frame = frame.assign(
        **{name: frame[name].dt.tz_convert(None).astype("datetime64[s]") for name in TIMESTAMPS}
    )
    for start in range(0, len(frame), CHUNK_ROWS):
        yield frame.iloc[start : start + CHUNK_ROWS].to_csv(header=False, index=False)


def written_by_arrow(frame: pd.DataFrame) -> Iterator[memoryview]:
    naive = [(name, pa.timestamp("s") if name in TIMESTAMPS else pa.string()) for name in COLUMNS]
    for batch in pa.Table.from_pandas(frame).cast(pa.schema(naive)).to_batches(CHUNK_ROWS):
        text = pa.BufferOutputStream()
        csv.write_csv(batch, text, csv.WriteOptions(include_header=False))
        yield memoryview(text.getvalue())


path, url, writer = sys.argv[1:]
types = {
    name: pd.ArrowDtype(pa.timestamp("s", "UTC") if name in TIMESTAMPS else pa.string()) for name in COLUMNS
}
frame = pd.read_csv(path, engine="pyarrow", dtype_backend="pyarrow", dtype=types)
schema = pandera.DataFrameSchema(
    {name: pandera.Column(nullable=name not in (KEY, "reported_at"), unique=name == KEY) for name in COLUMNS}
)
frame = schema.validate(frame, lazy=True, inplace=True)

with psycopg.connect(url) as connection:
    connection.execute(CREATE_STAGING)
    with connection.cursor().copy("COPY staged FROM STDIN (FORMAT csv)") as copy:
        for text in {"pandas": written_by_pandas, "arrow": written_by_arrow}[writer](frame):
            copy.write(text)
    connection.execute(GUARDED_UPSERT)
