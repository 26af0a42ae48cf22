import type { Option } from 'commander';

/** What kind of cluster `sandbox up` and `demo` start. */
export const sandboxModeOptions = (): Option[] => [];
