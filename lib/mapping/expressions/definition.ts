// What an entry in the table of functions is, and the usual way to make one.
import { shorten } from '../../text';
import { BadValue, type DataType, type Value } from '../../values/types';
import { BadRecord, cast, type Expression } from './expression';
import type { Scope } from './scope';

export interface Call {
  args: Expression[];
  scope: Scope;
  source: string;
}

export interface Definition {
  /** The least and the most arguments. */
  arity: [number, number];
  /** Checks the arguments' types, and throws `ExpressionError` if they do not fit. */
  build(call: Call): Expression;
}

/** Is given values of the types that it asked for, and no NULL. It may throw `BadValue`. */
export type Compute = (a: never, b: never, c: never) => Value;

/**
 * For up to three arguments. Gives NULL if any of them is. The last of the types also holds for
 * any further arguments.
 */
export function apply(
  { args, scope, source }: Call,
  types: DataType[],
  type: DataType,
  compute: Compute,
): Expression {
  const [first, second, third] = args.map(
    (arg, i) => cast(arg, types[i] ?? types.at(-1)!, scope).run,
  );
  function run(): Value {
    const a = first!();
    if (a === null) return null;
    const b = second?.();
    if (b === null) return null;
    const c = third?.();
    if (c === null) return null;
    try {
      const result = compute(a as never, b as never, c as never);
      if (typeof result === 'string') scope.spend(result.length);
      return result;
    } catch (error) {
      throw named(error, source);
    }
  }
  return { type, source, run };
}

/** A function whose types do not depend on its arguments. */
export function fixed(types: DataType[], type: DataType, compute: Compute): Definition {
  return {
    arity: [types.length, types.length],
    build: (call) => apply(call, types, type, compute),
  };
}

export function named(error: unknown, source: string): unknown {
  if (!(error instanceof BadValue)) return error;
  return new BadRecord(`${shorten(source, 100)} ${error.message}`);
}
