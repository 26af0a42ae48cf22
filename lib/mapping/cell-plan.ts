// Fits the rules to the fields of one file. What fails here fails the checks, before any row is read.
import { invalidInput } from '../errors';
import { toByteString, type ByteString } from '../values/byte-string';
import { floorDivide, NANOS_PER_MILLI } from '../values/calendar';
import { unquote } from '../values/json';
import { fail, parserOf } from '../values/parse';
import {
  describeType,
  isTime,
  TYPES,
  type Conversion,
  type DataType,
  type Entry,
  type Field,
  type Value,
} from '../values/types';
import {
  blaming,
  fixedColumnOf,
  type CellOptions,
  type CellRule,
  type CellRules,
  type Rule,
} from './cell-rules';
import {
  familyOf,
  IGNORED,
  indexOfName,
  isCellColumn,
  qualifierOf,
  ROW_KEY,
  TIMESTAMP,
  TTL,
  UNNAMED,
} from './columns';
import { TO_BYTES } from './expressions/bytes';
import { Compiler, membersIn, noSuchField, type Partition } from './expressions/compile';
import { named } from './expressions/definition';
import { BadRecord, cast, converted, type Expression } from './expressions/expression';
import { Scope } from './expressions/scope';
import { ExpressionError } from './expressions/syntax';

type Bytes = () => ByteString | null;
export type NamedValue = [qualifier: ByteString, value: ByteString | null];

/** The functions give their values for the scope's record, and throw `BadRecord`. */
export interface CellPlan {
  scope: Scope;
  /** The indexes of the fields that are read. */
  used: number[];
  row: Bytes;
  time?: () => bigint | null;
  ttl?: () => bigint | null;
  deleteWhen?: () => Value;
  fixed: FixedCell[];
  varying: { family: string; cells: () => NamedValue[] }[];
  /** Those that `deleteWhen` deletes. */
  families: string[];
  /** The fields that a header leaves without a name. They must stay empty. */
  unnamed: number[];
}

/** One whose column, as `family:qualifier`, is the same for every record. */
export interface FixedCell {
  column: string;
  value: Bytes;
  /** The index of the field that is its value, if no expression is. */
  field?: number;
  /** That field is a string or binary, and so is stored as it is. */
  isBytes?: boolean;
  /** With binary values: the type whose bytes it holds, where that is known beforehand. */
  storedAs?: string;
}

export interface FileShape {
  fields: Field[];
  partition: Partition;
  /** What each field means, if the options list that in place of expressions. */
  columns?: string[];
  /** Records may have further fields. */
  isOpen?: boolean;
}

const MAX_TIMESTAMP = 2n ** 63n - 2n;
const parseLong = parserOf(TYPES.bigint);
const parseDouble = parserOf(TYPES.double);

export function planCells(options: CellOptions, rules: CellRules, shape: FileShape): CellPlan {
  return new Planner(options, rules, shape).plan();
}

class Planner {
  private readonly scope: Scope;
  private readonly compiler: Compiler;
  private readonly fixed: CellPlan['fixed'] = [];
  private readonly varying: CellPlan['varying'] = [];

  constructor(
    private readonly options: CellOptions,
    private readonly rules: CellRules,
    private readonly shape: FileShape,
  ) {
    this.scope = new Scope(rules.zone);
    this.compiler = new Compiler(this.scope, shape.fields, shape.partition);
  }

  plan(): CellPlan {
    const { rules, scope, compiler, fixed, varying } = this;
    const { family } = this.options;
    for (const rule of rules.cells) blaming(rule.option, () => this.addCell(rule));
    const columns =
      this.shape.columns ?? blaming(`--family ${family}`, () => this.columnsOfFamily());
    for (const [index, column] of columns.entries()) {
      if (!isCellColumn(column)) continue;
      const field = compiler.field(index);
      const value = blaming('--values binary', () => this.stored(field));
      const isBytes = field.type.kind === 'string' || field.type.kind === 'binary';
      fixed.push({ column, value, field: index, isBytes, storedAs: this.storedAs(field) });
    }
    if (family !== undefined && this.shape.isOpen) this.addOtherFields(family);
    this.checkColumns();

    /** From an option, or else from the field that has this meaning. */
    const from = <T>(
      rule: Rule | undefined,
      column: string | undefined,
      use: (e: Expression) => T,
    ): T | undefined => {
      if (rule) return blaming(rule.option, () => use(compiler.compile(rule.node)));
      const index = column === undefined ? -1 : columns.indexOf(column);
      return index < 0 ? undefined : blaming(column!, () => use(compiler.field(index)));
    };
    const row = from(rules.row, ROW_KEY, (key) => this.bytes(key))!;
    const time = from(rules.time, TIMESTAMP, (ms) => this.milliseconds(ms));
    const ttl = from(undefined, TTL, (ms) =>
      this.milliseconds({ ...ms, run: () => ms.run() || null }),
    );
    const deleteWhen = from(rules.deleteWhen, undefined, (e) => cast(e, TYPES.boolean, scope).run);
    const unnamed = [...columns.keys()].filter((index) => columns[index] === UNNAMED);
    const used = [...new Set([...scope.used, ...unnamed])].sort((a, b) => a - b);
    const families = [...new Set([family ?? [], rules.cells.map((rule) => rule.family)].flat())];
    return { scope, used, row, time, ttl, deleteWhen, fixed, varying, families, unnamed };
  }

  private checkColumns(): void {
    const { fixed, varying } = this;
    const seen = new Set<string>();
    const twice = fixed.find(({ column }) => seen.size === seen.add(column).size);
    if (twice) {
      const reason = 'two fields or options give it a value';
      throw invalidInput(`column ${twice.column}`, reason, 'Leave one of them out.');
    }
    if (fixed.length + varying.length === 0 && !this.rules.deleteWhen) {
      const reason = 'no field is left to make a cell';
      const remedy = 'Check --ignore, or give a --cell.';
      throw invalidInput(`--family ${this.options.family}`, reason, remedy);
    }
  }

  private addCell(rule: CellRule): void {
    const { family, qualifier } = rule;
    const expression = this.compiler.compile(rule.node);
    if (qualifier === '*')
      return void this.varying.push({ family, cells: this.entriesOf(expression) });
    const [column, value] = [fixedColumnOf(rule), this.stored(expression)];
    if (column !== undefined)
      return void this.fixed.push({ column, value, storedAs: this.storedAs(expression) });
    const parts = qualifier.map((part): (() => ByteString) => {
      if (typeof part === 'string') return constant(toByteString(part));
      const text = this.bytes(this.compiler.compile(part));
      return () => text() ?? isNull(`${part.source}, in a qualifier,`);
    });
    const joined = (): ByteString => {
      try {
        return parts.reduce((all, part) => this.scope.append(all, part()), '');
      } catch (error) {
        throw named(error, 'a qualifier');
      }
    };
    this.varying.push({ family, cells: () => [[joined(), value()]] });
  }

  /** What each field means with `family`: a cell, unless a cell has its name or it is ignored. */
  private columnsOfFamily(): string[] {
    const { family, ignore = [] } = this.options;
    if (family === undefined) return [];
    const names = this.shape.fields.map(({ name }) => name);
    const lacking = ignore.find(
      (name) => indexOfName([...names, ...this.shape.partition.keys()], name) < 0,
    );
    if (lacking !== undefined || !(this.shape.isOpen || names.some(Boolean)))
      throw noSuchField(lacking, names);
    const taken = this.fixed
      .filter(({ column }) => familyOf(column) === family)
      .map(({ column }) => qualifierOf(column));
    const left = new Set([...ignore, ...taken].map((name) => indexOfName(names, name)));
    return names.map((name, index) => (left.has(index) ? IGNORED : name && `${family}:${name}`));
  }

  private addOtherFields(family: string): void {
    const own = this.fixed.filter(({ column }) => familyOf(column) === family);
    const taken = new Set(own.map(({ column }) => toByteString(qualifierOf(column))));
    const others = (): Value =>
      this.scope.record.otherFields!().filter(([name]) => !taken.has(name));
    const type: DataType = { kind: 'map', key: TYPES.string, value: TYPES.json };
    this.varying.push({ family, cells: this.entriesOf({ type, source: 'a field', run: others }) });
  }

  /** A cell for each entry of a map, or for each member of a struct or of an object in JSON. */
  private entriesOf(whole: Expression): () => NamedValue[] {
    const { type, source } = whole;
    let entry: Entry;
    const part = (partType: DataType, at: 0 | 1): Expression => ({
      type: partType,
      source: `an entry of ${source}`,
      run: () => entry[at],
    });
    if (type.kind === 'struct') {
      const names = type.fields.map(({ name }) => toByteString(name));
      const values = type.fields.map((field) => this.stored(part(field.type, 1)));
      const cellOf = (value: Value, i: number): NamedValue => {
        entry = [null, value];
        return [names[i]!, values[i]!()];
      };
      return () => ((whole.run() as Value[] | null) ?? names.map(() => null)).map(cellOf);
    }
    if (type.kind === 'json')
      return this.entriesOf(
        converted(whole, { kind: 'map', key: TYPES.string, value: type }, membersIn),
      );
    if (type.kind !== 'map')
      throw new ExpressionError(
        `${source} has the type ${describeType(type)}, where * needs a map`,
      );
    const [key, value] = [this.bytes(part(type.key, 0)), this.stored(part(type.value, 1))];
    const cellOf = (own: Entry): NamedValue => {
      entry = own;
      return [key() ?? isNull(`a key of ${source}`), value()];
    };
    return () => (whole.run() as Entry[] | null)?.map(cellOf) ?? [];
  }

  private bytes(expression: Expression): Bytes {
    return cast(expression, TYPES.binary, this.scope).run as Bytes;
  }

  /** A cell's value. */
  private stored(expression: Expression): Bytes {
    const { kind } = expression.type;
    if (this.options.values !== 'binary') return this.bytes(expression);
    if (kind === 'number') {
      const reason = `${expression.source} is a number whose type is not known, so --values binary cannot store it`;
      throw new ExpressionError(reason, 'Put long_bytes or decimal_bytes around it.');
    }
    const convert = kind === 'json' ? jsonBytes : (TO_BYTES as Record<string, Conversion>)[kind];
    return this.bytes(convert ? converted(expression, TYPES.binary, convert) : expression);
  }

  private storedAs({ type: { kind } }: Expression): string | undefined {
    if (this.options.values !== 'binary' || kind === 'json' || kind === 'void') return undefined;
    return kind in TO_BYTES ? kind : 'text';
  }

  private milliseconds(time: Expression): () => bigint | null {
    const check = (ms: bigint): bigint =>
      ms >= 0n && ms <= MAX_TIMESTAMP ? ms : fail('is not a timestamp that HBase can store');
    const { run } = isTime(time.type)
      ? converted(cast(time, TYPES.timestamp, this.scope), TYPES.bigint, (instant: bigint) =>
          check(floorDivide(instant, NANOS_PER_MILLI)),
        )
      : converted(cast(time, TYPES.bigint, this.scope), TYPES.bigint, check);
    return run as () => bigint | null;
  }
}

/** JSON has one kind of number, so how it is written decides between a long and a double. */
function jsonBytes(json: ByteString): ByteString {
  if (json === 'true' || json === 'false') return TO_BYTES.boolean(json === 'true');
  if (/^-?\d+$/.test(json)) return TO_BYTES.bigint(parseLong(json) as bigint);
  return /^-?\d/.test(json) ? TO_BYTES.double(parseDouble(json) as number) : unquote(json);
}

function constant<T>(value: T): () => T {
  return () => value;
}

export function isNull(what: string): never {
  throw new BadRecord(`${what} is NULL`);
}
