// What a built checkout offers to other programs, as lines that a later release must still have.
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { Client, type ConnectionLike } from '@temporalio/client';
import ts from 'typescript';
import { succeed } from '../support/command';

const manifestOf = (dir: string) =>
  JSON.parse(readFileSync(path.join(dir, 'package.json'), 'utf8'));

/** Loads an entry point as a program that depends on the package would. */
export function entryPoint(dir: string, subpath = '') {
  return createRequire(path.join(dir, 'package.json'))(manifestOf(dir).name + subpath);
}

/** Every exported value and type, with its members. The error codes are those of `ErrorCode`. */
export function exportsOf(dir: string): string[] {
  const { exports } = manifestOf(dir);
  const typed = Object.keys(exports).filter((entry) => exports[entry].types);
  const typesOf = (entry: string) => path.join(dir, exports[entry].types);
  const program = ts.createProgram(typed.map(typesOf), {
    module: ts.ModuleKind.Node16,
    target: ts.ScriptTarget.ES2023,
    strict: true,
  });
  const checker = program.getTypeChecker();
  const isOurs = ({ declarations = [] }: ts.Symbol) =>
    !declarations.some(
      (node) =>
        node.getSourceFile().fileName.includes('/node_modules/') ||
        ts.getCombinedModifierFlags(node) & ts.ModifierFlags.Private,
    );
  const membersOf = (type: ts.Type): string[] => {
    if (type.isUnion()) return type.types.flatMap(membersOf);
    if (type.isStringLiteral()) return [` = ${type.value}`];
    return type
      .getProperties()
      .filter(isOurs)
      .map(({ name }) => `.${name}`);
  };
  const lines = typed.flatMap((entry) => {
    const module = checker.getSymbolAtLocation(program.getSourceFile(typesOf(entry)));
    return [
      ...Object.keys(entryPoint(dir, entry.slice(1))).map((name) => `${entry} value ${name}`),
      ...checker
        .getExportsOfModule(module)
        .flatMap((symbol) =>
          ['', ...membersOf(checker.getDeclaredTypeOfSymbol(symbol))].map(
            (member) => `${entry} type ${symbol.name}${member}`,
          ),
        ),
    ];
  });
  return [...new Set([...Object.keys(exports), ...lines])].sort();
}

/** Each command with its operands, and each flag with whether it takes a value. */
export async function commandsOf(dir: string, words: string[] = []): Promise<string[]> {
  const main = path.join(dir, manifestOf(dir).bin['hbase-bulkload']);
  const help = await succeed(process.execPath, [main, ...words, '--help']);
  const lines = [help.split('\n')[0].replace('Usage: ', '').replace(' [options]', '')];
  for (const [, flags, value = ''] of help.matchAll(/^ {2}(-[\w-]+(?:, -[\w-]+)?)( [<[])?/gm)) {
    const operand = { '': '', ' <': ' <value>', ' [': ' [value]' }[value];
    lines.push(...flags.split(', ').map((flag) => [...words, flag + operand].join(' ')));
  }
  for (const [, name] of help.split('\nCommands:')[1]?.matchAll(/^ {2}([\w-]+)/gm) ?? []) {
    if (name !== 'help') lines.push(...(await commandsOf(dir, [...words, name])));
  }
  return lines;
}

export function activitiesOf(dir: string): string[] {
  const plugin = new (entryPoint(dir).HBaseBulkLoadPlugin)({ clusters: {} });
  return Object.keys(plugin.configureWorker({}).activities).sort();
}

/** The queries, signals and updates that a workflow says it handles. */
export async function messagesOf(client: Client, id: string): Promise<string[]> {
  const { definition } = await client.workflow
    .getHandle(id)
    .query<{ definition }>('__temporal_workflow_metadata');
  return ['query', 'signal', 'update']
    .flatMap((kind) =>
      definition[`${kind}Definitions`]
        .filter(({ name }) => !name.startsWith('__'))
        .map(({ name }) => `${definition.type} ${kind} ${name}`),
    )
    .sort();
}

/** The workflow that a checkout's client would start for a request. None is started. */
export async function startOf(dir: string, connection: ConnectionLike, request, settings?) {
  let asked;
  const start = async ({ workflowType, options }) => {
    asked = { type: workflowType, id: options.workflowId, input: options.args[0] };
    return 'no-run';
  };
  const client = new Client({ connection, interceptors: { workflow: [{ start }] } });
  const loads = new (entryPoint(dir, '/client').BulkLoadClient)({ client, settings });
  await loads.start(request).finally(() => loads.close());
  return asked as { type: string; id: string; input };
}
