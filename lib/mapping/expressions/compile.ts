// Checks an expression's names and types against a file's fields, and makes it a tree of closures.
// No code is generated, and nothing but the record decides a value.
import { count, shorten } from '../../text';
import { fromByteString, toByteString, type ByteString } from '../../values/byte-string';
import { membersOf } from '../../values/json';
import { fail } from '../../values/parse';
import { describeType, TYPES, type Entry, type Field, type Value } from '../../values/types';
import { indexOfName } from '../columns';
import { ARITHMETIC } from './arithmetic';
import { BYTES } from './bytes';
import type { Definition } from './definition';
import { converted, literal, type Expression } from './expression';
import { LOGIC } from './logic';
import type { Scope } from './scope';
import { STRINGS } from './strings';
import { ExpressionError, nodesIn, type Node } from './syntax';
import { TIMES } from './times';

/** To add a function, give it an entry in one of these, and a row in docs/expressions.md. */
export const FUNCTIONS = new Map(
  Object.entries({ ...ARITHMETIC, ...LOGIC, ...STRINGS, ...BYTES, ...TIMES }),
);

/** The values of the `name=value` directories above a file. */
export type Partition = Map<string, ByteString | null>;

/** What can be checked without a file. */
export function checkCalls(expression: Node): void {
  for (const node of nodesIn(expression)) if (node.kind === 'call') definitionOf(node);
}

export class Compiler {
  private readonly names: string[];

  constructor(
    readonly scope: Scope,
    private readonly fields: Field[],
    private readonly partition: Partition,
  ) {
    this.names = fields.map(({ name }) => name);
  }

  compile(node: Node): Expression {
    const { source } = node;
    switch (node.kind) {
      case 'literal':
        return literal(node.type, node.value, source);
      case 'position':
        if (this.fields[node.position - 1]) return this.field(node.position - 1, source);
        throw new ExpressionError(
          `there is no field ${source}, as they are $1 to $${this.fields.length}`,
        );
      case 'field':
        return this.named(node.name, source);
      case 'member':
        return member(this.compile(node.of), node.name, source);
      case 'call': {
        const args = node.args.map((arg) => this.compile(arg));
        return definitionOf(node).build({ args, scope: this.scope, source });
      }
    }
  }

  field(index: number, source = this.names[index] || `$${index + 1}`): Expression {
    const { scope } = this;
    scope.used.add(index);
    return { type: this.fields[index]!.type, source, run: () => scope.record.value(index) };
  }

  private named(name: string, source: string): Expression {
    const index = indexOfName(this.names, name);
    if (index >= 0) return this.field(index, source);
    const directories = [...this.partition.keys()];
    const value = this.partition.get(directories[indexOfName(directories, name)]!);
    if (value !== undefined) return { type: TYPES.string, source, run: () => value };
    throw noSuchField(name, [...this.names, ...directories]);
  }
}

/** @param name absent if any would do */
export function noSuchField(
  name: string | undefined,
  names: string[],
  of = 'there is',
): ExpressionError {
  const known = names
    .filter(Boolean)
    .map((other) => JSON.stringify(other))
    .join(', ');
  const wanted = `${of} no field ${name === undefined ? 'with a name' : JSON.stringify(name)}`;
  const remedy =
    names.length > 0 && names[0] === ''
      ? 'Name the fields with --header or --fields, or write $1 for the first. If the file is JSON Lines, pass --format jsonl.'
      : 'Check the name. Text goes in single quotes.';
  return new ExpressionError(wanted + (known && `, only ${shorten(known, 500)}`), remedy);
}

export function membersIn(json: ByteString): Entry[] {
  return membersOf(json) ?? fail('is not an object');
}

function member(of: Expression, name: string, source: string): Expression {
  const { type } = of;
  const reach = (memberType: Field['type'], get: (whole: never) => Value): Expression => ({
    ...converted(of, memberType, get),
    source,
  });
  const key = toByteString(name);
  if (type.kind === 'struct') {
    const names = type.fields.map((field) => field.name);
    const index = indexOfName(names, name);
    if (index < 0) throw noSuchField(name, names, `${of.source} has`);
    return reach(type.fields[index]!.type, (values: Value[]) => values[index]!);
  }
  if (type.kind === 'map' && type.key.kind === 'string') {
    return reach(
      type.value,
      (entries: Entry[]) => entries.find(([own]) => own === key)?.[1] ?? null,
    );
  }
  if (type.kind === 'json') {
    return reach(type, (json: ByteString) => {
      const members = membersIn(json);
      const exact = members.find(([own]) => own === key);
      if (exact) return exact[1];
      const names = members.map(([own]) => fromByteString(own as ByteString));
      return members[indexOfName(names, name)]?.[1] ?? null;
    });
  }
  const reason = `${of.source} has the type ${shorten(describeType(type), 100)}, and so no field "${name}"`;
  throw new ExpressionError(reason, 'Put a name that has a dot in backquotes.');
}

function definitionOf({ name, args, source }: Extract<Node, { kind: 'call' }>): Definition {
  const definition = FUNCTIONS.get(name);
  if (!definition) {
    const known = [...FUNCTIONS.keys()]
      .filter((other) => /^(?!(and|or|not|in|div)$)\w/.test(other))
      .sort();
    throw new ExpressionError(`there is no function ${name}`, `Use one of ${known.join(', ')}.`);
  }
  const [least, most] = definition.arity;
  if (args.length >= least && args.length <= most) return definition;
  const wanted =
    most === Infinity ? `at least ${least}` : least === most ? least : `${least} or ${most}`;
  throw new ExpressionError(
    `${source} has ${count(args.length, 'argument')}, where ${name} takes ${wanted}`,
  );
}
