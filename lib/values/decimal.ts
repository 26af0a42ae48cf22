import { BadValue } from './types';

/** As many as Arrow's widest decimal has. */
export const MAX_DIGITS = 76;
/** Enough for the shortest form of any double. */
export const MAX_SCALE = 400;

const HIGHEST = 10n ** BigInt(MAX_DIGITS) - 1n;
const LOWEST = -HIGHEST;
const POWERS = Array.from({ length: MAX_DIGITS + 1 }, (_, power) => 10n ** BigInt(power));
const SYNTAX = /^([+-]?)(\d*)(?:\.(\d*))?(?:e([+-]?\d+))?$/i;

/** An exact number: `unscaled` divided by ten to the power of `scale`, which is not negative. */
export class Decimal {
  constructor(
    readonly unscaled: bigint,
    readonly scale: number,
  ) {
    if (scale > MAX_SCALE || unscaled > HIGHEST || unscaled < LOWEST) throw tooLong();
  }

  static parse(text: string): Decimal {
    if (text.length > MAX_SCALE) throw tooLong();
    const [, sign, whole = '', fraction = '', exponent = 0] = SYNTAX.exec(text) ?? [];
    if (whole === '' && fraction === '') throw new BadValue('is not a number');
    return Decimal.of(BigInt(sign + whole + fraction), fraction.length - Number(exponent));
  }

  /** @param scale may be negative */
  static of(unscaled: bigint, scale: number): Decimal {
    if (scale < -MAX_DIGITS) throw tooLong();
    return scale < 0 ? new Decimal(unscaled * tenTo(-scale), 0) : new Decimal(unscaled, scale);
  }

  /** What `unscaled` would be at another scale. It never rounds. */
  at(scale: number): bigint {
    const { unscaled } = this;
    if (scale === this.scale) return unscaled;
    if (scale > this.scale) return unscaled * tenTo(scale - this.scale);
    const divisor = tenTo(this.scale - scale);
    if (unscaled % divisor === 0n) return unscaled / divisor;
    throw new BadValue(scale ? `has more than ${scale} decimals` : 'is not a whole number');
  }

  toString(): string {
    return decimalText(this.unscaled, this.scale);
  }
}

/** @param scale not negative */
export function decimalText(unscaled: bigint, scale: number): string {
  if (scale === 0) return String(unscaled);
  const digits = String(unscaled < 0n ? -unscaled : unscaled).padStart(scale + 1, '0');
  return `${unscaled < 0n ? '-' : ''}${digits.slice(0, -scale)}.${digits.slice(-scale)}`;
}

export function tenTo(power: number): bigint {
  return POWERS[power] ?? 10n ** BigInt(power);
}

function tooLong(): BadValue {
  return new BadValue(`has more than ${MAX_DIGITS} digits`);
}
