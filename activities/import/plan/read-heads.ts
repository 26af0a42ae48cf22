import { encodingOf } from '../../../contract/parse-import-input';
import type { ImportInput } from '../../../contract/types';
import { isCellColumn } from '../../../lib/mapping/columns';
import { FieldMapping } from '../../../lib/mapping/field-mapping';
import { readHead, type InputBytes } from '../../../lib/records';
import { count, shorten } from '../../../lib/text';
import { mapCalls, type CheckContext } from '../../common/context';
import type { Findings } from '../../common/findings';
import type { Layout, TextFile } from '../../journal';
import type { FoundFile } from './walk';

/** Reads the top of every file, and leaves out those without rows. */
export async function readHeads(
  context: CheckContext,
  input: ImportInput,
  found: FoundFile[],
): Promise<{ files: TextFile[]; layouts: Layout[] }> {
  const { findings } = context;
  context.report(`Reading the tops of ${count(found.length, 'file')}`);
  const numbers = new Map<string, number>();
  const layouts: Layout[] = [];
  const doubted = new Map<string, string[]>();
  const options = { ...input, encoding: encodingOf(input) };
  const mapping = new FieldMapping(input);

  async function read(file: FoundFile): Promise<TextFile | undefined> {
    const { uri: name, identity, status, fs, path } = file;
    const { sizeBytes, modifiedMs } = status;
    const stream: InputBytes['stream'] = (at, length) =>
      fs.stream(path, at, length, context.signal);
    const head = await readHead({ name, sizeBytes, stream }, options, mapping);
    if (!head) return void findings.skip(name, sizeBytes, 'it has no rows');
    const { names, ...dialect } = head.layout;
    const problem = names && mapping.problemIn(names.length, names);
    if (problem) return void findings.problem(name, problem, 'Check the options against the file.');
    const { doubt, framing } = head;
    if (doubt) (doubted.get(doubt) ?? doubted.set(doubt, []).get(doubt)!).push(name);
    const columns = mapping.columnsOf(names);
    const layout = { ...dialect, columns, names, minFields: mapping.minFieldsOf(columns) };
    const key = JSON.stringify(layout);
    if (!numbers.has(key)) numbers.set(key, layouts.push(layout) - 1);
    return { name, identity, sizeBytes, modifiedMs, ...framing, layout: numbers.get(key)! };
  }

  const all = await mapCalls(found, (file) => findings.check(() => read(file)));
  const files = all.filter((file) => file !== undefined);
  for (const [doubt, names] of doubted) {
    const others = names.length > 1 ? ` (and ${count(names.length - 1, 'other')})` : '';
    findings.notices.push(`${names[0]}${others}: ${doubt}.`);
  }
  checkHeadersAgree(input, files, layouts, findings);
  return { files, layouts };
}

/** Files whose headers differ could put one kind of value into two columns, or two into one. */
function checkHeadersAgree(
  input: ImportInput,
  files: TextFile[],
  layouts: Layout[],
  findings: Findings,
): void {
  if (!input.header || input.mapper !== undefined) return;
  const byPosition = input.columns !== undefined;
  const earlier = new Map<string | number, { value: string; file: string }>();
  const seen = new Set<number>();
  for (const file of files.filter(({ layout }) => seen.size < seen.add(layout).size)) {
    const { names, columns } = layouts[file.layout]!;
    const own = [...names!.entries()].filter(([i]) => byPosition || isCellColumn(columns![i]!));
    const keyOf = (i: number, name: string): string | number =>
      byPosition ? i : name.toLowerCase();
    const clash = own.find(([i, name]) => {
      const value = earlier.get(keyOf(i, name))?.value ?? name;
      return byPosition
        ? value.toLowerCase() !== name.toLowerCase()
        : value !== name && !names!.includes(value);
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
