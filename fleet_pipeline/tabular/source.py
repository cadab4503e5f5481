"""A file's bytes as a stream of UTF-8, and the refusals that need no more than its size or first bytes."""

import codecs
import math
import re
from collections.abc import Iterator
from pathlib import Path

from fleet_pipeline.tabular.faults import FileFault

MAX_FILE_BYTES = 4 * 1024**3
ENCODING_SAMPLE_BYTES = 32 * 1024
SAVE_AS_CSV = "Save it as 'CSV UTF-8' and send that."

_SIGNATURES = [
    (rb"(?s)PK\x03\x04.*(\[Content_Types\]\.xml|xl/)", "excel_file", "an Excel workbook (.xlsx)"),
    (rb"\xd0\xcf\x11\xe0\xa1\xb1", "excel_file", "an Excel workbook (.xls, or one with a password)"),
    (rb"(?s)PK\x03\x04.{26,60}opendocument", "excel_file", "an OpenDocument spreadsheet (.ods)"),
    (rb"PK(\x03\x04|\x05\x06)", "zip_file", "a zip archive (.zip)"),
    (rb"\x1f\x8b", "gzip_file", "compressed with gzip (.gz)"),
    (rb"%PDF-", "binary_file", "a PDF document"),
]
_ENCODING_NAMES = {"utf_8": "UTF-8", "cp1252": "Windows-1252", "utf_16_le": "UTF-16", "utf_16_be": "UTF-16"}


def refuse_if_too_large(size: int, max_bytes: int = MAX_FILE_BYTES) -> None:
    if size > max_bytes:
        raise FileFault.of(
            "file_too_large",
            f"The file has {size:,} bytes, and the size limit is {max_bytes:,}. Split it into smaller files.",
        )


class Source:
    def __init__(self, path: Path, max_bytes: int) -> None:
        self.path = path
        self.size = path.stat().st_size
        # Stays unknown while all is ASCII, which reads the same in UTF-8 and Windows-1252.
        self.encoding: str | None = None
        refuse_if_too_large(self.size, max_bytes)
        if self.size == 0:
            raise FileFault.of("empty_file", "The file is empty (0 bytes). It needs at least a header row.")
        self._start = self._read(0, 4096)
        for signature, code, kind in _SIGNATURES:
            if re.match(signature, self._start):
                fix = "Unpack it and send the CSV file itself." if "zip" in code else SAVE_AS_CSV
                raise FileFault.of(code, f"The file is {kind}, not CSV text. {fix}")

    def chunks(self, size: int) -> Iterator[tuple[bytes, float]]:
        """Valid UTF-8, with any BOM left in, and the share of the file that has been read so far."""
        decoder = None
        position = 0
        with self.path.open("rb") as file:
            while True:
                raw = file.read(min(size, self.size - position))
                if decoder is None and not raw.isascii():
                    self.encoding = self.encoding or self._choose_encoding(position, raw)
                    decoder = codecs.getincrementaldecoder(self.encoding)()
                position += len(raw)
                try:
                    text = decoder.decode(raw, final=not raw).encode() if decoder else raw
                except UnicodeDecodeError as error:
                    raise self._undecodable(position - len(error.object) + error.start) from None
                if not raw:
                    return
                yield text, position / self.size

    def as_written(self, text: bytes) -> bytes:
        """UTF-8 from `chunks`, in the file's own encoding again."""
        return text.decode().encode(self.encoding) if self.encoding else text

    def refuse_if_binary(self) -> None:
        """Explains a file that could not be read, if it is no text at all."""
        is_utf_16 = (self.encoding or "").startswith("utf_16")
        if not is_utf_16 and re.search(rb"[\x00-\x08\x0e-\x19]", self._start):
            raise FileFault.of(
                "binary_file",
                f"The file is binary, or UTF-16 without a byte-order mark, not CSV text. {SAVE_AS_CSV}",
            ) from None

    def _choose_encoding(self, position: int, raw: bytes) -> str:
        from charset_normalizer import from_bytes

        position += len(raw) - len(raw.lstrip(bytes(range(128))))
        sample = self._sample(position)
        marked = position == 0 and sample.startswith(
            (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
        )
        candidates = ["utf_8", "utf_16"] if marked else ["utf_8", "cp1252"]
        # A few words of codes and symbols don't look like language, and the library's scores would
        # have a UTF-8 `°C` read as `Â°C`. So no score counts, only the order of the candidates.
        fits = from_bytes(sample, cp_isolation=candidates, threshold=math.inf, preemptive_behaviour=False)
        encoding = min((fit.encoding for fit in fits), key=candidates.index, default=None)
        if encoding is None:
            raise self._undecodable(position)
        if encoding == "utf_16":
            return "utf_16_be" if sample.startswith(codecs.BOM_UTF16_BE) else "utf_16_le"
        return encoding

    def _sample(self, position: int) -> bytes:
        """Bytes from the first that is not ASCII, ending where no encoding is within a character."""
        sample = self._read(position, ENCODING_SAMPLE_BYTES)
        if len(sample) < ENCODING_SAMPLE_BYTES:
            return sample
        ends = range(len(sample) - 2, 0, -2)
        whole = (end for end in ends if all(byte < 0x80 for byte in sample[end - 2 : end]))
        return sample[: next(whole, None)]

    def _read(self, position: int, size: int) -> bytes:
        with self.path.open("rb") as file:
            file.seek(position)
            return file.read(size)

    def _undecodable(self, position: int) -> FileFault:
        if self.encoding:
            problem = f"starts as {_ENCODING_NAMES[self.encoding]} text, but byte {position + 1:,} is not"
        else:
            problem = "is not UTF-8, UTF-16 or Windows-1252 text"
        return FileFault.of(
            "unreadable_text", f"The file {problem}: it is damaged or has another encoding. {SAVE_AS_CSV}"
        )
