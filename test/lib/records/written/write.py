"""Writes the files that `writeFiles` in index.ts asks for."""

import base64
import bz2
import gzip
import json
import lzma
import pathlib
import sys
import zlib

import cramjam
import fastavro
import pyarrow.orc
import pyarrow.parquet
import zstandard

import judge
import tables

CHUNK_BYTES = 20_000


def encryption(has_plain_footer):
    import pyarrow.parquet.encryption as crypto

    class OpenKeys(crypto.KmsClient):
        def wrap_key(self, key, master_key):
            return base64.b64encode(key)

    config = crypto.EncryptionConfiguration(
        footer_key="footer",
        column_keys={"column": ["string"]},
        plaintext_footer=has_plain_footer,
    )
    factory = crypto.CryptoFactory(lambda _: OpenKeys())
    return factory.file_encryption_properties(crypto.KmsConnectionConfig(), config)


def write_parquet(path, table, metadata=None, plain_footer=None, **options):
    if plain_footer is not None:
        options["encryption_properties"] = encryption(plain_footer)
    pyarrow.parquet.write_table(table.replace_schema_metadata(metadata), path, **options)


def write_orc(path, table, zone=None, **options):
    pyarrow.orc.write_table(table, path, **options)
    if zone:
        # pyarrow writes only in GMT, and reads any zone.
        path.write_bytes(path.read_bytes().replace(b"\x1a\x03GMT", b"\x1a\x03" + zone.encode()))


def write_avro(path, table, **options):
    with path.open("wb") as out:
        fastavro.writer(out, *table, sync_marker=tables.rand.randbytes(16), **options)


def chunks_of(data):
    return [data[at : at + CHUNK_BYTES] for at in range(0, len(data), CHUNK_BYTES)]


def in_hadoop_blocks(compress):
    def block(chunk):
        stored = bytes(compress(chunk))
        return len(chunk).to_bytes(4, "big") + len(stored).to_bytes(4, "big") + stored

    return lambda data: b"".join(map(block, chunks_of(data)))


def joined(compress):
    return lambda data: b"".join(map(compress, chunks_of(data)))


PACKERS = {
    "none": bytes,
    "gzip": lambda data: gzip.compress(data, mtime=0),
    "gzip members": joined(lambda data: gzip.compress(data, mtime=0)),
    "bzip2": lambda data: bz2.compress(data, 1),
    "bzip2 streams": joined(bz2.compress),
    "zstd": zstandard.ZstdCompressor(write_content_size=False, write_checksum=True).compress,
    "zstd frames": joined(zstandard.compress),
    "deflate": zlib.compress,
    "snappy": in_hadoop_blocks(cramjam.snappy.compress_raw),
    "lz4": in_hadoop_blocks(lambda data: cramjam.lz4.compress_block(data, store_size=False)),
    "xz": lzma.compress,
}
WRITERS = {"parquet": write_parquet, "orc": write_orc, "avro": write_avro}


def write(path, spec):
    if "text" in spec:
        path.write_bytes(PACKERS[spec["codec"]](spec["text"].encode()))
        return
    tables.rand.seed(spec["table"])
    table = getattr(tables, spec["table"])(spec["rows"])
    WRITERS[spec["format"]](path, table, **spec.get("options", {}))
    if spec.get("isJudged", True):
        path.with_suffix(".json").write_text(json.dumps(judge.read(str(path))))


if __name__ == "__main__":
    directory = pathlib.Path(sys.argv[1])
    for number, spec in enumerate(json.loads((directory / "specs.json").read_text())):
        write(directory / str(number), spec)
