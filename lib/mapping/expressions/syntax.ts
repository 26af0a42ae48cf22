// Parses an expression in the syntax of Spark SQL. Operators become calls under their own names.
import { toByteString } from '../../values/byte-string';
import { Decimal } from '../../values/decimal';
import { parserOf } from '../../values/parse';
import { BadValue, TYPES, type DataType, type Value } from '../../values/types';

export type Node = { source: string } & (
  | { kind: 'literal'; type: DataType; value: Value }
  | { kind: 'field'; name: string }
  /** From 1. */
  | { kind: 'position'; position: number }
  | { kind: 'member'; of: Node; name: string }
  | { kind: 'call'; name: string; args: Node[] }
);

/** What is wrong with an expression, as found before any record is read. */
export class ExpressionError extends Error {
  constructor(
    reason: string,
    readonly remedy?: string,
  ) {
    super(reason);
  }
}

/** This also bounds the depth of every recursion over an expression. */
const MAX_TOKENS = 1000;
const TOKEN =
  /x?'(?:[^'\\]|\\.|'')*'|"(?:[^"\\]|\\.|"")*"|`(?:[^`]|``)*`|(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?L?|\$\d+|[\p{L}_][\p{L}\p{M}\p{N}_]*|[<>!=]=|<>|\|\||\S/gisu;
const NAME = /^[\p{L}_]|^`.*`$/su;

const [NOT, COMPARISON, SIGN] = [3, 4, 7];
const PRECEDENCE = new Map(
  [
    ['or'],
    ['and'],
    [],
    '= == != <> < <= > >= is in not'.split(' '),
    ['+', '-', '||'],
    ['*', '/', '%', 'div'],
  ].flatMap((operators, level) => operators.map((operator) => [operator, level + 1] as const)),
);
const SYNONYMS: Record<string, string> = { '==': '=', '<>': '!=', '||': 'concat' };
const ESCAPE = /\\(?:u([\da-fA-F]{4})|([01][0-7]{2})|(.))|''|""/gs;
/** Spark leaves the backslash before the wildcards of LIKE. */
const ESCAPES: Record<string, string> = {
  0: '\0',
  b: '\b',
  n: '\n',
  r: '\r',
  t: '\t',
  Z: '\x1a',
  '%': '\\%',
  _: '\\_',
};
const WORDS = new Map<string, [DataType, Value]>([
  ['null', [TYPES.void, null]],
  ['true', [TYPES.boolean, true]],
  ['false', [TYPES.boolean, false]],
]);

export function parseExpression(text: string): Node {
  return new Parser(text).all();
}

export function nodesIn(node: Node): Node[] {
  const parts = node.kind === 'call' ? node.args : node.kind === 'member' ? [node.of] : [];
  return [node, ...parts.flatMap(nodesIn)];
}

function tokensIn(text: string): RegExpExecArray[] {
  const tokens: RegExpExecArray[] = [];
  for (const token of text.matchAll(TOKEN)) {
    if (/^['"`]$/.test(token[0])) {
      throw new ExpressionError(`the quote at character ${token.index + 1} is never closed`);
    }
    if (tokens.push(token) > MAX_TOKENS) {
      throw new ExpressionError(`it has more than ${MAX_TOKENS} parts`, 'Use a mapper.');
    }
  }
  return tokens;
}

class Parser {
  private readonly tokens: RegExpExecArray[];
  private at = 0;

  constructor(private readonly text: string) {
    this.tokens = tokensIn(text);
  }

  all(): Node {
    const node = this.above(0);
    if (this.at < this.tokens.length) throw this.unexpected('an operator');
    return node;
  }

  /** An expression whose operators all bind more tightly than `level`. */
  private above(level: number): Node {
    const start = this.at;
    const call = (name: string, ...args: Node[]): Node => this.call(start, name, args);
    let left = this.accept('not') ? call('not', this.above(NOT)) : this.operand();
    for (let own; (own = PRECEDENCE.get(this.word) ?? 0) > level;) {
      if (this.accept('is')) {
        const isNegated = this.accept('not');
        this.expect('null');
        left = isNegated ? call('not', call('isnull', left)) : call('isnull', left);
      } else if (own === COMPARISON && /^(in|not)$/.test(this.word)) {
        const isNegated = this.accept('not');
        this.expect('in');
        const test = call('in', left, ...this.list());
        left = isNegated ? call('not', test) : test;
      } else {
        const operator = this.tokens[this.at++]![0].toLowerCase();
        left = call(SYNONYMS[operator] ?? operator, left, this.above(own));
      }
    }
    return left;
  }

  private operand(): Node {
    const start = this.at;
    if (this.accept('-')) {
      if (/^\.?\d/.test(this.word)) return this.number(start, '-');
      return this.call(start, 'negative', [this.above(SIGN)]);
    }
    let node = this.primary();
    while (this.accept('.')) {
      const name = this.name();
      node = { kind: 'member', of: node, name, source: this.since(start) };
    }
    return node;
  }

  private primary(): Node {
    const { at: start, word } = this;
    const source = this.tokens[start]?.[0] ?? '';
    if (this.accept('(')) {
      const node = this.above(0);
      this.expect(')');
      return node;
    }
    if (/^\.?\d/.test(word)) return this.number(start, '');
    const [type, value = null] = WORDS.get(word) ?? stringIn(source) ?? [];
    if (type || /^\$\d/.test(word)) {
      this.at++;
      if (type) return { kind: 'literal', type, value, source };
      return { kind: 'position', position: Number(word.slice(1)), source };
    }
    const name = this.name();
    return this.word === '('
      ? this.call(start, word, this.list())
      : { kind: 'field', name, source };
  }

  private name(): string {
    const token = this.tokens[this.at]?.[0] ?? '';
    if (!NAME.test(token)) throw this.unexpected('a field, a value or a function');
    this.at++;
    return token.startsWith('`') ? token.slice(1, -1).replaceAll('``', '`') : token;
  }

  private number(start: number, sign: string): Node {
    const text = sign + this.word;
    this.at++;
    const source = this.since(start);
    try {
      const [type, value] = numberIn(text);
      return { kind: 'literal', type, value, source };
    } catch (error) {
      throw error instanceof BadValue ? new ExpressionError(`${source} ${error.message}`) : error;
    }
  }

  private list(): Node[] {
    const items: Node[] = [];
    this.expect('(');
    if (this.accept(')')) return items;
    do items.push(this.above(0));
    while (this.accept(','));
    this.expect(')');
    return items;
  }

  private call(start: number, name: string, args: Node[]): Node {
    return { kind: 'call', name, args, source: this.since(start) };
  }

  private since(start: number): string {
    const last = this.tokens[this.at - 1]!;
    return this.text.slice(this.tokens[start]!.index, last.index + last[0].length);
  }

  /** The next token, in lower case. */
  private get word(): string {
    return this.tokens[this.at]?.[0].toLowerCase() ?? '';
  }

  private accept(word: string): boolean {
    return this.word === word && ++this.at > 0;
  }

  private expect(word: string): void {
    if (!this.accept(word)) throw this.unexpected(`"${word}"`);
  }

  private unexpected(wanted: string): ExpressionError {
    const token = this.tokens[this.at];
    const remedy =
      'Put text in single quotes, and a name with other characters in backquotes. In a shell, keep $1 out of double quotes.';
    if (!token) return new ExpressionError(`it ends where ${wanted} is expected`, remedy);
    const place = `at character ${token.index + 1}`;
    return new ExpressionError(`it has ${token[0]} ${place}, where ${wanted} is expected`, remedy);
  }
}

function numberIn(text: string): [DataType, Value] {
  if (text.includes('e')) return [TYPES.double, parserOf(TYPES.double)(text)];
  const number = Decimal.parse(text.replace('l', ''));
  const { unscaled, scale } = number;
  const fits = (bits: number): boolean => BigInt.asIntN(bits, unscaled) === unscaled;
  if (!text.includes('.') && fits(64)) {
    return [fits(32) && !text.endsWith('l') ? TYPES.int : TYPES.bigint, unscaled];
  }
  const precision = Math.max(scale, String(unscaled).replace('-', '').length);
  return [{ kind: 'decimal', precision, scale }, number];
}

function stringIn(token: string): [DataType, Value] | undefined {
  const [, hexMark, quote, text = ''] = /^(x?)(['"])(.*)\2$/is.exec(token) ?? [];
  if (!quote) return undefined;
  if (hexMark) {
    if (text.length % 2 === 0 && !/[^\da-f]/i.test(text)) {
      return [TYPES.binary, Buffer.from(text, 'hex').toString('latin1')];
    }
    throw new ExpressionError(`${token} does not hold pairs of hexadecimal digits`);
  }
  function unescape(all: string, hex?: string, octal?: string, char?: string): string {
    if (hex) return String.fromCharCode(parseInt(hex, 16));
    if (octal) return String.fromCharCode(parseInt(octal, 8));
    if (char === undefined) return all[0] === quote ? quote! : all;
    if (!/[xuU]/.test(char)) return ESCAPES[char] ?? char;
    const remedy = "Write a character as \\u00e9, and bytes as x'00FF'.";
    throw new ExpressionError(`${token} has ${all}, which is no escape here`, remedy);
  }
  return [TYPES.string, toByteString(text.replace(ESCAPE, unescape))];
}
