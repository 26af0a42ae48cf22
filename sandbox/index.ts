export { resolveClassPath } from './class-path';
export { clientJvmFlags } from './jvm-flags';
export type { Mode } from './mode';
export { Sandbox } from './sandbox';
