// Preloaded into a release that is being recorded, so that what it stores names no host or path.
require('node:os').hostname = () => 'host';
Error.stackTraceLimit = 0;
