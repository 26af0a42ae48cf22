// Integers are computed in 64 bits and decimals exactly. Text is the exact number that it spells.
import { Decimal, tenTo } from '../../values/decimal';
import { fail, fitInteger } from '../../values/parse';
import { isFloating, isInteger, isText, TYPES, type DataType } from '../../values/types';
import { apply, type Call, type Definition } from './definition';
import { commonType, converted, digitsOf, type Expression } from './expression';

/** The most digits that Spark gives a quotient, and the decimals that it keeps in any case. */
const [QUOTIENT_DIGITS, QUOTIENT_SCALE] = [38, 6];

interface Operator {
  integers: (a: bigint, b: bigint) => bigint;
  doubles: (a: number, b: number) => number;
  /** The scales of its operands add up. Otherwise they are made equal first. */
  isProduct?: boolean;
  /** How many digits Spark allows before the point of a decimal result, given its operands'. */
  wholeDigits: (a: number, b: number) => number;
}

const divisor = <T extends number | bigint>(b: T): T =>
  b === 0n || b === 0 ? fail('divides by zero') : b;

const ofSum = (a: number, b: number): number => 1 + Math.max(a, b);

export const ARITHMETIC: Record<string, Definition> = {
  '+': operator({ integers: (a, b) => a + b, doubles: (a, b) => a + b, wholeDigits: ofSum }),
  '-': operator({ integers: (a, b) => a - b, doubles: (a, b) => a - b, wholeDigits: ofSum }),
  '*': operator({
    integers: (a, b) => a * b,
    doubles: (a, b) => a * b,
    isProduct: true,
    wholeDigits: (a, b) => 1 + a + b,
  }),
  '%': operator({
    integers: (a, b) => a % divisor(b),
    doubles: (a, b) => a % divisor(b),
    wholeDigits: Math.min,
  }),
  pmod: operator({
    integers: (a, b) => (a % divisor(b) < 0n ? ((a % b) + b) % b : a % b),
    doubles: (a, b) => (a % divisor(b) < 0 ? ((a % b) + b) % b : a % b),
    wholeDigits: Math.min,
  }),
  '/': { arity: [2, 2], build: divide },
  div: {
    arity: [2, 2],
    build: (call) =>
      apply(call, [TYPES.number], TYPES.bigint, (a: Decimal, b: Decimal) => {
        const scale = Math.max(a.scale, b.scale);
        return fitInteger(a.at(scale) / divisor(b.at(scale)), 64);
      }),
  },
  negative: unary(
    (a) => -a,
    (a) => -a,
  ),
  abs: unary((a) => (a < 0n ? -a : a), Math.abs),
};

/** Text becomes an exact number, and an integer literal beside a decimal has only its own digits. */
function numericTypes({ args }: Call): DataType[] {
  const hasDecimal = args.some(({ type }) => type.kind === 'decimal');
  return args.map(({ type, isLiteral, run }) => {
    if (isText(type)) return TYPES.number;
    if (!hasDecimal || !isLiteral || !isInteger(type)) return type;
    return { kind: 'decimal', precision: `${run() as bigint}`.replace('-', '').length, scale: 0 };
  });
}

/** A whole number that was read from text is an integer, and overflows like one. */
function exactResult(type: DataType, unscaled: bigint, scale: number): Decimal {
  const isWhole = scale === 0 && type.kind === 'number';
  return new Decimal(isWhole ? fitInteger(unscaled, 64) : unscaled, scale);
}

function operator(own: Operator): Definition {
  const { integers, doubles, isProduct } = own;
  function build(call: Call): Expression {
    const [a, b] = numericTypes(call) as [DataType, DataType];
    const type = commonType(a, b) ?? TYPES.number;
    if (isFloating(type)) {
      const narrow = type.kind === 'float' ? Math.fround : Number;
      return apply(call, [type], type, (x: number, y: number) => {
        const result = narrow(doubles(x, y));
        const hasOverflown = !Number.isFinite(result) && Number.isFinite(x) && Number.isFinite(y);
        return hasOverflown ? fail(`is out of the range of a ${type.kind}`) : result;
      });
    }
    if (isInteger(type) || type.kind === 'void') {
      return apply(call, [TYPES.bigint], TYPES.bigint, (x: bigint, y: bigint) =>
        fitInteger(integers(x, y), 64),
      );
    }
    const resultType = type.kind === 'decimal' ? decimalResult(a, b, own) : TYPES.number;
    return apply(call, [TYPES.number], resultType, (x: Decimal, y: Decimal) => {
      const scale = isProduct ? x.scale + y.scale : Math.max(x.scale, y.scale);
      const result = isProduct
        ? integers(x.unscaled, y.unscaled)
        : integers(x.at(scale), y.at(scale));
      return exactResult(resultType, result, scale);
    });
  }
  return { arity: [2, 2], build };
}

function decimalResult(a: DataType, b: DataType, { isProduct, wholeDigits }: Operator): DataType {
  const [x, y] = [digitsOf(a), digitsOf(b)];
  const scale = isProduct ? x.scale + y.scale : Math.max(x.scale, y.scale);
  return { kind: 'decimal', precision: wholeDigits(x.whole, y.whole) + scale, scale };
}

/** A whole number in text must fit a double exactly, as one of an integer type must. */
function unlessRounded(operand: Expression): Expression {
  if (!isText(operand.type) && operand.type.kind !== 'number') return operand;
  return converted(operand, operand.type, (value: string | Decimal) => {
    const text = typeof value === 'string' ? value : value.scale === 0 ? `${value.unscaled}` : '';
    const digits = /^[ "]*[+-]?(\d{16,300})[ "]*$/.exec(text)?.[1];
    const isRounded = digits !== undefined && BigInt(Number(digits)) !== BigInt(digits);
    return isRounded ? fail('a double cannot hold exactly') : value;
  });
}

/** As in Spark, the quotient is a double, except that of decimals, which is rounded half up. */
function divide(call: Call): Expression {
  const [a, b] = numericTypes(call) as [DataType, DataType];
  if (commonType(a, b)?.kind !== 'decimal') {
    const args = call.args.map(unlessRounded);
    return apply({ ...call, args }, [TYPES.double], TYPES.double, (x: number, y: number) => {
      const result = x / divisor(y);
      return Number.isFinite(result) || !Number.isFinite(x + y)
        ? result
        : fail('is out of the range of a double');
    });
  }
  const [x, y] = [digitsOf(a), digitsOf(b)];
  const whole = x.whole + y.scale;
  const wanted = x.scale + y.whole + y.scale + 1;
  const scale = Math.max(QUOTIENT_SCALE, Math.min(wanted, QUOTIENT_DIGITS - whole));
  const type = { kind: 'decimal', precision: whole + scale, scale } as const;
  return apply(call, [TYPES.number], type, (top: Decimal, bottom: Decimal) => {
    const doubled =
      (2n * top.unscaled * tenTo(scale + bottom.scale)) /
      (divisor(bottom.unscaled) * tenTo(top.scale));
    return new Decimal((doubled + (doubled < 0n ? -1n : 1n)) / 2n, scale);
  });
}

function unary(integer: (a: bigint) => bigint, double: (a: number) => number): Definition {
  function build(call: Call): Expression {
    const [type] = numericTypes(call) as [DataType];
    if (isFloating(type)) return apply(call, [type], type, double);
    if (isInteger(type) || type.kind === 'void') {
      return apply(call, [TYPES.bigint], TYPES.bigint, (a: bigint) => fitInteger(integer(a), 64));
    }
    const resultType = type.kind === 'decimal' ? type : TYPES.number;
    return apply(call, [TYPES.number], resultType, (a: Decimal) =>
      exactResult(resultType, integer(a.unscaled), a.scale),
    );
  }
  return { arity: [1, 1], build };
}
