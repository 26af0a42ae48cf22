"""Reads files with pyarrow and fastavro, and spells their rows as JSON for `parseRows`."""

import datetime
import decimal
import io
import json
import uuid

import fastavro
import pyarrow as pa
import pyarrow.orc
import pyarrow.parquet

NANOS = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}
EPOCH = datetime.datetime(1970, 1, 1)
MICROSECOND = datetime.timedelta(microseconds=1)


def clock_text(nanos):
    seconds, fraction = divmod(nanos, 10**9)
    text = f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"
    return f"{text}.{fraction:09}".rstrip("0") if fraction else text


def spell(value):
    """A Python value, in the form that lib/values/types.ts gives it."""
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, int):
        return {"bigint": str(value)}
    if isinstance(value, float):
        return {"number": json.dumps(value)}
    if isinstance(value, decimal.Decimal):
        sign, digits, exponent = value.as_tuple()
        return {"unscaled": "-" * sign + "".join(map(str, digits)), "scale": -exponent}
    if isinstance(value, (str, uuid.UUID)):
        return spell(str(value).encode())
    if isinstance(value, bytes):
        return value.decode("latin1")
    if isinstance(value, datetime.datetime):
        epoch = EPOCH.replace(tzinfo=value.tzinfo and datetime.timezone.utc)
        return spell((value - epoch) // MICROSECOND * 1000)
    if isinstance(value, datetime.date):
        return spell(float((value - EPOCH.date()).days))
    if isinstance(value, datetime.time):
        return clock_text((datetime.datetime.combine(EPOCH, value) - EPOCH) // MICROSECOND * 1000)
    raise TypeError(type(value))


def spell_arrow(scalar):
    kind = scalar.type
    if not scalar.is_valid:
        return None
    if pa.types.is_timestamp(kind):
        return spell(scalar.value * NANOS[kind.unit])
    if pa.types.is_time(kind):
        return clock_text(scalar.value * NANOS[kind.unit])
    if pa.types.is_date32(kind):
        return spell(float(scalar.value))
    if pa.types.is_uint64(kind):
        return spell(decimal.Decimal(scalar.as_py()))
    if pa.types.is_string(kind):
        return spell(scalar.as_buffer().to_pybytes())
    if pa.types.is_dictionary(kind):
        return spell_arrow(scalar.value)
    if pa.types.is_union(kind):
        own = scalar.type_code
        return [spell_arrow(scalar.value) if code == own else None for code in kind.type_codes]
    if pa.types.is_struct(kind):
        return [spell_arrow(scalar[i]) for i in range(kind.num_fields)]
    if pa.types.is_nested(kind):
        return [spell_arrow(element) for element in scalar.values]
    return spell(scalar.as_py())


def spell_table(table):
    columns = [[spell_arrow(scalar) for scalar in column] for column in table.columns]
    return {"names": table.column_names, "rows": list(zip(*columns))}


def spell_avro(value, schema, named):
    if value is None:
        return None
    if isinstance(schema, list):
        members = [member for member in schema if member != "null"]
        if len(members) == 1 or all(member in ("int", "long") for member in members):
            return spell_avro(value, members[0], named)
        fits = [fastavro.validate(value, member, raise_errors=False) for member in members]
        own = fits.index(True)
        return [spell_avro(value, m, named) if i == own else None for i, m in enumerate(members)]
    if isinstance(schema, str):
        return spell_avro(value, named[schema], named) if schema in named else spell(value)
    if schema["type"] == "record":
        return [spell_avro(value[field["name"]], field["type"], named) for field in schema["fields"]]
    if schema["type"] == "array":
        return [spell_avro(element, schema["items"], named) for element in value]
    if schema["type"] == "map":
        return [[spell(key), spell_avro(v, schema["values"], named)] for key, v in value.items()]
    if schema["type"] == "fixed" and schema.get("logicalType") == "uuid":
        # fastavro knows that logical type only on strings.
        return spell(uuid.UUID(bytes=value))
    return spell(value)


def read_avro(contents):
    reader, named = fastavro.reader(io.BytesIO(contents)), {}
    schema = fastavro.parse_schema(json.loads(reader.metadata["avro.schema"]), named)
    rows = [spell_avro(record, schema, named) for record in reader]
    if isinstance(schema, dict) and schema["type"] == "record":
        return {"names": [field["name"] for field in schema["fields"]], "rows": rows}
    return {"names": ["value"], "rows": [[row] for row in rows]}


def read(path):
    with open(path, "rb") as file:
        contents = file.read()
    if contents.startswith(b"Obj"):
        return read_avro(contents)
    if contents.startswith(b"ORC"):
        return spell_table(pyarrow.orc.ORCFile(path).read())
    return spell_table(pyarrow.parquet.ParquetFile(path).read())
