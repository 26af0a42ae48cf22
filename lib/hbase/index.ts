export { HBaseClient, type CellAddress, type HBase } from './client';
export { isOpen, regionIndexOf, regionOf, type OpenRegion, type Region } from './regions';
export { toText } from './rpc/messages';
export { parseTableInfo, type Family, type TableDescriptor } from './schema';
export type { StoredCell, StoreScan } from './scan';
