// A stock tool's command line, as Hadoop's GenericOptionsParser divides it.
import { existsSync } from 'node:fs';
import { posix } from 'node:path';
import { invalidInput } from '../../lib/errors';
import { isLocalSpelling } from '../../lib/fs/spelling';

const NO_JOB = 'no MapReduce job runs';
const UNNECESSARY = new Map([
  ['-libjars', 'no Java code runs'],
  ['-files', NO_JOB],
  ['-archives', NO_JOB],
  ['-jt', NO_JOB],
]);
const WITH_VALUE = ['-D', '-conf', '-fs', '-tokenCacheFile', ...UNNECESSARY.keys()];
const HELP = 'Add --help for the usage.';

export interface Syntax {
  operands: [string, string];
  /** The tool's own options, which take no value. */
  switches: string[];
}

export interface StockArguments {
  operands: [string, string];
  switches: Set<string>;
  /** From `-D` and `-fs`. */
  defined: Map<string, string>;
  confFiles: string[];
  notes: string[];
}

/** @param words what is left once our own options are taken out */
export function parseStockArguments(words: string[], syntax: Syntax): StockArguments {
  const operands: string[] = [];
  const parsed: Omit<StockArguments, 'operands'> = {
    switches: new Set(),
    defined: new Map(),
    confFiles: [],
    notes: [],
  };
  const rest = [...words];
  for (let word; (word = rest.shift()) !== undefined;) {
    if (!word.startsWith('-')) operands.push(word);
    else if (syntax.switches.includes(word)) parsed.switches.add(word);
    else {
      const [option, attached] = divide(word);
      if (operands.length > 0) {
        const reason = `the stock tool does not read it after ${syntax.operands[0]}`;
        throw invalidInput(
          option,
          reason,
          'Move it to the front to have it count, or leave it out.',
        );
      }
      const value = attached ?? rest.shift();
      if (value === undefined) throw invalidInput(option, 'it needs a value', HELP);
      apply(option, value, parsed);
    }
  }
  if (operands.length !== 2) {
    const given = operands.map((operand) => JSON.stringify(operand)).join(', ') || 'none';
    throw invalidInput(
      'arguments',
      `${syntax.operands.join(' and ')} are needed, and it got ${given}`,
      HELP,
    );
  }
  return { ...parsed, operands: operands as [string, string] };
}

/** To Hadoop `./out` is in the user's HDFS home, and to our other commands it is local. */
export function hadoopPath(spelling: string): string {
  if (!spelling.startsWith('.') || !isLocalSpelling(spelling)) return spelling;
  const bare = posix.normalize(spelling);
  if (!isLocalSpelling(bare) && !existsSync(spelling)) return bare;
  const remedy = `Write the full path: /user/… for HDFS, or file://${posix.resolve(spelling)} for this machine.`;
  throw invalidInput(spelling, 'it could mean a path on HDFS or a local one', remedy);
}

function divide(word: string): [option: string, value?: string] {
  if (word.startsWith('-D')) return ['-D', word.slice(2) || undefined];
  const [option, value] = splitPair(word);
  if (!WITH_VALUE.includes(option)) throw invalidInput(option, 'no such option', HELP);
  return [option, value];
}

function apply(option: string, value: string, parsed: Omit<StockArguments, 'operands'>): void {
  if (option === '-D') {
    const [key, setting] = splitPair(value);
    if (!key.trim() || setting === undefined) {
      throw invalidInput(`-D ${key}`, 'it is not a key with a value', 'Write -Dkey=value.');
    }
    parsed.defined.set(key.trim(), setting);
  } else if (option === '-fs') {
    parsed.defined.set('fs.defaultFS', value === 'local' ? 'file:///' : value);
  } else if (option === '-conf') parsed.confFiles.push(value);
  else if (option === '-tokenCacheFile') {
    throw invalidInput(
      option,
      "Hadoop's token files are not read",
      'Leave it out, and log in with Kerberos.',
    );
  } else parsed.notes.push(`${option} is not needed: ${UNNECESSARY.get(option)}.`);
}

function splitPair(text: string): [string, string?] {
  const equals = text.indexOf('=');
  return equals < 0 ? [text] : [text.slice(0, equals), text.slice(equals + 1)];
}
