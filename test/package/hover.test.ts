// Asks the compiler what an editor shows to a program that has installed the package.
import path from 'node:path';
import ts from 'typescript';
import { expect, test } from 'vitest';
import { ROOT } from '../support/command';

const ENTRIES = ['dist/client/index.d.ts', 'dist/workflows/index.d.ts'].map((file) =>
  path.join(ROOT, file),
);
const program = ts.createProgram(ENTRIES, { module: ts.ModuleKind.Node16, strict: true });
const checker = program.getTypeChecker();
const HIDDEN = ts.ModifierFlags.Private | ts.ModifierFlags.Protected;

const isPublic = ({ declarations = [] }: ts.Symbol) =>
  !declarations.some(
    (node) =>
      !node.getSourceFile().fileName.startsWith(path.join(ROOT, 'dist')) ||
      ts.getCombinedModifierFlags(node) & HIDDEN,
  );

/** Each field at any depth, with its documentation. */
function fieldsOf(type: ts.Type, prefix: string): [string, string][] {
  const object = type.getNonNullableType();
  if (!(object.flags & (ts.TypeFlags.Object | ts.TypeFlags.Intersection))) return [];
  if (checker.isArrayType(object)) return fieldsOf(object.getNumberIndexType()!, `${prefix}[]`);
  return object
    .getProperties()
    .filter(isPublic)
    .flatMap((field) => [
      [`${prefix}.${field.name}`, ts.displayPartsToString(field.getDocumentationComment(checker))],
      ...fieldsOf(checker.getTypeOfSymbol(field), `${prefix}.${field.name}`),
    ]);
}

const documentation = new Map(
  ENTRIES.flatMap((file) =>
    checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(file)!)!),
  ).flatMap((symbol) => fieldsOf(checker.getDeclaredTypeOfSymbol(symbol), symbol.name)),
);

test('every public field has documentation', () => {
  expect(documentation.size).toBeGreaterThan(200);
  expect([...documentation].filter(([, text]) => !text).map(([field]) => field)).toEqual([]);
});

test.each([
  ['BulkLoadInput.keepSource', 'Copy the files'],
  ['ImportRequest.concurrency', 'The most activities'],
  ['ImportInput.createTable', 'a sample of the keys'],
  ['BulkLoadResult.files[].pieces', 'How many store files'],
  ['BulkLoadProgress.limits.concurrencyPerServer', 'on one RegionServer'],
  ['BulkLoadStatus.unloaded.paths', 'the first few'],
])('%s shows its own', (field, words) => {
  expect(documentation.get(field)).toContain(words);
});
