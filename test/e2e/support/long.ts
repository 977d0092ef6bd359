// With these, .ci/run would take more than an hour on two cores. `npm run test:long` runs them too.

const isWanted = Boolean(process.env.MUSTER_LONG_TESTS);

export const longTest = isWanted ? test : test.skip;
export const longDescribe = isWanted ? describe : describe.skip;
