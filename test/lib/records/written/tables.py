"""Seeded tables for pyarrow, and records for fastavro. Each function takes a number of rows."""

import datetime
import decimal
import random
import uuid

import pyarrow as pa

rand = random.Random()
TEXTS = ["", "a", "Zoë", "日本語", "tab\tand\nline", '"quoted" \\', "😀" * 20, "x" * 300]
FLOATS = [0.0, -0.0, 1.5, float("nan"), float("inf"), float("-inf"), 1e-40, 3e38]
EXACT = decimal.Context(prec=80)


def maybe(make):
    return lambda: None if rand.random() < 0.2 else make()


def between(low, high):
    return lambda: rand.choice([low, high, 0, rand.randint(low, high), rand.randint(low, high)])


def signed(bits):
    return between(-(2 ** (bits - 1)), 2 ** (bits - 1) - 1)


def decimals(precision, scale):
    unscaled = between(1 - 10**precision, 10**precision - 1)
    return lambda: EXACT.scaleb(decimal.Decimal(unscaled()), -scale)


def some(make):
    return lambda: [make() for _ in range(rand.choice([0, 1, 2, 5]))]


def text():
    return rand.choice(TEXTS) + rand.choice(["", str(rand.randrange(10**6))])


def floating():
    return rand.choice([rand.choice(FLOATS), rand.uniform(-1e9, 1e9)])


def boolean():
    return rand.random() < 0.5


def table_of(rows, columns):
    arrays = {"id": pa.array(range(rows), pa.int64())}
    for name, (kind, make) in columns.items():
        arrays[name] = pa.array([maybe(make)() for _ in range(rows)], kind)
    fields = [pa.field(name, array.type, nullable=name != "id") for name, array in arrays.items()]
    return pa.table(arrays, schema=pa.schema(fields))


def common_columns():
    nanos = between(-(2**62), 2**62)
    return {
        "boolean": (pa.bool_(), boolean),
        **{f"int{bits}": (pa.type_for_alias(f"int{bits}"), signed(bits)) for bits in (8, 16, 32, 64)},
        "float": (pa.float32(), floating),
        "double": (pa.float64(), floating),
        "string": (pa.string(), text),
        "few": (pa.string(), lambda: rand.choice(TEXTS)),
        "none": (pa.string(), lambda: None),
        "binary": (pa.binary(), lambda: rand.randbytes(rand.randrange(9))),
        **{f"decimal{p}": (pa.decimal128(p, s), decimals(p, s)) for p, s in [(9, 2), (18, 0), (38, 10)]},
        "date": (pa.date32(), between(-719_162, 2_932_896)),
        "instant": (pa.timestamp("ns", "UTC"), nanos),
        "clock": (pa.timestamp("ns"), nanos),
        "millis": (pa.timestamp("ms", "UTC"), between(-(2**42), 2**42)),
        "micros": (pa.timestamp("us"), between(-(2**52), 2**52)),
    }


def scalars(rows):
    """The types that both Parquet and ORC have."""
    return table_of(rows, common_columns())


def parquet_scalars(rows):
    unsigned = {f"uint{b}": (pa.type_for_alias(f"uint{b}"), between(0, 2**b - 1)) for b in (8, 16, 32, 64)}
    return table_of(
        rows,
        {
            **common_columns(),
            **unsigned,
            "half": (pa.float16(), lambda: rand.randint(-2048, 2048) / 64),
            "fixed": (pa.binary(3), lambda: rand.randbytes(3)),
            "uuid": (pa.uuid(), lambda: rand.randbytes(16)),
            "decimal76": (pa.decimal256(76, 38), decimals(76, 38)),
            "timeMillis": (pa.time32("ms"), between(0, 86_399_999)),
            "timeNanos": (pa.time64("ns"), between(0, 86_400 * 10**9 - 1)),
            "void": (pa.null(), lambda: None),
        },
    )


def nested(rows):
    number = maybe(signed(64))
    point = pa.struct([("x", pa.int64()), ("tags", pa.list_(pa.string()))])

    def make_point():
        return {"x": number(), "tags": maybe(some(maybe(text)))()}

    def entries(make):
        return lambda: [(f"k{i}", value) for i, value in enumerate(some(make)())]

    return table_of(
        rows,
        {
            "list": (pa.list_(pa.int64()), some(number)),
            "lists": (pa.list_(pa.list_(pa.string())), some(maybe(some(maybe(text))))),
            "struct": (point, make_point),
            "inner": (pa.struct([("p", point)]), lambda: {"p": maybe(make_point)()}),
            "structs": (pa.list_(point), some(maybe(make_point))),
            "map": (pa.map_(pa.string(), pa.decimal128(9, 2)), entries(maybe(decimals(9, 2)))),
            "maps": (pa.map_(pa.string(), point), entries(maybe(make_point))),
        },
    )


def unions(rows):
    tags = pa.array([rand.randrange(2) for _ in range(rows)], pa.int8())
    members = [pa.array([signed(64)() for _ in range(rows)]), pa.array([text() for _ in range(rows)])]
    return pa.table({"union": pa.UnionArray.from_sparse(tags, members)})


def integers(rows):
    """Runs of every kind and width that ORC's and Parquet's encodings tell apart."""

    def run(bits):
        count, top = rand.choice([3, 9, 40, 150]), 2**bits
        base, sign = rand.randrange(-top, top), rand.choice([-1, 1])
        step, small = top // (2 * count), 2 ** (bits // 4)
        return rand.choice(
            [
                [base] * count,
                [base // 2 + sign * step * i for i in range(count)],
                sorted((rand.randrange(top) for _ in range(count)), reverse=sign < 0),
                [rand.randrange(-top, top) for _ in range(count)],
                [top - 1 if i % 30 == 7 else rand.randrange(-small, small) for i in range(count)],
            ]
        )

    def column(bits):
        values = []
        while len(values) < rows:
            values += run(bits)
        return pa.array(values[:rows], pa.int64())

    widths = (1, 3, 7, 12, 17, 23, 25, 29, 31, 33, 39, 41, 47, 49, 52, 55, 62, 63)
    return pa.table({f"bits{bits}": column(bits) for bits in widths})


def distinct(rows):
    """Its dictionaries are as long as it is."""
    return table_of(
        rows,
        {
            "number": (pa.int32(), lambda: rand.randrange(2**31)),
            "string": (pa.string(), lambda: rand.randbytes(10).hex()),
            "decimal": (pa.decimal128(20, 2), lambda: decimal.Decimal(rand.randrange(2**60)).scaleb(-2)),
        },
    )


def swelling(rows):
    """After 2,040 empty lists come lists of 4,200 booleans."""
    offsets = pa.array([max(0, row - 2040) * 4200 for row in range(rows + 1)], pa.int32())
    lists = pa.ListArray.from_arrays(offsets, pa.repeat(False, offsets[-1].as_py()))
    return pa.table({"id": pa.array(range(rows), pa.int64()), "list": lists})


def recent_times(rows):
    nanos = between(0, 2**31 * 10**9)
    return table_of(rows, {"clock": (pa.timestamp("ns"), nanos), "instant": (pa.timestamp("ns", "UTC"), nanos)})


def year_one(rows):
    """1 January of the year 1 in the Julian calendar."""
    days = pa.array([-719_164] * rows, pa.date32())
    return pa.table({"date": days, "time": days.cast(pa.timestamp("us", "UTC"))})


def acid(rows):
    names = "operation originalTransaction bucket rowId currentTransaction".split()
    return pa.table({**{name: [0] * rows for name in names}, "row": [{"x": 1}] * rows})


def logical(kind, meaning, **details):
    return {"type": kind, "logicalType": meaning, **details}


def avro_of(rows, columns):
    fields = [{"name": name, "type": ["null", kind]} for name, (kind, _) in columns.items()]
    schema = {"type": "record", "name": "row", "namespace": "test"}
    schema["fields"] = [{"name": "id", "type": "long"}, *fields]
    makers = {name: maybe(make) for name, (_, make) in columns.items()}
    return schema, [{"id": i, **{n: make() for n, make in makers.items()}} for i in range(rows)]


def avro_scalars(rows):
    millis, micros = between(-(2**45), 2**45), between(-(2**55), 2**55)
    wide = logical("fixed", "decimal", name="wide", size=16, precision=38, scale=10)
    return avro_of(
        rows,
        {
            "boolean": ("boolean", boolean),
            "int": ("int", signed(32)),
            "long": ("long", lambda: signed(rand.randint(1, 64))()),
            "float": ("float", floating),
            "double": ("double", floating),
            "string": ("string", text),
            "bytes": ("bytes", lambda: rand.randbytes(rand.randrange(9))),
            "fixed": ({"type": "fixed", "name": "three", "size": 3}, lambda: rand.randbytes(3)),
            "enum": ({"type": "enum", "name": "ab", "symbols": ["A", "B"]}, lambda: rand.choice("AB")),
            "decimal": (logical("bytes", "decimal", precision=9, scale=2), decimals(9, 2)),
            "wide": (wide, decimals(38, 10)),
            "uuid": (logical("string", "uuid"), lambda: uuid.UUID(bytes=rand.randbytes(16))),
            "date": (logical("int", "date"), between(-719_162, 2_932_896)),
            "timeMillis": (logical("int", "time-millis"), between(0, 86_399_999)),
            "timeMicros": (logical("long", "time-micros"), between(0, 86_399_999_999)),
            "millis": (logical("long", "timestamp-millis"), millis),
            "micros": (logical("long", "timestamp-micros"), micros),
            "clockMillis": (logical("long", "local-timestamp-millis"), millis),
            "clockMicros": (logical("long", "local-timestamp-micros"), micros),
            "unknown": (logical("long", "no-such-type"), signed(64)),
        },
    )


def avro_nested(rows):
    tags = {"name": "tags", "type": {"type": "array", "items": ["string", "null"]}}
    point = {"type": "record", "name": "point", "fields": [{"name": "x", "type": "long"}, tags]}

    def make_point():
        return {"x": signed(64)(), "tags": some(maybe(text))()}

    def make_map():
        return {f"k{i}": value for i, value in enumerate(some(make_point)())}

    def either():
        return rand.choice([text, signed(64)])()

    return avro_of(
        rows,
        {
            "struct": (point, make_point),
            "structs": ({"type": "array", "items": ["null", "point"]}, some(maybe(make_point))),
            "map": ({"type": "map", "values": "test.point"}, make_map),
            "unions": ({"type": "array", "items": ["string", "null", "long"]}, some(maybe(either))),
            "numbers": ({"type": "array", "items": ["int", "long"]}, some(signed(64))),
        },
    )


def avro_strings(rows):
    return "string", [text() for _ in range(rows)]


def avro_recursive(rows):
    fields = [{"name": "next", "type": ["null", "node"]}]
    return {"type": "record", "name": "node", "fields": fields}, [{"next": None}] * rows


def avro_year_one(rows):
    day = datetime.timedelta(days=-719_164)
    fields = [
        {"name": "date", "type": logical("int", "date")},
        {"name": "time", "type": logical("long", "timestamp-millis")},
    ]
    record = {"date": day.days, "time": day // datetime.timedelta(milliseconds=1)}
    return {"type": "record", "name": "row", "fields": fields}, [record] * rows
