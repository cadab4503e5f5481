"""dlt with Arrow batches, CSV COPY and a merge on the key."""

import sys
from collections.abc import Iterator

import dlt
import pyarrow as pa
from pyarrow import csv

from benchmarks.peers import COLUMNS, KEY, TIMESTAMPS

path, url = sys.argv[1:]


@dlt.resource(primary_key=KEY, write_disposition="merge")
def defects() -> Iterator[pa.RecordBatch]:
    types = {name: pa.timestamp("us", "UTC") if name in TIMESTAMPS else pa.string() for name in COLUMNS}
    yield from csv.open_csv(
        path,
        csv.ReadOptions(block_size=16 * 1024**2),
        convert_options=csv.ConvertOptions(column_types=types, strings_can_be_null=True),
    )


pipeline = dlt.pipeline("defects", destination=dlt.destinations.postgres(url), dataset_name="public")
pipeline.run(defects, loader_file_format="csv")
