import { fromByteString, type ByteString } from '../../values/byte-string';
import { floorDivide, NANOS_PER_MILLI } from '../../values/calendar';
import type { Decimal } from '../../values/decimal';
import { fitInteger } from '../../values/parse';
import { compilePattern, PATTERN_LETTERS, type TimePattern } from '../../values/time-pattern';
import { isNumeric, isTime, TYPES } from '../../values/types';
import { apply, fixed, type Definition } from './definition';
import { cast, converted, type Expression } from './expression';
import { ExpressionError } from './syntax';

const { string, timestamp, bigint } = TYPES;

const MAX_PATTERN_BYTES = 200;

const FROM_SECONDS = fixed([TYPES.number], timestamp, (seconds: Decimal) =>
  withinRange(seconds.at(9)),
);

export const TIMES: Record<string, Definition> = {
  to_timestamp: {
    arity: [1, 2],
    build(call) {
      const { args, scope, source } = call;
      const [arg, pattern] = args;
      if (!pattern && isNumeric(arg!.type)) return FROM_SECONDS.build(call);
      if (!pattern || isTime(arg!.type)) return { ...cast(arg!, timestamp, scope), source };
      const { parse } = patternIn(pattern);
      if (!parse) {
        const remedy = 'Give each letter once, either H or h with a, and neither D nor E.';
        throw new ExpressionError(`times cannot be read by the pattern ${pattern.source}`, remedy);
      }
      const read = (text: ByteString): bigint => parse(text, scope.zone);
      return { ...converted(cast(arg!, string, scope), timestamp, read), source };
    },
  },
  date_format: {
    arity: [2, 2],
    build(call) {
      const pattern = patternIn(call.args[1]!);
      return apply(call, [timestamp, string], string, (instant: bigint) =>
        pattern.format(instant, call.scope.zone),
      );
    },
  },
  unix_millis: fixed([timestamp], bigint, (instant: bigint) =>
    fitInteger(floorDivide(instant, NANOS_PER_MILLI), 64),
  ),
  timestamp_millis: fixed([bigint], timestamp, (ms: bigint) => withinRange(ms * NANOS_PER_MILLI)),
  timestamp_seconds: FROM_SECONDS,
};

/** Spark's range, which is 64 bits of microseconds. */
function withinRange(instant: bigint): bigint {
  fitInteger(instant / 1000n, 64);
  return instant;
}

function patternIn({ isLiteral, type, run, source }: Expression): TimePattern {
  if (!isLiteral || type.kind !== 'string') {
    throw new ExpressionError(`the pattern ${source} is not text in quotes`);
  }
  const text = run() as ByteString;
  if (text.length > MAX_PATTERN_BYTES) {
    throw new ExpressionError(`a pattern has more than ${MAX_PATTERN_BYTES} bytes`, 'Shorten it.');
  }
  const pattern = compilePattern(text);
  if (!('unknown' in pattern)) return pattern;
  const remedy = `Use the letters ${PATTERN_LETTERS.join(' ')}, as in 'yyyy-MM-dd HH:mm:ss', and put others in quotes.`;
  throw new ExpressionError(
    `the pattern ${source} has ${fromByteString(pattern.unknown)}, which is not supported`,
    remedy,
  );
}
