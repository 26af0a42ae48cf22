import { encodingOf } from '../../../contract/parse-import-input';
import type { ImportInput } from '../../../contract/types';
import { hasCode, invalidInput } from '../../../lib/errors';
import { parseCellRules } from '../../../lib/mapping/cell-rules';
import { indexOfName, isCellColumn } from '../../../lib/mapping/columns';
import { FieldMapping } from '../../../lib/mapping/field-mapping';
import { partitionOf } from '../../../lib/mapping/partition';
import { shareEventLoop } from '../../../lib/pacing';
import { MAX_OPEN_NAMES, readHead, type FileHead, type InputBytes } from '../../../lib/records';
import { count, shorten } from '../../../lib/text';
import { mapCalls, type CheckContext } from '../../common/context';
import type { Findings } from '../../common/findings';
import type { ImportFile, Layout } from '../../journal';
import { fieldsOf, planOf } from '../encoder';
import type { FoundFile } from './walk';

/** Files with the same fields share one `FileHead`, apart from their framing. */
interface HeadOfFile extends Omit<FileHead, 'doubt'> {
  file: FoundFile;
  mapping: FieldMapping;
}

/** Reads the top of every file, fits the options to it, and leaves out the files without rows. */
export async function readHeads(
  context: CheckContext,
  input: ImportInput,
  found: FoundFile[],
): Promise<{ files: ImportFile[]; layouts: Layout[] }> {
  const { findings } = context;
  const heads = await readAll(context, input, found);
  const openNames = mergeOpenNames(heads);
  const numbers = new Map<string, number>();
  const layouts: Layout[] = [];
  const files: ImportFile[] = [];
  // The same fields fit alike, so 100,000 files need not be fitted one by one.
  const fitted = new Map<object, Map<FieldMapping, number>>();
  for (const head of heads) {
    const {
      file: { uri: name, identity, status },
      fields,
      mapping,
      framing,
    } = head;
    const known = fitted.get(fields) ?? fitted.set(fields, new Map()).get(fields)!;
    await findings.check(async () => {
      if (!known.has(mapping)) {
        await shareEventLoop();
        const layout = fit(input, head, head.layout.isOpen ? openNames : head.layout.names);
        const key = JSON.stringify(layout);
        if (!numbers.has(key)) numbers.set(key, layouts.push(layout) - 1);
        known.set(mapping, numbers.get(key)!);
      }
      const { sizeBytes, modifiedMs } = status;
      files.push({
        name,
        identity,
        sizeBytes,
        modifiedMs,
        ...framing,
        layout: known.get(mapping)!,
      });
    });
  }
  checkHeadersAgree(input, files, layouts, findings);
  return { files, layouts };
}

async function readAll(
  context: CheckContext,
  input: ImportInput,
  found: FoundFile[],
): Promise<HeadOfFile[]> {
  const { findings } = context;
  context.report(`Reading the tops of ${count(found.length, 'file')}`);
  const doubted = new Map<string, string[]>();
  const options = { ...input, encoding: encodingOf(input) };
  const rules = parseCellRules(input);
  const mappings = new Map<string, FieldMapping>();
  const shapes = new Map<string, Pick<FileHead, 'layout' | 'fields'>>();

  async function read(file: FoundFile): Promise<HeadOfFile | undefined> {
    const {
      uri: name,
      status: { sizeBytes },
      fs,
      path,
    } = file;
    const partition = partitionOf(name);
    const mapping = shared(
      mappings,
      [...partition.keys()],
      () => new FieldMapping(input, rules, partition),
    );
    const stream: InputBytes['stream'] = (at, length) =>
      fs.stream(path, at, length, context.signal);
    const head = await readHead({ name, sizeBytes, stream }, options, mapping);
    if (!head) return void findings.skip(name, sizeBytes, 'it has no rows');
    const { doubt, framing, ...shape } = head;
    if (doubt) shared(doubted, doubt, () => []).push(name);
    return { ...shared(shapes, shape, () => shape), framing, file, mapping };
  }

  const all = await mapCalls(found, (file) => findings.check(() => read(file)));
  for (const [doubt, names] of doubted) {
    const others = names.length > 1 ? ` (and ${count(names.length - 1, 'other')})` : '';
    findings.notices.push(`${names.sort()[0]}${others}: ${doubt}.`);
  }
  return all.filter((head) => head !== undefined);
}

function shared<T>(known: Map<string, T>, like: string | object, make: () => T): T {
  const key = typeof like === 'string' ? like : JSON.stringify(like);
  return known.get(key) ?? known.set(key, make()).get(key)!;
}

/** A field that only one file's first records have is NULL in the others. */
function mergeOpenNames(heads: HeadOfFile[]): string[] {
  const open = heads.filter(({ layout }) => layout.isOpen);
  const all = new Set<string>();
  for (const { layout } of open) for (const name of layout.names!) all.add(name);
  const isAskedFor = (name: string): boolean =>
    indexOfName(open[0]!.mapping.names ?? [], name) >= 0;
  return [...all].filter((name, i) => i < MAX_OPEN_NAMES || isAskedFor(name));
}

/** Checks the names and the types that the options ask for against those that a file has. */
function fit(
  input: ImportInput,
  { file, mapping, layout: own, fields }: HeadOfFile,
  ownNames: string[] | undefined,
): Layout {
  const names = mapping.givenNames ?? ownNames;
  const problem =
    (ownNames && mapping.problemIn(ownNames.length, ownNames)) ??
    (mapping.givenNames && mapping.problemInNames(mapping.givenNames));
  if (problem) throw invalidInput(file.uri, problem, 'Check the options against the file.');
  if (input.rowKey !== undefined && !names) {
    throw invalidInput(
      file.uri,
      'its fields have no names for --row-key',
      'Pass --header or --fields.',
    );
  }
  const columns = mapping.columnsOf(names);
  const layout: Layout = { ...own, columns, names, minFields: mapping.minFieldsOf(columns) };
  if (input.mapper !== undefined) return layout;
  if (!columns && !names) layout.fieldCount = fields.length;
  try {
    const { fixed } = planOf({ cellOptions: input }, layout, fieldsOf(layout, fields), file.uri);
    return columns ? layout : { ...layout, cells: fixed.map(({ column }) => column) };
  } catch (error) {
    if (!hasCode(error, 'InvalidInput')) throw error;
    throw invalidInput(file.uri, `${error.subject} does not fit it: ${error.reason}`, error.remedy);
  }
}

/** Files whose headers differ could put one kind of value into two columns, or two into one. */
function checkHeadersAgree(
  input: ImportInput,
  files: ImportFile[],
  layouts: Layout[],
  findings: Findings,
): void {
  if ((input.mapper ?? input.fields) !== undefined) return;
  const byPosition = input.columns !== undefined;
  const earlier = new Map<string | number, { value: string; file: string }>();
  const seen = new Set<number>();
  for (const file of files.filter(({ layout }) => seen.size < seen.add(layout).size)) {
    const { names = [], columns, cells } = layouts[file.layout]!;
    const made = new Set(cells);
    const own = [...names.entries()].filter(
      ([i, name]) =>
        byPosition || (columns ? isCellColumn(columns[i]!) : made.has(`${input.family}:${name}`)),
    );
    const keyOf = (i: number, name: string): string | number =>
      byPosition ? i : name.toLowerCase();
    const clash = own.find(([i, name]) => {
      const value = earlier.get(keyOf(i, name))?.value ?? name;
      return byPosition
        ? value.toLowerCase() !== name.toLowerCase()
        : value !== name && !names.includes(value);
    });
    if (clash) {
      const other = earlier.get(keyOf(...clash))!;
      const reason = `its header has "${shorten(clash[1], 100)}" where that of ${other.file} has "${shorten(other.value, 100)}"`;
      const remedy = byPosition
        ? 'Map by name with --row-key and --family, or import them apart.'
        : 'Spell them alike, or pass --columns.';
      findings.problem(file.name, reason, remedy);
    }
    for (const [i, value] of own)
      if (!earlier.has(keyOf(i, value))) earlier.set(keyOf(i, value), { value, file: file.name });
  }
}
