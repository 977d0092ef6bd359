/** For a test that takes minutes, and repeats others in another setting. `npm run test:long` runs it. */
export const longTest = process.env.MUSTER_LONG_TESTS ? test : test.skip;
