import { copyFileSync } from 'node:fs';
import path from 'node:path';
import ts from 'typescript';

const MODULE_FOR = { node16: 'node16', bundler: 'esnext', node10: 'commonjs' };

/** What the compiler finds wrong in an installed host application's `typed.ts` and in our declarations. */
export function typeErrors(appDir: string, resolution: keyof typeof MODULE_FOR): string[] {
  const roots = [path.join(appDir, 'typed.ts')];
  if (resolution === 'node16') {
    // The application is an ES module, so this covers `require` too.
    roots.push(path.join(appDir, 'typed-required.cts'));
    copyFileSync(roots[0]!, roots[1]!);
  }
  const settings = {
    module: MODULE_FOR[resolution],
    moduleResolution: resolution,
    target: 'es2022',
    lib: ['es2022'],
    strict: true,
    // The Temporal SDK's own declarations need it.
    esModuleInterop: true,
    typeRoots: ['node_modules/@types'],
    types: ['node'],
  };
  const { options, errors } = ts.convertCompilerOptionsFromJson(settings, appDir);
  const program = ts.createProgram(roots, options);
  const isOurs = ({ fileName }: ts.SourceFile) =>
    roots.includes(fileName) || fileName.includes('/node_modules/temporal-hbase-bulkload/dist/');
  const found = program
    .getSourceFiles()
    .filter(isOurs)
    .flatMap((file) => ts.getPreEmitDiagnostics(program, file));
  return [...errors, ...found].map(
    ({ file, messageText }) =>
      `${file?.fileName}: ${ts.flattenDiagnosticMessageText(messageText, ' ')}`,
  );
}
