// Takes records to cells in memory, by the steps that an import takes.
import { CellView, Dictionary, firstCellAt, rowAt } from '../../../lib/cells/fragment';
import { SortBuffer } from '../../../lib/cells/sort-buffer';
import { printableKey, TYPE_CODES } from '../../../lib/hfile/format/keys';
import { planCells, type FileShape } from '../../../lib/mapping/cell-plan';
import { parseCellRules } from '../../../lib/mapping/cell-rules';
import { checkCalls, Compiler } from '../../../lib/mapping/expressions/compile';
import { Scope } from '../../../lib/mapping/expressions/scope';
import { parseExpression } from '../../../lib/mapping/expressions/syntax';
import { FieldMapping } from '../../../lib/mapping/field-mapping';
import { partitionOf } from '../../../lib/mapping/partition';
import { PlanEncoder } from '../../../lib/mapping/plan-encoder';
import { loadReader, readHead } from '../../../lib/records';
import { fromByteString, toBuffer, toByteString } from '../../../lib/values/byte-string';
import { textOf } from '../../../lib/values/format';
import { parserOfJson } from '../../../lib/values/parse';
import { TYPES, type DataType, type Field, type Value } from '../../../lib/values/types';
import { Zone } from '../../../lib/values/zone';
import { inputOf } from '../../support/records';

const buffer = SortBuffer.take(1 << 24);
const TYPE_NAMES = new Map(Object.entries(TYPE_CODES).map(([name, code]) => [code, name]));

export const decimal = (precision, scale): DataType => ({ kind: 'decimal', precision, scale });
export const array = (element): DataType => ({ kind: 'array', element });
export const map = (key, value): DataType => ({ kind: 'map', key, value });
export const struct = (types): DataType => ({ kind: 'struct', fields: fieldsOf(types) });

export function fieldsOf(types: Record<string, DataType>): Field[] {
  return Object.entries(types).map(([name, type]) => ({ name, type }));
}

/** From what JSON would hold for the type. A Buffer is taken as it is. */
export function valueOf(type: DataType, given: unknown): Value {
  if (Buffer.isBuffer(given)) return given.toString('latin1');
  const json = type.kind === 'json' ? (given as string) : JSON.stringify(given);
  return parserOfJson(type)(json && toByteString(json));
}

export function recordOf(values: Value[]) {
  return { fieldCount: values.length, value: (index) => values[index] ?? null };
}

/** The function gives the bytes of the expression's text. */
export function compile(text: string, fields: Field[], zone = 'UTC') {
  const scope = new Scope(Zone.named(zone)!);
  const node = parseExpression(text);
  checkCalls(node);
  const { type, run } = new Compiler(scope, fields, new Map()).compile(node);
  const toText = textOf(type, scope.zone);
  return (values: Value[]) => {
    scope.begin(recordOf(values));
    const value = run();
    return value === null ? null : toText(value as never);
  };
}

/** @param record each field as text, as bytes of text, or as a type and a value */
export function evaluateBytes(text: string, record: object = {}, zone?: string): Buffer | null {
  const typed = Object.entries(record).map(([name, given]) => {
    const [type, value] = Array.isArray(given) ? given : [TYPES.string, given];
    return { name, type, value: valueOf(type, value) };
  });
  const bytes = compile(text, typed, zone)(typed.map(({ value }) => value));
  return bytes === null ? null : toBuffer(bytes);
}

export function evaluate(text: string, record?: object, zone?: string): string | null {
  return evaluateBytes(text, record, zone)?.toString() ?? null;
}

/** Reads a file's bytes, and gives its cells in HBase's order and the reasons for its bad rows. */
export async function mapFile(contents: string | Buffer, options, name = '/in/part-0.csv') {
  const file = inputOf(name, contents);
  const partition = partitionOf(name);
  const mapping = new FieldMapping(options, parseCellRules(options), partition);
  const { layout, framing, ...head } = (await readHead(file, options, mapping))!;
  const names = mapping.givenNames ?? layout.names;
  const columns = mapping.columnsOf(names);
  const fields = (columns ?? names ?? head.fields).map((_, i) => ({
    name: names?.[i] ?? '',
    type: head.fields[i]?.type ?? TYPES.string,
  }));
  const sink = new CellSink(options, { fields, partition, columns, isOpen: layout.isOpen });
  const reader = (await loadReader(layout.format))!.open({ ...file, ...framing, layout });
  const start = framing.preambleBytes;
  const slice = await reader.openSlice({ from: start, start }, sink.plan.used);
  for await (const batch of slice.batches(0)) while (batch.next()) sink.add(batch.record);
  return sink.finish();
}

/** The same for rows of a format with a schema. */
export function mapRows(types: Record<string, DataType>, rows: unknown[][], options) {
  const fields = fieldsOf(types);
  const columns = new FieldMapping(options).columnsOf(Object.keys(types));
  const sink = new CellSink(options, { fields, partition: new Map(), columns });
  for (const row of rows) sink.add(recordOf(row.map((v, i) => valueOf(fields[i].type, v))));
  return sink.finish();
}

class CellSink {
  readonly plan;
  private readonly dictionary: Dictionary;
  private readonly encoder: PlanEncoder;
  private readonly bad: string[] = [];

  constructor(options, shape: FileShape) {
    this.plan = planCells(options, parseCellRules(options), shape);
    const columns = this.plan.fixed.map(({ column }) => column);
    this.dictionary = new Dictionary(columns, 0);
    const fieldCount = shape.fields.length;
    this.encoder = new PlanEncoder(this.plan, this.dictionary, { ...options, fieldCount });
    buffer.clear();
  }

  add(record): void {
    const problem = record.problem ?? this.encoder.encode(record, buffer);
    if (problem !== undefined) this.bad.push(problem);
  }

  async finish(): Promise<{ cells: string[]; bad: string[] }> {
    const cells: string[] = [];
    const cell = new CellView(this.dictionary);
    function add({ bytes, words }, start: number): void {
      const end = start + words.getInt32(start);
      for (let at = firstCellAt(bytes, start); at < end; at = cell.end) {
        cells.push(`${printableKey(rowAt(bytes, start))} ${describeCell(cell.read(bytes, at))}`);
      }
    }
    await buffer.sortInto({ add, needsDrain: false, drain: async () => {} }, this.dictionary);
    return { cells, bad: this.bad };
  }
}

/** As `family:qualifier@timestamp+ttl=value`, with only the parts that it has of its own. */
function describeCell(cell: CellView): string {
  const { bytes, column, columnStart, columnLength, time, timeAt, ttlAt, type } = cell;
  const qualifierAt = columnStart + 1 + column[columnStart];
  return [
    fromByteString(column.toString('latin1', columnStart + 1, qualifierAt)),
    `:${printableKey(column.subarray(qualifierAt, columnStart + columnLength))}`,
    time === bytes ? `@${time.readBigInt64BE(timeAt)}` : '',
    ttlAt < 0 ? '' : `+${bytes.readBigInt64BE(ttlAt)}`,
    type === TYPE_CODES.Put
      ? `=${printableKey(bytes.subarray(cell.valueStart, cell.end))}`
      : ` ${TYPE_NAMES.get(type)}`,
  ].join('');
}
