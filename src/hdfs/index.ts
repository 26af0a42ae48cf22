export { FileSystems, locateLocal, type Location } from './file-systems';
export { Hdfs } from './hdfs';
export { LocalFileSystem } from './local';
export type { FileStatus, ReadableFileSystem, WritableFileSystem } from './types';
