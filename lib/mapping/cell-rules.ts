// Parses the options that say, in expressions, what cells a record makes. No file is needed for this.
import { invalidInput } from '../errors';
import { shorten } from '../text';
import { Zone } from '../values/zone';
import { problemInFamily } from './columns';
import { checkCalls } from './expressions/compile';
import { ExpressionError, nodesIn, parseExpression, type Node } from './expressions/syntax';

/** An import's options of the same names. */
export interface CellOptions {
  row?: string;
  cell?: string[];
  family?: string;
  ignore?: string[];
  cellTime?: string;
  deleteWhen?: string;
  onNull?: 'skip' | 'empty' | 'delete';
  values?: 'text' | 'binary';
  timeZone?: string;
}

/** An expression, and the option that it came from, as a message names that. */
export interface Rule {
  node: Node;
  option: string;
}

export interface CellRule extends Rule {
  family: string;
  /** Its text and the expressions between, in turn. `*` takes the qualifiers from a map. */
  qualifier: (string | Node)[] | '*';
}

export interface CellRules {
  row?: Rule;
  cells: CellRule[];
  time?: Rule;
  deleteWhen?: Rule;
  zone: Zone;
}

const BRACED = /\{(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|`[^`]*`|[^'"`{}])*\}/gs;
const CELL = new RegExp(`^([^:=]*):((?:${BRACED.source}|[^={}])*)=(.*)$`, 's');

export function parseCellRules(options: CellOptions): CellRules {
  const parse = (flag: string, text: string | undefined): Rule | undefined => {
    if (text === undefined) return undefined;
    const option = `${flag} ${shorten(text, 200)}`;
    return { option, node: blaming(option, () => parseChecked(text)) };
  };
  const zone = Zone.named(options.timeZone ?? 'UTC');
  if (!zone) {
    const remedy = 'Give a name such as Europe/Oslo, or an offset such as +02:00.';
    throw invalidInput(`--time-zone ${options.timeZone}`, 'no such zone is known', remedy);
  }
  return {
    row: parse('--row', options.row),
    cells: (options.cell ?? []).map(parseCell),
    time: parse('--cell-time', options.cellTime),
    deleteWhen: parse('--delete-when', options.deleteWhen),
    zone,
  };
}

/** Every node of every expression. */
export function nodesOf({ row, cells, time, deleteWhen }: CellRules): Node[] {
  const inQualifiers = cells.flatMap(({ qualifier }) =>
    [...qualifier].filter((part) => typeof part !== 'string'),
  );
  return [row, ...cells, time, deleteWhen]
    .flatMap((rule) => rule?.node ?? [])
    .concat(inQualifiers)
    .flatMap(nodesIn);
}

/** As `family:qualifier`, if the qualifier is the same for every record. */
export function fixedColumnOf({ family, qualifier }: CellRule): string | undefined {
  return qualifier !== '*' && qualifier.length === 1
    ? `${family}:${qualifier[0] as string}`
    : undefined;
}

/** Names the option in an expression's error. */
export function blaming<T>(option: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw error instanceof ExpressionError
      ? invalidInput(option, error.message, error.remedy)
      : error;
  }
}

function parseCell(text: string): CellRule {
  const option = `--cell ${shorten(text, 200)}`;
  const [all, family = '', qualifier = '', expression = ''] = CELL.exec(text) ?? [];
  const problem = all
    ? problemInFamily(family.trim())
    : 'it is not like FAMILY:QUALIFIER=EXPRESSION';
  if (problem) throw invalidInput(option, problem, "Write it as 'd:clicks=long_bytes(clicks)'.");
  return blaming(option, () => {
    const template = qualifier.trim();
    const nodes = (template.match(BRACED) ?? []).map((braced) => parseChecked(braced.slice(1, -1)));
    const parts = template
      .split(BRACED)
      .flatMap((plain, i) => (i === 0 ? [plain] : [nodes[i - 1]!, plain]));
    return {
      option,
      family: family.trim(),
      qualifier: template === '*' ? '*' : parts,
      node: parseChecked(expression),
    };
  });
}

function parseChecked(text: string): Node {
  const node = parseExpression(text);
  checkCalls(node);
  return node;
}
