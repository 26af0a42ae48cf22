export { HBase, type CellAddress } from './client';
export { isOpen, regionIndexOf, type OpenRegion, type Region } from './regions';
export type { Family } from './schema';
export type { StoredCell } from './scan';
