module.exports = () => globalThis.stopSharedSandbox?.();
