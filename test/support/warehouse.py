"""Converts TSV to Parquet, ORC or Avro. `convertTsv` in warehouse.ts describes the options."""

import json
import os
import sys

import pyarrow as pa
import pyarrow.csv

AVRO_TYPES = {"string": "string", "int32": "int", "int64": "long", "double": "double"}


def read_groups(tsv_path, schema, group_rows):
    """Yields tables of exactly so many rows, and then the rest."""
    if os.path.getsize(tsv_path) == 0:
        return
    batches = pyarrow.csv.open_csv(
        tsv_path,
        pyarrow.csv.ReadOptions(column_names=schema.names, block_size=8 << 20),
        pyarrow.csv.ParseOptions(delimiter="\t", quote_char=False),
        pyarrow.csv.ConvertOptions(column_types=schema, null_values=[""]),
    )
    held = schema.empty_table()
    for batch in batches:
        held = pa.concat_tables([held, pa.Table.from_batches([batch])])
        while held.num_rows >= group_rows:
            yield held.slice(0, group_rows)
            held = held.slice(group_rows)
    if held.num_rows:
        yield held


def write_parquet(tsv_path, out_path, schema, group_rows, codec):
    import pyarrow.parquet

    with pyarrow.parquet.ParquetWriter(out_path, schema, compression=codec) as writer:
        for group in read_groups(tsv_path, schema, group_rows or 1 << 20):
            writer.write_table(group, row_group_size=group.num_rows)


def write_orc(tsv_path, out_path, schema, group_rows, codec):
    import pyarrow.orc

    # The writer compares a stripe's size with the limit after each batch.
    sizes = {"batch_size": group_rows, "stripe_size": 1} if group_rows else {}
    codec = "uncompressed" if codec == "none" else codec
    with pyarrow.orc.ORCWriter(out_path, compression=codec, **sizes) as writer:
        writer.write(schema.empty_table())
        for group in read_groups(tsv_path, schema, group_rows or 1 << 16):
            writer.write(group.combine_chunks())


def write_avro(tsv_path, out_path, schema, group_rows, codec, types):
    from fastavro.write import Writer

    fields = [{"name": name, "type": ["null", AVRO_TYPES[kind]]} for name, kind in types.items()]
    record = {"type": "record", "name": "row", "fields": fields}
    sizes = {"sync_interval": 1 << 30} if group_rows else {}
    with open(out_path, "wb") as out:
        writer = Writer(out, record, codec="null" if codec == "none" else codec, **sizes)
        for group in read_groups(tsv_path, schema, group_rows or 1 << 16):
            for row in group.to_pylist():
                writer.write(row)
            writer.flush()
        writer.flush()


def convert(tsv_path, out_path, options):
    types = options["schema"]
    schema = pa.schema([(name, pa.type_for_alias(kind)) for name, kind in types.items()])
    group_rows = options.get("rowGroupRows")
    has_small_stripes = options["format"] == "orc" and group_rows and group_rows < 1 << 16
    codec = options.get("compression", "none" if has_small_stripes else "snappy")
    arguments = (tsv_path, out_path, schema, group_rows, codec)
    if options["format"] == "avro":
        write_avro(*arguments, types)
    else:
        {"parquet": write_parquet, "orc": write_orc}[options["format"]](*arguments)


if __name__ == "__main__":
    convert(sys.argv[1], sys.argv[2], json.loads(sys.argv[3]))
