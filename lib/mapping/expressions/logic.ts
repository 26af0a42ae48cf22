// Comparisons and choices, in SQL's logic of true, false and NULL.
import type { ByteString } from '../../values/byte-string';
import { Decimal } from '../../values/decimal';
import { unquote } from '../../values/json';
import {
  describeType,
  isDecimal,
  isFloating,
  isNested,
  isNumeric,
  isText,
  TYPES,
  type DataType,
  type Value,
} from '../../values/types';
import { apply, fixed, type Call, type Definition } from './definition';
import { cast, commonType, type Expression } from './expression';
import { ExpressionError } from './syntax';

const JSON_NUMBER = /^-?\d/;

export const LOGIC: Record<string, Definition> = {
  '=': comparison((order) => order === 0),
  '!=': comparison((order) => order !== 0),
  '<': comparison((order) => order < 0),
  '<=': comparison((order) => order <= 0),
  '>': comparison((order) => order > 0),
  '>=': comparison((order) => order >= 0),
  and: { arity: [2, 2], build: (call) => decidedBy(false, call) },
  or: { arity: [2, 2], build: (call) => decidedBy(true, call) },
  not: fixed([TYPES.boolean], TYPES.boolean, (value: boolean) => !value),
  in: {
    arity: [2, Infinity],
    build({ args: [subject, ...choices], ...call }) {
      const once = remembered(subject!);
      const args = choices.map((choice) => equals({ ...call, args: [once.again, choice] }));
      const isAny = decidedBy(true, { ...call, args });
      return { ...isAny, run: () => (once.run() === null ? null : isAny.run()) };
    },
  },
  isnull: {
    arity: [1, 1],
    build: ({ args: [arg], source }) => ({
      type: TYPES.boolean,
      source,
      run: () => arg!.run() === null,
    }),
  },
  if: {
    arity: [3, 3],
    build({ args: [condition, ...choices], scope, source }) {
      const test = cast(condition!, TYPES.boolean, scope).run;
      const [yes, no] = alike({ args: choices, scope, source }) as [Expression, Expression];
      return { type: yes.type, source, run: () => (test() ? yes.run() : no.run()) };
    },
  },
  coalesce: {
    arity: [1, Infinity],
    build(call) {
      const choices = alike(call);
      const run = (): Value =>
        choices.reduce<Value>((found, choice) => found ?? choice.run(), null);
      return { type: choices[0]!.type, source: call.source, run };
    },
  },
  nullif: {
    arity: [2, 2],
    build({ args: [subject, other], ...call }) {
      const once = remembered(subject!);
      const isSame = equals({ ...call, args: [once.again, other!] }).run;
      const run = (): Value => (once.run() === null || isSame() ? null : once.again.run());
      return { type: subject!.type, source: call.source, run };
    },
  },
};

function equals(call: Call): Expression {
  return LOGIC['=']!.build(call);
}

/** Computing an argument twice would take twice as long for each level of nesting. */
function remembered(expression: Expression): { run: () => Value; again: Expression } {
  let value: Value = null;
  return {
    run: () => (value = expression.run()),
    again: expression.isLiteral ? expression : { ...expression, run: () => value },
  };
}

function decidedBy(decisive: boolean, { args, scope, source }: Call): Expression {
  const tests = args.map((arg) => cast(arg, TYPES.boolean, scope).run);
  function run(): Value {
    let result: Value = !decisive;
    for (const test of tests) {
      const value = test();
      if (value === decisive) return decisive;
      if (value === null) result = null;
    }
    return result;
  }
  return { type: TYPES.boolean, source, run };
}

function alike({ args, scope, source }: Call): Expression[] {
  const type = args.reduce(
    (all, arg) => commonType(all, arg.type) ?? mismatch(source, all, arg.type),
    TYPES.void,
  );
  return args.map((arg) => cast(arg, type, scope));
}

/** Text that is compared with another type is read as that type. */
function comparison(holds: (order: number) => boolean): Definition {
  function build(call: Call): Expression {
    const [a, b] = call.args.map(({ type }) => type) as [DataType, DataType];
    const other = isText(a) === isText(b) ? undefined : isText(a) ? b : a;
    let type = other ?? commonType(a, b) ?? mismatch(call.source, a, b);
    if (isNested(type)) mismatch(call.source, a, b);
    if (other?.kind === 'date') type = TYPES.timestamp;
    if (isDecimal(type) || (other && isNumeric(type) && !isFloating(type))) type = TYPES.number;
    const compare =
      { number: compareDecimals, json: compareJson }[type.kind as string] ?? compareOthers;
    return apply(call, [type], TYPES.boolean, (x, y) => holds(compare(x, y)));
  }
  return { arity: [2, 2], build };
}

function compareDecimals(a: Decimal, b: Decimal): number {
  const scale = Math.max(a.scale, b.scale);
  return Number(a.at(scale) - b.at(scale));
}

/** Only the values show whether two fields of JSON are numbers. */
function compareJson(a: ByteString, b: ByteString): number {
  if (JSON_NUMBER.test(a) && JSON_NUMBER.test(b)) {
    return compareDecimals(Decimal.parse(a), Decimal.parse(b));
  }
  return compareOthers(unquote(a), unquote(b));
}

/** As in Spark, NaN equals itself and is above every other number. */
function compareOthers<T>(a: T, b: T): number {
  return a < b ? -1 : a > b ? 1 : Number(Number.isNaN(a)) - Number(Number.isNaN(b));
}

function mismatch(source: string, a: DataType, b: DataType): never {
  throw new ExpressionError(`${source} cannot match ${describeType(a)} with ${describeType(b)}`);
}
